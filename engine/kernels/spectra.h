// From sound to the features of its frames. Vectors run across frames, so each frame gets the same arithmetic.
#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

namespace hone {

/// Frames of `length` samples, one every `hop`. Each is padded with zeros to a power of two.
struct Framing {
  int length = 0;
  int hop = 0;

  int transform_length() const;
  int bins() const { return transform_length() / 2 + 1; }
  /// How many whole frames so many samples hold.
  int64_t frames(int64_t samples) const { return samples < length ? 0 : (samples - length) / hop + 1; }
  int64_t samples(int64_t frames) const { return (frames - 1) * hop + length; }
  bool operator==(const Framing&) const = default;
};

/// A weighted sum of neighbouring bins.
struct Band {
  int first = 0;
  std::vector<float> weights;
};

/// Triangles whose corners lie evenly in mel from `low` to `high` Hz, over bins from 0 Hz to half the rate.
std::vector<Band> mel_bands(int count, int bins, double rate, double low, double high);

/// The discrete cosine transform of the MFCC: a row of `bands` factors for each coefficient.
std::vector<float> cepstrum_rows(int coefficients, int bands);

/// Spectra under a periodic Hann window and, with bands, their logarithms.
struct Spectra {
  explicit Spectra(Framing framing);

  /// Writes width() values for each frame.
  void operator()(const float* samples, int64_t frames, float* result) const;
  int width() const;

  Framing framing;
  bool squared = false;     ///< Whether a bin is its power, and not its magnitude.
  std::vector<Band> bands;  ///< Empty: the result is the bins.
  float log_offset = 0;     ///< Added to a band before its logarithm.
  std::vector<float> rows;  ///< Empty: the result is the logarithms. Else their products with each row.

  std::vector<float> window;
  std::vector<std::complex<float>> roots;  ///< Of unity, for half a turn.
  std::vector<int> places;                 ///< Where each pair of samples enters the transform.
};

/// TFLite Micro's integer front end, bit for bit, with the noise reduction and gain of its speech example.
struct MicroSpectra {
  /// The transform's length must be from 128 to 2,048.
  MicroSpectra(Framing framing, int channels, float rate, float low, float high);

  /// Writes a value for each frame and channel: about 64 times a logarithm. Samples have a full scale of 1. `noise`
  /// is each channel's estimate, which starts at 0 and goes on from call to call.
  void operator()(const float* samples, int64_t frames, std::span<uint32_t> noise, float* result) const;

  struct Root {
    int32_t real = 0;
    int32_t imaginary = 0;
  };

  Framing framing;
  std::vector<Band> bands;  ///< In whole 4,096ths.
  std::vector<int32_t> window;
  std::vector<Root> roots;     ///< Of the complex transform of half the length, for a whole turn.
  std::vector<Root> untangle;  ///< What makes that the real one, for bins 1 and on.
  std::vector<int> places;

 private:
  /// A parabola through the gains at the ends and the middle of an octave.
  struct Octave {
    int32_t start, slope, bend;
  };

  uint32_t compress(uint32_t amplitude, uint32_t noise) const;
  uint32_t logarithm(uint32_t value) const;

  int lost_bits_;  ///< To the transform's scaling.
  std::vector<Octave> gains_;
  std::vector<int32_t> log_corrections_;
};

/// For MicroSpectra: the amplitude of each band in each frame.
void micro_amplitudes(const MicroSpectra& tables, const float* samples, int64_t frames, float* result);

}  // namespace hone
