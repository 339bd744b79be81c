#pragma once

#include "engine/data/open.h"
#include "engine/model/model.h"

namespace hone {

/// Which arrays of an .npz belong to which ports: each goes by its name in the signature, its tensor's name, or its
/// number, as x0, x1 and y0, y1.
struct ArrayKeys {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;  ///< Empty for an output without targets.
};
/// Throws if an input has no array.
ArrayKeys find_array_keys(const Model& model, const Path& file);

/// The samples hold all inputs back to back. The first output's targets are `targets`, and the others'
/// `more_targets`.
Dataset open_named_arrays(const Graph& graph, const ArrayKeys& keys, DataRequest request, const Progress& progress);

}  // namespace hone
