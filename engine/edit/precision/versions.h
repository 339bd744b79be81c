// Operator versions, and the runtimes that they need. The numbers are those of TensorFlow's op_version.cc and
// runtime_version.cc.
#pragma once

#include "engine/model/model.h"

namespace hone {

/// The lowest version of an operator that has its options, its ranks and the types of its operands.
int operator_version(const Graph& graph, const Operation& operation);

/// Whether LiteRT has a kernel for this operator with 16-bit activations.
bool has_int16_form(const std::string& type);

/// Brings the metadata entry min_runtime_version up to date, if the model has one.
void update_runtime_version(Model& model);

}  // namespace hone
