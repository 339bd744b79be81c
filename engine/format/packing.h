// Between the constants of a file and the plain arrays that the engine has for them. See Packing.
#pragma once

#include "engine/model/model.h"

namespace hone {

/// What a file says of a tensor that is quantized in blocks.
struct Blocks {
  int tensor = kNone;
  int scales = kNone;  ///< The tensor that holds them.
  int size = 0;
};

/// Unpacks what Hone can compute with, in a graph as it was read. Any other tensor stays as it is.
void unpack_constants(Graph& graph, FileFormat format, const std::vector<Blocks>& blocks);

/// The bytes for a file. Shuffled weights are left in order.
Bytes packed_data(const Tensor& tensor);

/// The tensor in which a file holds the scales of one that is quantized in blocks.
Tensor scales_of_blocks(const Tensor& tensor);

}  // namespace hone
