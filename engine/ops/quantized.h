#pragma once

#include "engine/kernels/narrow/integers.h"
#include "engine/ops/kernel.h"

namespace hone {

/// How an 8-bit tensor's bytes stand for its values.
class ByteScale {
 public:
  ByteScale() = default;
  explicit ByteScale(const Tensor& tensor)
      : scale_(tensor.quantization.scales[0]),
        zero_(static_cast<int>(tensor.quantization.zero_points[0]) + (tensor.type == DataType::Int8 ? 128 : 0)) {}

  int zero() const { return zero_; }
  Quantized of(const Port& port) const { return {port.values, port.in_bytes, scale_, zero_}; }

 private:
  float scale_ = 1;
  int zero_ = 0;
};

/// Value i becomes the one that `byte_at(i)` stands for.
template <class ByteAt>
void write_bytes(const Quantized to, int64_t count, ByteAt byte_at) {
  for (int64_t i = 0; to.in_bytes && i < count; ++i) to.bytes()[i] = byte_at(i);
  for (int64_t i = 0; !to.in_bytes && i < count; ++i)
    to.values[i] = to.scale * static_cast<float>(byte_at(i) - to.zero);
}

}  // namespace hone
