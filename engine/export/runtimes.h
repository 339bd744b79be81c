#pragma once

#include "engine/model/model.h"
#include "engine/settings/choices.h"

namespace hone {

/// As "TFLite Micro".
std::string_view runtime_title(Runtime runtime);

/// What would keep the runtime from running the model: for each obstacle, a sentence with its remedy, without the
/// last full stop.
std::vector<std::string> runtime_obstacles(const Model& model, Runtime runtime);

/// The method of TFLite Micro's MicroMutableOpResolver that registers an operator. Empty if it has none.
std::string resolver_method(const Operation& operation);

}  // namespace hone
