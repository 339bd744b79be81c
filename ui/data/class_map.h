// Which output each class of the data trains.
#pragma once

#include "engine/setup/task.h"

namespace hone::ui {

/// By the name that the data gives a class. Empty where the data has numbers, which are never remapped.
std::map<std::string, int> class_outputs(const Task& task);

/// The setting "class-map" under which the classes of two outputs change places.
std::string with_outputs_swapped(const std::map<std::string, int>& outputs, int one, int other);

}  // namespace hone::ui
