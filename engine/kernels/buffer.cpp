#include "engine/kernels/buffer.h"

#include <sys/mman.h>

#include <algorithm>

namespace hone {

Buffer Buffer::untouched(size_t size) {
  Buffer buffer;
  buffer.values_.reset(static_cast<float*>(::operator new((size + kLine) * sizeof(float), kAlignment)));
  buffer.size_ = size;
  return buffer;
}

Buffer::Buffer(size_t size) : Buffer(untouched(size)) {
  // Large pages spare the strided walks of the kernels most of their address translations.
  constexpr size_t kLargePage = size_t{2} << 20;
  void* start = data();
  size_t room = (size + kLine) * sizeof(float);
  if (std::align(kLargePage, kLargePage, start, room))
    madvise(start, room / kLargePage * kLargePage, MADV_HUGEPAGE);
  std::fill_n(data(), size + kLine, 0.0F);
}

Buffer::Buffer(std::span<const float> values) : Buffer(values.size()) { std::ranges::copy(values, data()); }

}  // namespace hone
