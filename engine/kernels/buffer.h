#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>

namespace hone {

/// Floats in a cache line, and in the widest vector.
inline constexpr int kLine = 16;

constexpr int64_t round_up(int64_t count, int64_t unit) { return (count + unit - 1) / unit * unit; }

/// Zeroed floats that start on a cache line. Kernels may read, and then ignore, up to a vector past the end of
/// an operand, so whatever they read must lie in a Buffer, which leaves room for that.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size);
  explicit Buffer(std::span<const float> values);

  /// Not zeroed, so that a page takes no memory until it is used.
  static Buffer untouched(size_t size);

  float* data() const { return values_.get(); }
  size_t size() const { return size_; }
  std::span<float> span() const { return {data(), size_}; }

 private:
  static constexpr std::align_val_t kAlignment{kLine * sizeof(float)};
  struct Release {
    void operator()(float* values) const { ::operator delete(values, kAlignment); }
  };
  std::unique_ptr<float, Release> values_;
  size_t size_ = 0;
};

}  // namespace hone
