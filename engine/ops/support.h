#pragma once

namespace hone {

/// How much of an operator Hone can do.
enum class Support {
  None,
  Forward,  ///< It runs, but no gradient passes through it.
  Train,
};

/// An operator's family, by which the window colours it.
enum class Category { Convolution, Dense, Activation, Arithmetic, Pooling, Normalization, Shape, Recurrent, Other };

}  // namespace hone
