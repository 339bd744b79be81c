#pragma once

#include "engine/model/tensor.h"

namespace hone {
namespace schema {
struct SparsityParameters;
}

/// The whole array of a tensor whose `data` holds only the values that `sparsity` lists. Throws if they disagree.
Bytes densify(const Tensor& tensor, const schema::SparsityParameters& sparsity);

}  // namespace hone
