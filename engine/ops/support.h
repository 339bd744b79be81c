#pragma once

namespace hone {

/// How much of an operator Hone can do.
enum class Support {
  None,
  Forward,  ///< It runs, but no gradient passes through it.
  Train,
};

/// How quantized activations are computed.
enum class Arithmetic {
  Float,    ///< Kept to their ranges, and not rounded.
  Rounded,  ///< Also rounded to their steps, which gradients pass straight through.
  Integer,  ///< As an integer runtime does, where Hone has such a kernel, and else Rounded. Forward only.
};

/// An operator's family, by which the window colours it.
enum class Category { Convolution, Dense, Activation, Arithmetic, Pooling, Normalization, Shape, Recurrent, Other };

}  // namespace hone
