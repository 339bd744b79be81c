#include "engine/kernels/narrow/integers.h"

#include "engine/kernels/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/narrow/integers.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/narrow/rectifier-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

void rescale_channel(const Rescaling& rescaling, const SumBlock& block, const Quantized& to, int column) {
  const Rescaling::Channel& channel = rescaling.channels[block.first_channel + column];
  for (int64_t row = 0; row < block.rows; ++row) {
    const float* stored = block.sums + row * block.stride + column;
    int32_t whole;
    std::memcpy(&whole, stored, sizeof whole);
    // A sample may hold NaN, which has no integer.
    const int64_t sum = channel.bias + (block.integers                ? whole
                                        : std::abs(*stored) < 0x1p40F ? std::llrint(*stored)
                                                                      : 0);
    const int64_t steps = std::clamp<int64_t>(
        channel.factor > 0 ? std::llround(static_cast<double>(sum) * channel.factor) : channel.multiplier(sum),
        rescaling.grid.low, rescaling.grid.high);
    const int64_t at = (block.first_row + row) * std::ssize(rescaling.channels) + block.first_channel + column;
    if (to.in_bytes) {
      to.bytes()[at] = static_cast<uint8_t>(steps + to.zero);
    } else {
      to.values[at] = to.scale * static_cast<float>(steps);
    }
  }
}

#if HWY_TARGET != HWY_SCALAR
/// Writes `finish(sum)` for one vector of channels in each row. Results in bytes count from the output's zero.
template <class D, class Finish>
HWY_INLINE void finish_rows(const Rescaling& rescaling, const SumBlock block, const Quantized to, int column,
                            Finish finish) {
  const D real;
  const hn::RebindToSigned<D> d;
  const hn::Rebind<uint8_t, D> bytes;
  const int64_t width = std::ssize(rescaling.channels);
  const float* from = block.sums + column;
  int64_t at = block.first_row * width + block.first_channel + column;
  for (int64_t row = 0; row < block.rows; ++row, from += block.stride, at += width) {
    const auto stored = hn::LoadU(real, from);
    const auto result = finish(block.integers ? hn::BitCast(d, stored) : hn::NearestInt(stored));
    if (to.in_bytes) {
      hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(hn::RebindToUnsigned<D>(), result)), bytes, to.bytes() + at);
    } else {
      hn::StoreU(hn::Mul(hn::ConvertTo(real, hn::BitCast(d, result)), hn::Set(real, to.scale)), real,
                 to.values + at);
    }
  }
}

template <class D>
HWY_INLINE void rescale_vector(const Rescaling& rescaling, const SumBlock block, const Quantized to, int column) {
  const int channel = block.first_channel + column, zero = to.in_bytes ? to.zero : 0;
  if (rescaling.rectified)
    return finish_rows<D>(rescaling, block, to, column, Rectifier<D>(rescaling, channel, zero));
  const hn::RebindToSigned<D> d;
  const hn::RebindToUnsigned<D> positive;
  const hn::Repartition<int64_t, D> wide;
  const hn::Repartition<uint64_t, D> bits;
  const auto odd_lanes = [&](auto lanes)
                             HWY_ATTR { return hn::BitCast(d, hn::ShiftRight<32>(hn::BitCast(bits, lanes))); };
  const auto bias = hn::LoadU(d, &rescaling.biases[channel]), shift = hn::LoadU(d, &rescaling.shifts[channel]);
  const auto mantissa = hn::LoadU(d, &rescaling.mantissas[channel]), odd_mantissa = odd_lanes(mantissa);
  const auto half = hn::BitCast(d, hn::ShiftRight<1>(hn::Shl(hn::Set(positive, 1), hn::BitCast(positive, shift))));
  const auto half_below_zero = hn::Max(hn::Sub(half, hn::Set(d, 1)), hn::Zero(d));
  const auto low = hn::Set(d, rescaling.grid.low), high = hn::Set(d, rescaling.grid.high);
  finish_rows<D>(rescaling, block, to, column, [&](auto unbiased) HWY_ATTR {
    const auto sum = hn::Add(unbiased, bias);
    const auto even = hn::BitCast(bits, hn::Add(hn::MulEven(sum, mantissa), hn::Set(wide, 1 << 30)));
    const auto odd = hn::BitCast(bits, hn::Add(hn::MulEven(odd_lanes(sum), odd_mantissa), hn::Set(wide, 1 << 30)));
    const auto product = hn::OddEven(hn::BitCast(d, hn::Add(odd, odd)), hn::BitCast(d, hn::ShiftRight<31>(even)));
    const auto nudged = hn::Add(product, hn::IfThenElse(hn::Lt(product, hn::Zero(d)), half_below_zero, half));
    return hn::Add(hn::Min(hn::Max(hn::Shr(nudged, shift), low), high), hn::Set(d, zero));
  });
}
#endif

}  // namespace

void Rescale(const Rescaling& rescaling, const SumBlock& block, const Quantized& to) {
  for (int column = 0; column < block.channels;) {
#if HWY_TARGET != HWY_SCALAR
    const int left = rescaling.plain_lines[(block.first_channel + column) / kLine] ? 0 : block.channels - column;
    if (left >= kLanes<Full>) {
      rescale_vector<Full>(rescaling, block, to, column);
      column += kLanes<Full>;
      continue;
    }
    if (left >= kLanes<Narrow>) {
      rescale_vector<Narrow>(rescaling, block, to, column);
      column += kLanes<Narrow>;
      continue;
    }
#endif
    rescale_channel(rescaling, block, to, column++);
  }
}

// The compiler vectorizes this for each instruction set.
void ToBytes(const float* HWY_RESTRICT from, float inverse_scale, float zero, int64_t count,
             uint8_t* HWY_RESTRICT to) {
  for (int64_t i = 0; i < count; ++i) {
    const float raised = from[i] * inverse_scale + (zero + 0.5F);
    const float above = raised > 0 ? raised : 0;
    to[i] = static_cast<uint8_t>(static_cast<int>(above < 255 ? above : 255));
  }
}

void ToSteps(const uint8_t* HWY_RESTRICT from, int zero, int64_t count, float* HWY_RESTRICT to) {
  const Full real;
  const hn::RebindToSigned<Full> d;
  const hn::Rebind<uint8_t, Full> bytes;
  for (int64_t i = 0; i < count; i += kLanes<Full>) {
    const auto steps = hn::Sub(hn::PromoteTo(d, hn::LoadU(bytes, from + i)), hn::Set(d, zero));
    store(hn::ConvertTo(real, steps), real, to + i, count - i);
  }
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(Rescale);
HWY_EXPORT(ToBytes);
HWY_EXPORT(ToSteps);

void read_bytes(const Quantized& from, int64_t first, int64_t count, uint8_t* to) {
  if (from.in_bytes) return static_cast<void>(std::copy_n(from.bytes() + first, count, to));
  HWY_DYNAMIC_DISPATCH(ToBytes)(from.values + first, 1 / from.scale, static_cast<float>(from.zero), count, to);
}

void read_steps(const Quantized& from, int64_t first, int64_t count, float* to) {
  if (!from.in_bytes) return round_to_steps(from.values + first, from.scale, 1, to, count);
  HWY_DYNAMIC_DISPATCH(ToSteps)(from.bytes() + first, from.zero, count, to);
}

Rescaling::Rescaling(const Grid& grid, std::vector<Channel> all)
    : grid(grid), channels(std::move(all)), rectified(grid.low == 0), plain_lines(channels.size() / kLine + 1) {
  const auto result = [&](const Channel& channel, int64_t sum) {
    return static_cast<int32_t>(std::clamp<int64_t>(channel.multiplier(channel.bias + sum), grid.low, grid.high));
  };
  for (const Channel& channel : channels) {
    // A dead channel has tiny weights, and so a bias of very many steps.
    const int32_t least = result(channel, -channel.largest_sum);
    const bool constant = rectified && least == result(channel, channel.largest_sum);
    const int shift = constant ? 0 : -channel.multiplier.exponent;
    // The sum must have room for the half that rounds its shift, and for a Rectifier's zero.
    constexpr int kMostRectifiedShift = 22;
    const int64_t half = (int64_t{1} << std::max(0, shift)) / 2;
    const bool fits = shift >= 0 && (!rectified || shift <= kMostRectifiedShift) &&
                      std::abs(channel.bias) + channel.largest_sum + half <= INT32_MAX;
    if (channel.factor != 0 || !(constant || fits)) plain_lines[biases.size() / kLine] = 1;
    biases.push_back(static_cast<int32_t>(channel.bias));
    mantissas.push_back(constant ? 0 : static_cast<int32_t>(channel.multiplier.mantissa));
    shifts.push_back(shift);
    offsets.push_back(constant ? least : static_cast<int32_t>(half));
  }
}

void rescale(const Rescaling& rescaling, const SumBlock& block, const Quantized& to) {
  HWY_DYNAMIC_DISPATCH(Rescale)(rescaling, block, to);
}

}  // namespace hone
#endif
