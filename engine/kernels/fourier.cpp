// The loops of spectra.h. A real frame of 2n samples is transformed as n complex ones, and then untangled.
#include <bit>
#include <cmath>

#include "engine/kernels/spectra.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/fourier.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "engine/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

using Whole = hn::RebindToSigned<Full>;
using Reals = hn::Vec<Full>;
using Wholes = hn::Vec<Whole>;
constexpr int64_t kFrames = kLanes<Full>;

/// One complex value of each of a vector's frames.
template <class D>
struct Pair {
  hn::Vec<D> real, imaginary;

  static HWY_INLINE Pair at(const hn::TFromD<D>* values, int64_t index) {
    return {hn::LoadU(D(), values + 2 * index * kFrames), hn::LoadU(D(), values + (2 * index + 1) * kFrames)};
  }
  HWY_INLINE void put(hn::TFromD<D>* values, int64_t index) const {
    hn::StoreU(real, D(), values + 2 * index * kFrames);
    hn::StoreU(imaginary, D(), values + (2 * index + 1) * kFrames);
  }
  HWY_INLINE Pair operator+(Pair other) const {
    return {hn::Add(real, other.real), hn::Add(imaginary, other.imaginary)};
  }
  HWY_INLINE Pair operator-(Pair other) const {
    return {hn::Sub(real, other.real), hn::Sub(imaginary, other.imaginary)};
  }
  HWY_INLINE Pair conjugate() const { return {real, hn::Neg(imaginary)}; }
  HWY_INLINE Pair times_minus_i() const { return {imaginary, hn::Neg(real)}; }
};

/// Lays frames side by side. Past the last frame, lanes repeat it. False, with nothing done, if they are all zeros,
/// as most of those around a word are.
bool lay_side_by_side(const Framing& framing, const float* samples, int64_t frames, float* rows) {
  const auto is_zero = [](float sample) { return sample == 0; };
  if (std::all_of(samples, samples + framing.samples(std::min(kFrames, frames)), is_zero)) return false;
  const float* starts[kFrames];
  for (int64_t lane = 0; lane < kFrames; ++lane) starts[lane] = samples + std::min(lane, frames - 1) * framing.hop;
  for (int64_t index = 0; index < framing.length; ++index) {
    HONE_UNROLL for (int64_t lane = 0; lane < kFrames; ++lane) rows[index * kFrames + lane] = starts[lane][index];
  }
  return true;
}

int64_t place_of(const std::vector<int>& places, int index) {
  return (2 * places[index / 2] + index % 2) * kFrames;
}

HWY_INLINE Pair<Full> turned(Pair<Full> value, std::complex<float> root) {
  const Reals real = hn::Set(Full(), root.real());
  const Reals imaginary = hn::Set(Full(), root.imag());
  return {hn::NegMulAdd(value.imaginary, imaginary, hn::Mul(value.real, real)),
          hn::MulAdd(value.real, imaginary, hn::Mul(value.imaginary, real))};
}

/// From the frames' samples in `rows` to their bins there.
void float_bins(const Spectra& tables, float* rows, float* values) {
  const int half = tables.framing.transform_length() / 2;
  for (int index = 0; index < 2 * half; ++index) {
    const Reals sample = index < tables.framing.length ? hn::Mul(hn::LoadU(Full(), rows + index * kFrames),
                                                                 hn::Set(Full(), tables.window[index] / 2))
                                                       : hn::Zero(Full());
    hn::StoreU(sample, Full(), values + place_of(tables.places, index));
  }
  for (int span = 1; span < half; span *= 2) {
    for (int offset = 0; offset < span; ++offset) {
      const std::complex<float> root = tables.roots[size_t{1} * offset * (half / span)];
      for (int index = offset; index < half; index += 2 * span) {
        const auto even = Pair<Full>::at(values, index);
        const auto odd = turned(Pair<Full>::at(values, index + span), root);
        (even + odd).put(values, index);
        (even - odd).put(values, index + span);
      }
    }
  }
  for (int bin = 0; bin <= half; ++bin) {
    const auto one = Pair<Full>::at(values, bin & (half - 1));
    const auto other = Pair<Full>::at(values, (half - bin) & (half - 1)).conjugate();
    const auto sum = one + other + turned((one - other).times_minus_i(), tables.roots[bin]);
    const Reals power = hn::MulAdd(sum.real, sum.real, hn::Mul(sum.imaginary, sum.imaginary));
    hn::StoreU(tables.squared ? power : hn::Sqrt(power), Full(), rows + bin * kFrames);
  }
}

HWY_INLINE Reals weighted_sum(const float* rows, const float* weights, size_t count, float start) {
  Reals sum = hn::Set(Full(), start);
  for (size_t row = 0; row < count; ++row)
    sum = hn::MulAdd(hn::LoadU(Full(), rows + row * kFrames), hn::Set(Full(), weights[row]), sum);
  return sum;
}

/// To 16 bits, as the firmware's sums overflow.
HWY_INLINE Wholes wrapped(Wholes value) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(value)); }
HWY_INLINE Pair<Whole> wrapped(Pair<Whole> value) { return {wrapped(value.real), wrapped(value.imaginary)}; }
HWY_INLINE Wholes times(Wholes value, int32_t factor) { return hn::Mul(value, hn::Set(Whole(), factor)); }
HWY_INLINE Wholes rescaled(Wholes product) { return hn::ShiftRight<15>(hn::Add(product, hn::Set(Whole(), 16384))); }

/// Each stage divides by its radix, to keep within 16 bits.
HWY_INLINE Pair<Whole> divided(Pair<Whole> value, int radix) {
  return {rescaled(times(value.real, 32767 / radix)), rescaled(times(value.imaginary, 32767 / radix))};
}

HWY_INLINE Pair<Whole> turned(Pair<Whole> value, MicroSpectra::Root root) {
  return {rescaled(hn::Sub(times(value.real, root.real), times(value.imaginary, root.imaginary))),
          rescaled(hn::Add(times(value.real, root.imaginary), times(value.imaginary, root.real)))};
}

/// Windows the frames, and shifts each as far left as its largest sample allows. Returns those shifts.
Wholes enter_frames(const MicroSpectra& tables, const float* rows, int32_t* values) {
  const int length = tables.framing.transform_length();
  Wholes largest = hn::Zero(Whole());
  std::fill_n(values, length * kFrames, 0);
  for (int index = 0; index < tables.framing.length; ++index) {
    const Reals real = hn::Mul(hn::LoadU(Full(), rows + index * kFrames), hn::Set(Full(), 32768));
    const Wholes sample = hn::NearestInt(hn::Min(hn::Max(real, hn::Set(Full(), -32768)), hn::Set(Full(), 32767)));
    const Wholes windowed = hn::ShiftRight<12>(times(sample, tables.window[index]));
    largest = hn::Max(largest, wrapped(hn::Abs(windowed)));
    hn::StoreU(windowed, Whole(), values + place_of(tables.places, index));
  }
  int32_t lanes[kFrames];
  hn::StoreU(largest, Whole(), lanes);
  for (int32_t& lane : lanes) lane = 15 - static_cast<int32_t>(std::bit_width(static_cast<uint32_t>(lane)));
  const Wholes shifts = hn::LoadU(Whole(), lanes);
  for (int32_t* row = values; row < values + length * kFrames; row += kFrames)
    hn::StoreU(wrapped(hn::Shl(hn::LoadU(Whole(), row), shifts)), Whole(), row);
  return shifts;
}

void integer_transform(const MicroSpectra& tables, int32_t* values) {
  const int half = tables.framing.transform_length() / 2;
  int span = std::countr_zero(static_cast<unsigned>(half)) % 2 + 1;
  for (int index = 0; span == 2 && index < half; index += 2) {
    const auto even = divided(Pair<Whole>::at(values, index), 2);
    const auto odd = turned(divided(Pair<Whole>::at(values, index + 1), 2), tables.roots[0]);
    wrapped(even + odd).put(values, index);
    wrapped(even - odd).put(values, index + 1);
  }
  for (; span < half; span *= 4) {
    for (int offset = 0; offset < span; ++offset) {
      const size_t root = size_t{1} * offset * (half / span / 4);
      for (int index = offset; index < half; index += 4 * span) {
        const auto a = divided(Pair<Whole>::at(values, index), 4);
        const auto b = turned(divided(Pair<Whole>::at(values, index + span), 4), tables.roots[root]);
        const auto c = turned(divided(Pair<Whole>::at(values, index + 2 * span), 4), tables.roots[2 * root]);
        const auto d = turned(divided(Pair<Whole>::at(values, index + 3 * span), 4), tables.roots[3 * root]);
        wrapped(a + c + (b + d)).put(values, index);
        wrapped(a - c + (b - d).times_minus_i()).put(values, index + span);
        wrapped(a + c - (b + d)).put(values, index + 2 * span);
        wrapped(a - c - (b - d).times_minus_i()).put(values, index + 3 * span);
      }
    }
  }
}

/// A double holds a band's sum exactly.
void integer_powers(const MicroSpectra& tables, const int32_t* values, double* powers) {
  const int half = tables.framing.transform_length() / 2;
  const auto put_half = [&](Pair<Whole> twice, int bin) HWY_ATTR {
    const auto value = wrapped(Pair<Whole>{hn::ShiftRight<1>(twice.real), hn::ShiftRight<1>(twice.imaginary)});
    int32_t lanes[kFrames];
    hn::StoreU(hn::Add(hn::Mul(value.real, value.real), hn::Mul(value.imaginary, value.imaginary)), Whole(), lanes);
    std::copy_n(lanes, kFrames, powers + bin * kFrames);
  };
  for (int bin = 1; bin <= half / 2; ++bin) {
    const auto one = divided(Pair<Whole>::at(values, bin), 2);
    const auto other = divided(wrapped(Pair<Whole>::at(values, half - bin).conjugate()), 2);
    const auto sum = wrapped(one + other);
    const auto rest = wrapped(turned(wrapped(one - other), tables.untangle[bin - 1]));
    put_half(sum + rest, bin);
    put_half((sum - rest).conjugate(), half - bin);
  }
  std::fill_n(powers + half * kFrames, kFrames, 0);
}

}  // namespace

void float_spectra(const Spectra& tables, const float* samples, int64_t frames, float* result) {
  const size_t bands = tables.bands.size();
  const size_t room = std::max<size_t>(tables.framing.transform_length() + 2, bands) * kFrames;
  const int64_t width = tables.width();
  thread_local std::vector<float> scratch;
  scratch.resize(std::max(scratch.size(), 2 * room));
  float* rows = scratch.data();
  float* values = rows + room;
  for (int64_t first = 0; first < frames; first += kFrames) {
    if (lay_side_by_side(tables.framing, samples + first * tables.framing.hop, frames - first, rows)) {
      float_bins(tables, rows, values);
    } else {
      std::fill_n(rows, tables.framing.bins() * kFrames, 0.0F);
    }
    for (size_t index = 0; index < bands; ++index) {
      const Band& band = tables.bands[index];
      const Reals sum =
          weighted_sum(rows + band.first * kFrames, band.weights.data(), band.weights.size(), tables.log_offset);
      hn::StoreU(hn::Log(Full(), sum), Full(), values + index * kFrames);
    }
    for (size_t row = 0; row * bands < tables.rows.size(); ++row)
      hn::StoreU(weighted_sum(values, &tables.rows[row * bands], bands, 0), Full(), rows + row * kFrames);
    const float* made = bands > 0 && tables.rows.empty() ? values : rows;
    for (int64_t lane = 0; lane < std::min(kFrames, frames - first); ++lane) {
      for (int64_t column = 0; column < width; ++column) *result++ = made[column * kFrames + lane];
    }
  }
}

void integer_spectra(const MicroSpectra& tables, const float* samples, int64_t frames, float* result) {
  thread_local std::vector<float> rows;
  thread_local std::vector<int32_t> values;
  thread_local std::vector<double> powers;
  rows.resize(tables.framing.length * kFrames);
  values.resize(tables.framing.transform_length() * kFrames);
  powers.resize(tables.framing.bins() * kFrames);
  const int64_t channels = std::ssize(tables.bands);
  for (int64_t first = 0; first < frames; first += kFrames) {
    if (!lay_side_by_side(tables.framing, samples + first * tables.framing.hop, frames - first, rows.data())) {
      std::fill_n(result + first * channels, std::min(kFrames, frames - first) * channels, 0.0F);
      continue;
    }
    int32_t shifts[kFrames];
    hn::StoreU(enter_frames(tables, rows.data(), values.data()), Whole(), shifts);
    integer_transform(tables, values.data());
    integer_powers(tables, values.data(), powers.data());
    for (int64_t channel = 0; channel < channels; ++channel) {
      const Band& band = tables.bands[channel];
      double sums[kFrames]{};
      const double* power = powers.data() + band.first * kFrames;
      for (const double weight : band.weights) {
        HONE_UNROLL for (double& sum : sums) sum += weight * *power++;
      }
      int32_t roots[kFrames];
      for (int64_t lane = 0; lane < kFrames; ++lane) {
        const double root = std::floor(std::sqrt(std::max(sums[lane], 0.0)) + 0.5);
        roots[lane] = static_cast<int32_t>(sums[lane] < 0x1p32 ? std::min(root, 65535.0) : root) >> shifts[lane];
      }
      for (int64_t lane = 0; lane < std::min(kFrames, frames - first); ++lane)
        result[(first + lane) * channels + channel] = static_cast<float>(roots[lane]);
    }
  }
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(float_spectra);
HWY_EXPORT(integer_spectra);

void Spectra::operator()(const float* samples, int64_t frames, float* result) const {
  HWY_DYNAMIC_DISPATCH(float_spectra)(*this, samples, frames, result);
}

void micro_amplitudes(const MicroSpectra& tables, const float* samples, int64_t frames, float* result) {
  HWY_DYNAMIC_DISPATCH(integer_spectra)(tables, samples, frames, result);
}

}  // namespace hone
#endif
