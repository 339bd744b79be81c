// Which array of an .npz belongs to which input or output of the model.
#pragma once

#include "engine/data/readers/arrays/array.h"
#include "engine/data/readers/reader.h"
#include "engine/model/model.h"

namespace hone {

struct PortArrays {
  std::vector<Array> inputs;
  std::vector<std::optional<Array>> outputs;  ///< None for an output without targets.
  std::string note;
};

/// A port's array goes by one of the port's names, or by its number: x or x0, x1 and so on, and y or y0, y1. A lone
/// input also takes x_train, x_val or x_test, with the targets of the same ending, or else a lone array. Throws if
/// an input has no array.
PortArrays arrays_for_ports(const std::vector<NamedBytes>& files, const std::vector<ModelPort>& inputs,
                            const std::vector<ModelPort>& outputs);
/// For a file that holds only targets: its y, or its lone array, as the one entry of `inputs`.
PortArrays array_of_targets(const std::vector<NamedBytes>& files);

}  // namespace hone
