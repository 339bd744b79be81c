#include "engine/ops/batch_norm.h"

#include <algorithm>
#include <cmath>

#include "engine/kernels/channels.h"
#include "engine/kernels/rows.h"
#include "engine/model/error.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class BatchNorm : public SameShape {
 public:
  explicit BatchNorm(const Node& node) : SameShape(node), grouped_(node.norm_group > 0) {
    using namespace batch_norm;
    require(node.options().table == kOptions, "it is a custom operator");
    require(!node.shape(0).empty() && node.size(0) > 0, "its input has no channels");
    channels_ = node.shape(0).back();
    require(node.constant(kGain) && node.constant(kShift) && node.constant(kEstimates) &&
                node.size(kGain) == channels_ && node.size(kShift) == channels_ &&
                node.size(kEstimates) == int64_t{2} * channels_,
            "its weights do not fit its {} channels", channels_);
    period_ = period_for(channels_);
    traits_.weights = {kGain, kShift};
    traits_.estimates = kEstimates;
    traits_.fused = true;
    traits_.rounds = true;
    traits_.scratch = int64_t{kRows} * period_;
  }

 protected:
  /// The rows of the scratch memory. Each has an entry for every place in the period.
  enum Row { kCentre, kSums, kSquares, kGradientSums, kProducts, kScale, kSlope, kOffset, kRows };

  bool grouped_;
  int channels_ = 0;
  int period_ = 0;
};

class BatchNormKernel : public KernelOf<BatchNorm> {
 public:
  using KernelOf::KernelOf;

  void survey(const Call& call, bool backward, bool first) const override {
    const float* values = call.inputs[0].values;
    if (backward) {
      float* gradient = call.outputs[0].gradient;
      mask_gradient(gradient, call.outputs[0].values, walk(call).count, pending_bounds(call));
      return sum_products(walk(call), values, row(call, kCentre), gradient, row(call, kGradientSums),
                          row(call, kProducts));
    }
    if (first) clear_sums(call);
    if (grouped_) sum_moments(walk(call), values, row(call, kCentre), row(call, kSums), row(call, kSquares));
  }

  void conclude(const Call& call, bool backward) const override {
    for (int channel = 0; channel < channels_; ++channel) {
      const Statistics found = statistics(call, channel);
      const double scale = call.inputs[batch_norm::kGain].values[channel] * found.inverse_deviation;
      if (backward) {
        conclude_gradients(call, channel, found, scale);
        continue;
      }
      set(call, kScale, channel, scale);
      set(call, kOffset, channel, call.inputs[batch_norm::kShift].values[channel] - scale * found.mean);
    }
  }

  ChannelMap channel_map(const Call& call) const override {
    return {row(call, kScale), row(call, kOffset), bounds(), rounding_step()};
  }

 private:
  struct Statistics {
    double mean;
    double variance;
    double inverse_deviation;
  };

  float* row(const Call& call, Row which) const { return call.scratch + int64_t{which} * period_; }

  Periodic walk(const Call& call) const { return {call.samples * call.inputs[0].size, period_}; }

  /// The values of one channel in the call.
  double count(const Call& call) const { return static_cast<double>(walk(call).count) / channels_; }

  void set(const Call& call, Row which, int channel, double value) const {
    for (int i = channel; i < period_; i += channels_) row(call, which)[i] = static_cast<float>(value);
  }

  double total(const Call& call, Row which, int channel) const {
    double sum = 0;
    for (int i = channel; i < period_; i += channels_) sum += row(call, which)[i];
    return sum;
  }

  /// Sums are taken around the estimated mean, which keeps the digits of a small variance.
  void clear_sums(const Call& call) const {
    std::fill(row(call, kSums), row(call, kScale), 0.0F);
    for (int i = 0; i < period_; i += channels_)
      std::copy_n(call.inputs[batch_norm::kEstimates].values, channels_, row(call, kCentre) + i);
  }

  Statistics statistics(const Call& call, int channel) const {
    const float* estimates = call.inputs[batch_norm::kEstimates].values;
    double mean = estimates[channel];
    double variance = estimates[channels_ + channel];
    if (grouped_) {
      const double distance = total(call, kSums, channel) / count(call);
      mean += distance;
      variance = std::max(total(call, kSquares, channel) / count(call) - distance * distance, 0.0);
    }
    return {mean, variance, 1 / std::sqrt(variance + batch_norm::kEpsilon)};
  }

  void conclude_gradients(const Call& call, int channel, const Statistics& found, double scale) const {
    const auto give = [&](int slot, int index, double value) {
      const Port& port = call.inputs[slot];
      if (port.gradient)
        port.gradient[index] = static_cast<float>(value) + (port.accumulate ? port.gradient[index] : 0);
    };
    const double shift_gradient = total(call, kGradientSums, channel);
    const double gain_gradient =
        (total(call, kProducts, channel) - (found.mean - row(call, kCentre)[channel]) * shift_gradient) *
        found.inverse_deviation;
    give(batch_norm::kGain, channel, gain_gradient);
    give(batch_norm::kShift, channel, shift_gradient);
    give(batch_norm::kEstimates, channel, found.mean * call.samples);
    give(batch_norm::kEstimates, channels_ + channel, found.variance * call.samples);
    // Through the group's own mean and variance, the gradient loses its parts along 1 and along the values.
    const double share = grouped_ ? scale / count(call) : 0;
    const double slope = -share * gain_gradient * found.inverse_deviation;
    set(call, kSlope, channel, slope);
    set(call, kOffset, channel, -share * shift_gradient - slope * found.mean);
  }

  void forward(const Call& call) const override {
    map_channels(walk(call), call.inputs[0].values, channel_map(call), call.outputs[0].values);
  }

  void backward(const Call& call) const override {
    const Port& input = call.inputs[0];
    if (!input.gradient) return;
    mix_channels(walk(call), call.outputs[0].gradient, row(call, kScale), input.values, row(call, kSlope),
                 row(call, kOffset), input.accumulate, input.gradient);
  }
};

}  // namespace

Operators batch_norm_operators() {
  return {{batch_norm::kType, implement<BatchNorm, BatchNormKernel>(), Category::Normalization}};
}

}  // namespace hone
