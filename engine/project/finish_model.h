#pragma once

#include "engine/project/task.h"

namespace hone {

/// The model to write for a trained graph of the task: at its precision, taking raw values, describing itself, and
/// free of whatever served only training.
Model finish_model(const Task& task, const Graph& graph, std::string_view precision, const Progress& progress);

}  // namespace hone
