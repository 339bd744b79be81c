#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/model/error.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

/// y = gamma (x - mean) / sqrt(variance + epsilon) + beta, over `length` values that lie `inner` apart. Without
/// centring, the mean is taken as 0.
class Standardize : public Meaning {
 protected:
  Standardize(const Node& node, float default_epsilon, bool centres) : Meaning(node), centres_(centres) {
    epsilon_ = node.options().real("epsilon") == 0 ? default_epsilon : node.options().real("epsilon");
    require(!node.shape(0).empty() && node.size(0) > 0, "its input is empty");
    traits_.shapes = {node.shape(0)};
    traits_.weights = {1, 2};
  }

  /// A value's channel is its offset / `run`, modulo `channels`.
  void set_layout(const Node& node, int64_t length, int64_t inner, int channels, int64_t run) {
    for (size_t slot = 1; slot < (centres_ ? 3 : 2); ++slot) {
      require(node.size(slot) == channels || node.size(slot) == 1, "{} does not fit {} channels",
              to_string(node.shape(slot)), channels);
    }
    length_ = length;
    inner_ = inner;
    run_ = run;
  }

  bool centres_;
  float epsilon_ = 0;
  int64_t length_ = 1, inner_ = 1, run_ = 1;
};

class StandardizeKernel : public KernelOf<Standardize> {
 public:
  using KernelOf::KernelOf;

 private:
  /// Calls `visit(sample, first offset, mean, 1 / deviation)` for each set of values.
  template <class Visit>
  void each_set(const Call& call, Visit visit) const {
    for (int sample = 0; sample < call.samples; ++sample) {
      for (int64_t set = 0; set < call.inputs[0].size / length_; ++set) {
        const int64_t first = set / inner_ * length_ * inner_ + set % inner_;
        const float* x = call.inputs[0].at(sample) + first;
        double mean = 0;
        double variance = 0;
        for (int64_t i = 0; centres_ && i < length_; ++i) mean += x[i * inner_] / static_cast<double>(length_);
        for (int64_t i = 0; i < length_; ++i)
          variance += std::pow(x[i * inner_] - mean, 2) / static_cast<double>(length_);
        visit(sample, first, static_cast<float>(mean), static_cast<float>(1 / std::sqrt(variance + epsilon_)));
      }
    }
  }

  int64_t channel(const Port& port, int64_t offset) const { return offset / run_ % port.size; }

  void forward(const Call& call) const override {
    const Port& gamma = call.inputs[1];
    each_set(call, [&](int sample, int64_t first, float mean, float scale) {
      for (int64_t at = first; at < first + length_ * inner_; at += inner_) {
        const float beta = centres_ ? call.inputs[2].at(sample)[channel(call.inputs[2], at)] : 0;
        call.outputs[0].at(sample)[at] =
            (call.inputs[0].at(sample)[at] - mean) * scale * gamma.at(sample)[channel(gamma, at)] + beta;
      }
    });
  }

  void backward(const Call& call) const override {
    const Port& input = call.inputs[0];
    const Port& gamma = call.inputs[1];
    each_set(call, [&](int sample, int64_t first, float mean, float scale) {
      const float* errors = call.outputs[0].gradient_at(sample);
      const auto standard = [&](int64_t at) { return (input.at(sample)[at] - mean) * scale; };
      const auto scaled_error = [&](int64_t at) { return errors[at] * gamma.at(sample)[channel(gamma, at)]; };
      float shift = 0;
      float stretch = 0;
      for (int64_t at = first; at < first + length_ * inner_; at += inner_) {
        shift += centres_ ? scaled_error(at) / static_cast<float>(length_) : 0;
        stretch += scaled_error(at) * standard(at) / static_cast<float>(length_);
        if (gamma.gradient) gamma.gradient_at(sample)[channel(gamma, at)] += errors[at] * standard(at);
        if (centres_ && call.inputs[2].gradient)
          call.inputs[2].gradient_at(sample)[channel(call.inputs[2], at)] += errors[at];
      }
      for (int64_t at = first; input.gradient && at < first + length_ * inner_; at += inner_) {
        input.gradient_at(sample)[at] += scale * (scaled_error(at) - shift - standard(at) * stretch);
      }
    });
  }
};

struct InstanceNorm : Standardize {
  /// Images have their channels last, and sequences theirs first.
  explicit InstanceNorm(const Node& node) : Standardize(node, 1e-5F, true) {
    const Shape& shape = node.shape(0);
    if (shape.size() == 3) {
      set_layout(node, shape[2], 1, shape[1], shape[2]);
    } else {
      set_layout(node, extent(node.shape(0, 4), 1, 3), shape[3], shape[3], 1);
    }
  }
};

struct RmsNorm : Standardize {
  explicit RmsNorm(const Node& node) : Standardize(node, 1e-6F, false) {
    set_layout(node, node.shape(0).back(), 1, node.shape(0).back(), 1);
    traits_.weights = {1};
  }
};

/// y = x / max(floor, bias + alpha x the sum of squares within `radius` along the last axis) ^ beta.
class NormalizeChannels : public Meaning {
 public:
  struct Formula {
    int64_t radius;
    float bias, alpha, beta, floor;
  };

  NormalizeChannels(const Node& node, const Formula& formula) : Meaning(node), formula_(formula) {
    require(!node.shape(0).empty() && node.size(0) > 0 && formula.radius >= 0,
            "its input is empty, or its radius negative");
    channels_ = node.shape(0).back();
    if (formula.radius < channels_) node.demands.work = 2 * static_cast<double>(formula.radius * node.size(0));
    traits_.shapes = {node.shape(0)};
  }

 protected:
  Formula formula_;
  int channels_ = 1;
};

class NormalizeChannelsKernel : public KernelOf<NormalizeChannels> {
 public:
  using KernelOf::KernelOf;

 private:
  /// Calls `visit(first, last, low, high, base)` for the values from first to last that share the window from low
  /// to high.
  template <class Visit>
  void each_window(const Call& call, Visit visit) const {
    const float* x = call.inputs[0].values;
    const int64_t together = formula_.radius >= channels_ ? channels_ : 1;
    for (int64_t at = 0; at < call.samples * call.inputs[0].size; at += together) {
      const int64_t row = at / channels_ * channels_;
      const int64_t low = std::max(row, at - formula_.radius);
      const int64_t high = std::min(row + channels_, at + formula_.radius + 1);
      visit(at, at + together, low, high,
            std::max(formula_.bias + formula_.alpha * std::inner_product(x + low, x + high, x + low, 0.0F),
                     formula_.floor));
    }
  }

  void forward(const Call& call) const override {
    each_window(call, [&](int64_t first, int64_t last, int64_t, int64_t, float base) {
      const float scale = std::pow(base, -formula_.beta);
      for (int64_t i = first; i < last; ++i) call.outputs[0].values[i] = call.inputs[0].values[i] * scale;
    });
  }

  void backward(const Call& call) const override {
    const Port& input = call.inputs[0];
    const float* errors = call.outputs[0].gradient;
    each_window(call, [&](int64_t first, int64_t last, int64_t low, int64_t high, float base) {
      const float scale = std::pow(base, -formula_.beta);
      for (int64_t i = first; i < last; ++i) input.gradient[i] += errors[i] * scale;
      const float pull = 2 * formula_.alpha * formula_.beta * scale / base *
                         std::inner_product(errors + first, errors + last, input.values + first, 0.0F);
      for (int64_t i = low; base > formula_.floor && i < high; ++i) input.gradient[i] -= pull * input.values[i];
    });
  }
};

NormalizeChannels l2_normalization(const Node& node) {
  return NormalizeChannels(node, NormalizeChannels::Formula{kMaxElements, 0, 1, 0.5F, 1e-12F});
}

NormalizeChannels local_response(const Node& node) {
  const Options& options = node.options();
  return NormalizeChannels(node, NormalizeChannels::Formula{options.integer("radius"), options.real("bias"),
                                                            options.real("alpha"), options.real("beta"), 0});
}

}  // namespace

Operators normalize_operators() {
  return {{"INSTANCE_NORM", implement<InstanceNorm, StandardizeKernel>(), Category::Normalization},
          {"L2_NORMALIZATION", implement<l2_normalization, NormalizeChannelsKernel>(), Category::Normalization,
           OutputScale::Signed},
          {"LOCAL_RESPONSE_NORMALIZATION", implement<local_response, NormalizeChannelsKernel>(),
           Category::Normalization},
          {"RMS_NORM", implement<RmsNorm, StandardizeKernel>(), Category::Normalization}};
}

}  // namespace hone
