// The variables of a file: VAR_HANDLE, READ_VARIABLE and ASSIGN_VARIABLE.
#pragma once

#include "engine/edit/flow/unroll.h"

namespace hone {

/// The name of the variable that an operator reads or assigns, by which subgraphs share it. Empty if it has none.
std::string variable_name(const Graph& graph, const std::vector<int>& producer, const Operation& operation);

/// Gives the unrolled graph a constant for each variable that it only reads. A signature's value goes before
/// CALL_ONCE's, which it would overwrite.
void take_variables_as_weights(Unrolled& unrolled);

/// Makes each assignment of a constant give the variable its trained value.
void store_variables(const Unrolled& unrolled, Model& trained);

}  // namespace hone
