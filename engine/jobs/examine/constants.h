// A model's stored numbers, for other programs.
#pragma once

#include "engine/model/path.h"
#include "engine/plan/plan.h"

namespace hone {

/// The tensor with this index or name. Throws if there is none.
int find_tensor(const Graph& graph, const std::string& which);

/// Writes a constant's real values as an .npy array of float32, in the file's layout. `model` is not replaced.
void write_constant(const Plan& plan, int tensor, const Path& model, const Path& output);

}  // namespace hone
