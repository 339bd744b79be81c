// The custom operators with which TensorFlow's speech models hold their own front end.
#include <cmath>
#include <numeric>

#include "engine/kernels/spectra.h"
#include "engine/ops/custom_options.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

constexpr int kLongestFrame = 1 << 16;

void require_floats(const Node& node) {
  require(node.inputs[0].tensor->type == DataType::Float32 && node.outputs[0]->type == DataType::Float32,
          "it needs float32 values");
}

/// From samples x channels to channels x frames x bins.
class Spectrogram : public Meaning {
 public:
  explicit Spectrogram(const Node& node) : Meaning(node), input_(node.shape(0, 2)) {
    require_floats(node);
    std::vector<uint8_t> bytes;
    const flexbuffers::Map map = option_map(node.operation, bytes);
    framing_ = {whole_option(map, "window_size", 2, kLongestFrame), whole_option(map, "stride", 1, kMaxElements)};
    squared_ = map["magnitude_squared"].AsBool();
    node.spend(4.0 * framing_.transform_length());
    traits_.shapes = {{input_[1], static_cast<int>(framing_.frames(input_[0])), framing_.bins()}};
    traits_.scratch = input_[0];
  }

 protected:
  Shape input_;
  Framing framing_;
  bool squared_ = false;
};

class SpectrogramKernel : public KernelOf<Spectrogram> {
 public:
  explicit SpectrogramKernel(const Spectrogram& meaning) : KernelOf(meaning), spectra_(framing_) {
    spectra_.squared = squared_;
  }

 private:
  void forward(const Call& call) const override {
    const int64_t frames = framing_.frames(input_[0]);
    for (int sample = 0; sample < call.samples; ++sample) {
      for (int64_t channel = 0; channel < input_[1]; ++channel) {
        for (int64_t at = 0; at < input_[0]; ++at)
          call.scratch[at] = call.inputs[0].at(sample)[at * input_[1] + channel];
        spectra_(call.scratch, frames, call.outputs[0].at(sample) + channel * frames * framing_.bins());
      }
    }
  }

  Spectra spectra_;
};

/// From a spectrogram of powers and the sample rate to channels x frames x coefficients.
class Mfcc : public Meaning {
 public:
  explicit Mfcc(const Node& node) : Meaning(node), input_(node.shape(0, 3)) {
    require_floats(node);
    std::vector<uint8_t> bytes;
    const flexbuffers::Map map = option_map(node.operation, bytes);
    low_ = whole_option(map, "lower_frequency_limit", 0, 1 << 20);
    high_ = whole_option(map, "upper_frequency_limit", low_ + 1, 1 << 21);
    bands_ = whole_option(map, "filterbank_channel_count", 1, 1024);
    const int coefficients = whole_option(map, "dct_coefficient_count", 1, bands_);
    require(node.size(1) == 1 && input_[2] >= 2 && input_[2] <= kLongestFrame,
            "it needs a spectrogram and one rate");
    node.spend(1.0 * coefficients * bands_);
    traits_.shapes = {{input_[0], input_[1], coefficients}};
    traits_.scratch = bands_;
  }

 protected:
  Shape input_;
  int low_ = 0;
  int high_ = 0;
  int bands_ = 0;
};

/// Unlike other kernels it allocates, since the rate may come with the sample.
class MfccKernel : public KernelOf<Mfcc> {
 public:
  explicit MfccKernel(const Mfcc& meaning)
      : KernelOf(meaning), rows_(cepstrum_rows(traits_.shapes[0][2], bands_)) {}

 private:
  void forward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      const double rate = std::fmax(*call.inputs[1].at(sample), 1);
      const std::vector<Band> bands = mel_bands(bands_, input_[2], rate, low_, high_);
      // TensorFlow leaves out a bin that lies less than half a step above the lower limit.
      const double lowest = std::floor(1.5 + low_ / (rate / 2 / (input_[2] - 1)));
      float* result = call.outputs[0].at(sample);
      for (int64_t frame = 0; frame < int64_t{input_[0]} * input_[1]; ++frame) {
        const float* powers = call.inputs[0].at(sample) + frame * input_[2];
        for (int index = 0; index < bands_; ++index) {
          double sum = 0;
          for (int bin = bands[index].first; const float weight : bands[index].weights) {
            sum += bin >= lowest ? weight * std::sqrt(powers[bin]) : 0;
            ++bin;
          }
          call.scratch[index] = static_cast<float>(std::log(std::max(sum, 1e-12)));
        }
        for (auto row = rows_.begin(); row != rows_.end(); row += bands_)
          *result++ = static_cast<float>(std::inner_product(row, row + bands_, call.scratch, 0.0));
      }
    }
  }

  std::vector<float> rows_;
};

}  // namespace

Operators audio_operators() {
  return {{"AudioSpectrogram", implement<Spectrogram, SpectrogramKernel>(), Category::Other, OutputScale::FloatOnly,
           Support::Forward},
          {"Mfcc", implement<Mfcc, MfccKernel>(), Category::Other, OutputScale::FloatOnly, Support::Forward}};
}

}  // namespace hone
