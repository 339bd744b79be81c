#include <algorithm>
#include <cmath>

#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class Pool : public Meaning {
 public:
  explicit Pool(const Node& node) : Meaning(node), channels_(node.shape(0, 4)[3]) {
    const Window window = sliding_window(node, node.positive("filter_height"), node.positive("filter_width"));
    mapping_ = {window, node.shape(0)[0]};
    traits_.shapes = {{mapping_.images, window.y.output, window.x.output, channels_}};
    node.demands.work += static_cast<double>(elements(traits_.shapes[0])) *
                         std::min(window.y.taps, window.y.input) * std::min(window.x.taps, window.x.input);
    if (node.operation.type == "AVERAGE_POOL_2D") {
      traits_.reads = Reads::Nothing;
      grid_ = compute_in_integers(node, 1);
    } else {
      traits_.scratch = int64_t{2} * channels_;
    }
  }

 protected:
  int channels_;
  std::optional<Grid> grid_;
};

class PoolKernel : public KernelOf<Pool> {
 public:
  using KernelOf::KernelOf;

  void prepare(int samples, const std::vector<bool>& /*gradients*/) override {
    regions_ = forward_regions(mapping_.window, {channels_, channels_, samples * mapping_.images});
  }

 protected:
  /// Calls `visit(output offset, input offset, shifts)` for each output pixel, with the cells that lie in the
  /// input.
  template <class Visit>
  void each_window(const Call& call, Visit visit) const {
    for (const Region& region : regions_) {
      for (int i = 0; i < call.samples * mapping_.images * region.pixels; ++i)
        visit(region.targets[i], region.sources[i], region.shifts);
    }
  }

  /// row[c] = combine(row[c], cell[c]) over a window's cells, from `start`.
  template <class Combine>
  void fold(const float* window, const std::vector<int>& shifts, float start, float* __restrict row,
            Combine combine) const {
    std::fill_n(row, channels_, start);
    for (const int shift : shifts) {
      for (int c = 0, channels = channels_; c < channels; ++c) row[c] = combine(row[c], window[shift + c]);
    }
  }

  std::vector<Region> regions_;
};

struct AveragePool : PoolKernel {
  using PoolKernel::PoolKernel;

  /// The mean of the stored values, with halves rounded away from zero.
  void average_integers(const float* window, const std::vector<int>& shifts, float* row) const {
    fold(window, shifts, 0, row, [&](float sum, float value) {
      return sum + static_cast<float>(int64_t{grid_->steps(value)} + grid_->zero_point);
    });
    for (int c = 0; c < channels_; ++c)
      row[c] = grid_->value(std::llround(row[c] / static_cast<double>(shifts.size())) - grid_->zero_point);
  }

  void forward(const Call& call) const override {
    each_window(call, [&](int target, int source, const std::vector<int>& shifts) {
      if (grid_) return average_integers(call.inputs[0].values + source, shifts, call.outputs[0].values + target);
      const float share = 1 / static_cast<float>(shifts.size());
      fold(call.inputs[0].values + source, shifts, 0, call.outputs[0].values + target,
           [=](float sum, float value) { return sum + share * value; });
    });
  }

  void backward(const Call& call) const override {
    each_window(call, [&](int target, int source, const std::vector<int>& shifts) {
      const float share = 1 / static_cast<float>(shifts.size());
      const float* errors = call.outputs[0].gradient + target;
      for (const int shift : shifts) {
        float* __restrict gradient = call.inputs[0].gradient + source + shift;
        for (int c = 0; c < channels_; ++c) gradient[c] += share * errors[c];
      }
    });
  }
};

struct L2Pool : PoolKernel {
  using PoolKernel::PoolKernel;

  void root_mean_square(const float* window, const std::vector<int>& shifts, float* row) const {
    fold(window, shifts, 0, row, [](float sum, float value) { return sum + value * value; });
    for (int c = 0; c < channels_; ++c) row[c] = std::sqrt(row[c] / static_cast<float>(shifts.size()));
  }

  void forward(const Call& call) const override {
    each_window(call, [&](int target, int source, const std::vector<int>& shifts) {
      root_mean_square(call.inputs[0].values + source, shifts, call.outputs[0].values + target);
    });
  }

  void backward(const Call& call) const override {
    each_window(call, [&](int target, int source, const std::vector<int>& shifts) {
      root_mean_square(call.inputs[0].values + source, shifts, call.scratch);
      for (int c = 0; c < channels_; ++c) {
        const float share = call.scratch[c] > 0 ? call.outputs[0].gradient[target + c] / call.scratch[c] /
                                                      static_cast<float>(shifts.size())
                                                : 0;
        for (const int shift : shifts)
          call.inputs[0].gradient[source + shift + c] += share * call.inputs[0].values[source + shift + c];
      }
    });
  }
};

struct MaxPool : PoolKernel {
  using PoolKernel::PoolKernel;

  void largest(const float* window, const std::vector<int>& shifts, float* row) const {
    fold(window, shifts, -Bounds::kInfinity, row,
         [](float best, float value) { return ((value > best) | (value != value)) ? value : best; });
  }

  void forward(const Call& call) const override {
    each_window(call, [&](int target, int source, const std::vector<int>& shifts) {
      largest(call.inputs[0].values + source, shifts, call.outputs[0].values + target);
    });
  }

  /// Of equal cells, the first takes the whole gradient.
  void backward(const Call& call) const override {
    each_window(call, [&](int target, int source, const std::vector<int>& shifts) {
      float* best = call.scratch;
      float* __restrict left = call.scratch + channels_;
      largest(call.inputs[0].values + source, shifts, best);
      std::copy_n(call.outputs[0].gradient + target, channels_, left);
      for (const int shift : shifts) {
        const float* cell = call.inputs[0].values + source + shift;
        float* __restrict gradient = call.inputs[0].gradient + source + shift;
        for (int c = 0; c < channels_; ++c) {
          const float error = left[c];
          const float taken = cell[c] == best[c] ? error : 0;
          gradient[c] += taken;
          left[c] = error - taken;
        }
      }
    });
  }
};

}  // namespace

Operators pool_operators() {
  return {{"AVERAGE_POOL_2D", implement<Pool, AveragePool>(), Category::Pooling, OutputScale::SameAsInput},
          {"L2_POOL_2D", implement<Pool, L2Pool>(), Category::Pooling},
          {"MAX_POOL_2D", implement<Pool, MaxPool>(), Category::Pooling, OutputScale::SameAsInput}};
}

}  // namespace hone
