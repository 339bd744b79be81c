#pragma once

#include "app/terminal/console.h"

namespace hone::terminal {

/// The name of the tensor that one of the task's problems is about.
std::string output_name(const Task& task, size_t output);

/// The first output's keys, with the loss of all outputs together, and then each output's own.
Json evaluation_json(const Task& task, const Evaluation& evaluation);

}  // namespace hone::terminal
