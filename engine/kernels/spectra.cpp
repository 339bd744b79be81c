#include "engine/kernels/spectra.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace hone {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

double to_mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

int32_t nearest(double value) { return static_cast<int32_t>(std::floor(value + 0.5)); }

/// Where each of `count` values starts, for a transform in place whose last stages have this radix.
std::vector<int> starting_places(int count, int radix) {
  std::vector<int> places(count);
  for (int index = 0; index < count; ++index) {
    for (int rest = index, size = count; size > 1;) {
      const int parts = std::min(radix, size);
      size /= parts;
      places[index] += rest % parts * size;
      rest /= parts;
    }
  }
  return places;
}

MicroSpectra::Root fixed_root(double angle) {
  return {nearest(32767 * std::cos(angle)), nearest(32767 * std::sin(angle))};
}

void add_weight(Band& band, int bin, float weight) {
  if (band.weights.empty()) band.first = bin;
  band.weights.push_back(weight);
}

/// The firmware makes its table in single precision, and some weights round otherwise in double.
std::vector<Band> micro_bands(int channels, int bins, float rate, float low, float high) {
  const auto mel = [](float hertz) { return static_cast<float>(to_mel(hertz)); };
  const float spacing = (mel(high) - mel(low)) / static_cast<float>(channels + 1);
  const auto corner = [&](int index) { return mel(low) + spacing * static_cast<float>(index); };
  const float step = rate / 2 / static_cast<float>(bins - 1);
  std::vector<Band> bands(channels);
  for (int slope = 0, bin = static_cast<int>(1.5 + low / step); slope <= channels; ++slope) {
    for (; bin < bins && mel(static_cast<float>(bin) * step) <= corner(slope + 1); ++bin) {
      const float falling =
          (corner(slope + 1) - mel(static_cast<float>(bin) * step)) / (corner(slope + 1) - corner(slope));
      if (slope > 0) add_weight(bands[slope - 1], bin, static_cast<float>(nearest(4096.0 * falling)));
      if (slope < channels) add_weight(bands[slope], bin, static_cast<float>(nearest(4096 * (1.0 - falling))));
    }
  }
  return bands;
}

}  // namespace

int Framing::transform_length() const { return static_cast<int>(std::bit_ceil(static_cast<unsigned>(length))); }

std::vector<Band> mel_bands(int count, int bins, double rate, double low, double high) {
  const double spacing = (to_mel(high) - to_mel(low)) / (count + 1);
  std::vector<Band> bands(count);
  for (int bin = 1; bin < bins; ++bin) {
    const double place = (to_mel(bin * rate / 2 / (bins - 1)) - to_mel(low)) / spacing;
    if (!(place > 0 && place < count + 1)) continue;
    const auto slope = static_cast<int>(place);
    if (slope > 0) add_weight(bands[slope - 1], bin, static_cast<float>(slope + 1 - place));
    if (slope < count) add_weight(bands[slope], bin, static_cast<float>(place - slope));
  }
  return bands;
}

std::vector<float> cepstrum_rows(int coefficients, int bands) {
  std::vector<float> rows;
  for (int row = 0; row < coefficients; ++row) {
    for (int band = 0; band < bands; ++band)
      rows.push_back(static_cast<float>(std::sqrt(2.0 / bands) * std::cos(kTurn * row * (band + 0.5) / 2 / bands)));
  }
  return rows;
}

Spectra::Spectra(Framing framing) : framing(framing), places(starting_places(framing.transform_length() / 2, 2)) {
  for (int index = 0; index < framing.length; ++index)
    window.push_back(static_cast<float>(0.5 - 0.5 * std::cos(kTurn * index / framing.length)));
  for (int index = 0; index < framing.bins(); ++index)
    roots.emplace_back(std::polar(1.0, -kTurn * index / framing.transform_length()));
}

int Spectra::width() const {
  return static_cast<int>(bands.empty()  ? framing.bins()
                          : rows.empty() ? bands.size()
                                         : rows.size() / bands.size());
}

MicroSpectra::MicroSpectra(Framing framing, int channels, float rate, float low, float high)
    : framing(framing),
      bands(micro_bands(channels, framing.bins(), rate, low, high)),
      places(starting_places(framing.transform_length() / 2, 4)),
      lost_bits_(std::countr_zero(static_cast<unsigned>(framing.transform_length())) - 6) {
  const int half = framing.transform_length() / 2;
  for (int index = 0; index < framing.length; ++index)
    window.push_back(nearest(4096 * (0.5 - 0.5 * std::cos(kTurn * (index + 0.5) / framing.length))));
  for (int index = 0; index < half; ++index) roots.push_back(fixed_root(-kTurn * index / half));
  for (int bin = 1; bin <= half / 2; ++bin) untangle.push_back(fixed_root(-kTurn / 2 * (1.0 * bin / half + 0.5)));
  const auto gain = [&](double noise) {
    return nearest(std::ldexp(std::pow(std::ldexp(noise, lost_bits_ - 10) + 80, -0.95), 21));
  };
  for (int bits = 0; bits <= 32; ++bits) {
    const double start = bits == 0 ? 0 : std::ldexp(1, bits - 1);
    const int32_t whole = gain(2 * start) - gain(start);
    const int32_t slope = 4 * (gain(1.5 * start) - gain(start)) - whole;
    gains_.push_back({gain(start), slope, whole - slope});
  }
  for (int step = 0; step <= 128; ++step)
    log_corrections_.push_back(nearest(65536 * (std::log2(1 + step / 128.0) - step / 128.0)));
}

uint32_t MicroSpectra::compress(uint32_t amplitude, uint32_t noise) const {
  const auto bits = static_cast<int>(std::bit_width(noise));
  const Octave& octave = gains_[bits];
  const auto within = static_cast<int64_t>(uint64_t{noise} << 11 >> bits & 1023);
  const int64_t gain =
      octave.start + ((((octave.bend * within >> 5) + int64_t{32} * octave.slope) * within + 16384) >> 15);
  const auto ratio = static_cast<uint32_t>(amplitude * gain >> (9 - lost_bits_));
  return ratio < 8192 ? ratio * ratio >> 20 : (ratio >> 6) - 64;
}

uint32_t MicroSpectra::logarithm(uint32_t value) const {
  if (value <= 1) return 0;
  const auto whole = static_cast<int64_t>(std::bit_width(value)) - 1;
  const int64_t fraction = (int64_t{value} << 16 >> whole) - 65536;
  const int32_t below = log_corrections_[fraction >> 9];
  const int32_t above = log_corrections_[(fraction >> 9) + 1];
  const int64_t binary = (whole << 16) + fraction + below + ((above - below) * (fraction & 511) >> 16);
  return static_cast<uint32_t>((64 * ((45426 * binary + 32768) >> 16) + 32768) >> 16);
}

void MicroSpectra::operator()(const float* samples, int64_t frames, std::span<uint32_t> noise,
                              float* result) const {
  micro_amplitudes(*this, samples, frames, result);
  for (int64_t frame = 0; frame < frames; ++frame) {
    for (size_t channel = 0; channel < noise.size(); ++channel, ++result) {
      const auto amplitude = static_cast<uint32_t>(*result);
      const uint32_t scaled = amplitude << 10;
      const uint64_t speed = channel % 2 == 0 ? 409 : 983;
      uint32_t& estimate = noise[channel];
      estimate = static_cast<uint32_t>((scaled * speed + estimate * (16384 - speed)) >> 14);
      const uint32_t left = std::max((scaled - std::min(scaled, estimate)) >> 10, 819 * amplitude >> 14);
      *result = static_cast<float>(logarithm(compress(left, estimate) << lost_bits_));
    }
  }
}

}  // namespace hone
