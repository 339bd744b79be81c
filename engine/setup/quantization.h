// What 8 bits mean for a task.
#pragma once

#include "engine/setup/task.h"

namespace hone {

/// Whether the graph has that integer precision already.
bool has_precision(const Graph& graph, Precision precision);

/// A part of assemble(): says how the filters will be stored, and frees the logits from their old range.
void prepare_quantization(Task& task);

/// The quantized tensor that the first input is, or at once becomes. Null if there is none.
const Tensor* quantized_input(const Graph& graph);

/// A sentence if much of the data lies outside the range that the quantized input can hold, or else nothing.
std::string describe_clipping(const Task& task);

/// A sentence that names the 8-bit operators that Hone computes in floats, or nothing.
std::string describe_simulation(const Graph& graph);

}  // namespace hone
