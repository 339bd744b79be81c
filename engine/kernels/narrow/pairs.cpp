#include "engine/kernels/narrow/pairs.h"

#include "engine/kernels/narrow/dots.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/narrow/pairs.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

HWY_INLINE hn::Vec<Full> paired(hn::Vec<Full> first, hn::Vec<Full> second) {
  const hn::RebindToUnsigned<Full> bits;
  const auto half = hn::Set(bits, 0x8000);
  return hn::BitCast(Full(), hn::Or(hn::ShiftRight<16>(hn::Add(hn::BitCast(bits, first), half)),
                                    hn::And(hn::Add(hn::BitCast(bits, second), half), hn::Set(bits, 0xffff0000))));
}

}  // namespace

void MakePairs(const Pairing job) {
  const Full d;
  constexpr int kAhead = 64 * kLine;
  const int length = job.pads ? static_cast<int>(round_up(job.words, kDotUnit)) : job.words;
  const auto some = [&](const float* from, int64_t at, int count) HWY_ATTR {
    return count > 0 ? hn::IfThenElseZero(hn::FirstN(d, std::min(count, kLine)), hn::LoadU(d, from + at))
                     : hn::Zero(d);
  };
  for (int row = 0; row < job.rows; ++row) {
    const float* from = job.from + row * job.from_stride;
    float* to = job.to + row * job.to_stride;
    int i = 0;
    for (; i + kLanes<Full> <= job.seconds; i += kLanes<Full>) {
      __builtin_prefetch(from + i + kAhead, 0, 2), __builtin_prefetch(from + job.distance + i + kAhead, 0, 2);
      hn::StoreU(paired(hn::LoadU(d, from + i), hn::LoadU(d, from + job.distance + i)), d, to + i);
    }
    for (; i < length; i += kLanes<Full>)
      store(paired(some(from, i, job.words - i), some(from, job.distance + i, job.seconds - i)), d, to + i,
            length - i);
  }
}

void WriteSums(const float* sums, int64_t sums_stride, int rows, int columns, const Convolution::Result to,
               int64_t to_stride) {
  const Full d;
  with_writer(d, to.write, to.bounds, columns % kLanes<Full> != 0, [&](auto write) HWY_ATTR {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; column += kLanes<Full>) {
        // The rows that the next block is to write.
        __builtin_prefetch(to.values + (row + rows) * to_stride + column, 1, 2);
        const auto sum = hn::LoadU(d, sums + row * sums_stride + column);
        write(to.bias ? hn::Add(sum, hn::LoadU(d, to.bias + column)) : sum, to.values + row * to_stride + column,
              columns - column);
      }
    }
  });
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(MakePairs);
HWY_EXPORT(WriteSums);

void make_pairs(const Pairing& pairing) { HWY_DYNAMIC_DISPATCH(MakePairs)(pairing); }

void write_sums(const float* sums, int64_t sums_stride, int rows, int columns, const Convolution::Result& to,
                int64_t to_stride) {
  HWY_DYNAMIC_DISPATCH(WriteSums)(sums, sums_stride, rows, columns, to, to_stride);
}

}  // namespace hone
#endif
