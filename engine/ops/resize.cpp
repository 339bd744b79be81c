#include "engine/ops/resize.h"

#include <algorithm>
#include <cmath>

#include "engine/model/error.h"
#include "engine/ops/registry.h"

namespace hone {

std::vector<Blend> blends(const Operation& operation, int input, int output) {
  const bool nearest = operation.type == "RESIZE_NEAREST_NEIGHBOR";
  const Options& options = operation.options;
  const bool corners = options.flag("align_corners");
  const float centre = options.flag("half_pixel_centers") ? 0.5F : 0;
  const int ends = corners && output > 1 ? 1 : 0;
  const float scale = static_cast<float>(input - ends) / static_cast<float>(output - ends);
  const auto inside = [&](float index) { return std::clamp(static_cast<int>(index), 0, input - 1); };
  std::vector<Blend> result;
  for (int index = 0; index < output; ++index) {
    const float place = (static_cast<float>(index) + centre) * scale - (nearest ? 0 : centre);
    const int closest = inside(corners ? std::round(place) : place);
    result.push_back(nearest
                         ? Blend{closest, closest, 0}
                         : Blend{inside(std::floor(place)), inside(std::ceil(place)), place - std::floor(place)});
  }
  return result;
}

namespace {

class Resizing : public Meaning {
 public:
  explicit Resizing(const Node& node) : Meaning(node), input_(node.shape(0, 4)) {
    const std::vector<int> size = node.integers(1, 2);
    traits_.shapes = {{input_[0], size[0], size[1], input_[3]}};
    require(node.size(0) > 0 && elements(traits_.shapes[0]) > 0 && std::max(size[0], size[1]) <= 1 << 20,
            "it cannot make {}", to_string(traits_.shapes[0]));
    node.spend(8.0 * (size[0] + size[1]));
    traits_.reads = Reads::Nothing;
    traits_.scratch = line();
  }

 protected:
  int64_t line() const { return int64_t{input_[2]} * input_[3]; }

  Shape input_;
};

/// Goes one output row at a time: two input rows are blended, and then that row's pixels.
class ResizeKernel : public KernelOf<Resizing> {
 public:
  ResizeKernel(const Resizing& meaning, const Node& node) : KernelOf(meaning) {
    rows_ = blends(node.operation, input_[1], traits_.shapes[0][1]);
    columns_ = blends(node.operation, input_[2], traits_.shapes[0][2]);
  }

 private:
  void forward(const Call& call) const override {
    const int64_t channels = input_[3];
    float* __restrict to = call.outputs[0].values;
    float* __restrict mixed = call.scratch;
    for (int64_t image = 0; image < int64_t{call.samples} * input_[0]; ++image) {
      const float* from = call.inputs[0].values + image * input_[1] * line();
      for (const Blend y : rows_) {
        const float* low = from + y.low * line();
        const float* high = from + y.high * line();
        for (int64_t i = 0, count = line(); i < count; ++i) mixed[i] = low[i] + y.share * (high[i] - low[i]);
        for (const Blend x : columns_) {
          for (int64_t c = 0; c < channels; ++c)
            to[c] = mixed[x.low * channels + c] +
                    x.share * (mixed[x.high * channels + c] - mixed[x.low * channels + c]);
          to += channels;
        }
      }
    }
  }

  static void add(float* __restrict to, const float* from, float share, int64_t count) {
    for (int64_t i = 0; share != 0 && i < count; ++i) to[i] += share * from[i];
  }

  void backward(const Call& call) const override {
    const int64_t channels = input_[3];
    const float* errors = call.outputs[0].gradient;
    for (int64_t image = 0; image < int64_t{call.samples} * input_[0]; ++image) {
      float* gradient = call.inputs[0].gradient + image * input_[1] * line();
      for (const Blend y : rows_) {
        std::fill_n(call.scratch, line(), 0.0F);
        for (const Blend x : columns_) {
          add(call.scratch + x.low * channels, errors, 1 - x.share, channels);
          add(call.scratch + x.high * channels, errors, x.share, channels);
          errors += channels;
        }
        add(gradient + y.low * line(), call.scratch, 1 - y.share, line());
        add(gradient + y.high * line(), call.scratch, y.share, line());
      }
    }
  }

  std::vector<Blend> rows_;
  std::vector<Blend> columns_;
};

}  // namespace

Operators resize_operators() {
  return {
      {"RESIZE_BILINEAR", implement<Resizing, ResizeKernel>(), Category::Shape, OutputScale::SameAsInput},
      {"RESIZE_NEAREST_NEIGHBOR", implement<Resizing, ResizeKernel>(), Category::Shape, OutputScale::SameAsInput}};
}

}  // namespace hone
