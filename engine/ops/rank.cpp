// Operators that find the largest or smallest values. Of equal ones, the first wins.
#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/model/error.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class ArgExtreme : public Meaning {
 public:
  explicit ArgExtreme(const Node& node) : Meaning(node) {
    Shape shape = node.shape(0);
    const int axis = resolve_axis(node.integer(1), shape.size());
    require(node.size(0) > 0, "its input is empty");
    length_ = shape[axis];
    inner_ = strides(shape)[axis];
    shape.erase(shape.begin() + axis);
    traits_.shapes = {shape};
  }

 protected:
  int length_ = 0;
  int64_t inner_ = 1;
};

template <class Beats>
class ArgExtremeKernel : public KernelOf<ArgExtreme> {
 public:
  using KernelOf::KernelOf;

 private:
  void forward(const Call& call) const override {
    for (int64_t at = 0; at < call.samples * call.outputs[0].size; ++at) {
      const float* values = call.inputs[0].values + at / inner_ * length_ * inner_ + at % inner_;
      int best = 0;
      for (int i = 1; i < length_; ++i) best = Beats()(values[i * inner_], values[best * inner_]) ? i : best;
      call.outputs[0].values[at] = static_cast<float>(best);
    }
  }
};

class TopK : public Meaning {
 public:
  explicit TopK(const Node& node) : Meaning(node), kept_(node.integer(1)) {
    Shape shape = node.shape(0);
    require(!shape.empty() && kept_ >= 1 && kept_ <= shape.back(), "it takes {} values of {}", kept_,
            to_string(shape));
    length_ = std::exchange(shape.back(), kept_);
    traits_.shapes = {shape, shape};
    traits_.reads = Reads::Outputs;
    traits_.scratch = length_;
  }

 protected:
  int kept_;
  int length_ = 0;
};

class TopKKernel : public KernelOf<TopK> {
 public:
  using KernelOf::KernelOf;

 private:
  void forward(const Call& call) const override {
    for (int64_t row = 0; row < call.samples * call.inputs[0].size / length_; ++row) {
      const auto value = [values = call.inputs[0].values + row * length_](float index) {
        return values[static_cast<int>(index)];
      };
      const auto rank = [&](float index) {
        return std::pair(std::isnan(value(index)) ? -Bounds::kInfinity : -value(index), index);
      };
      const std::span order(call.scratch, length_);
      std::iota(order.begin(), order.end(), 0.0F);
      std::ranges::partial_sort(order, order.begin() + kept_, {}, rank);
      std::ranges::transform(order.first(kept_), call.outputs[0].values + row * kept_, value);
      std::ranges::copy(order.first(kept_), call.outputs[1].values + row * kept_);
    }
  }

  void backward(const Call& call) const override {
    for (int64_t at = 0; at < call.samples * call.outputs[0].size; ++at) {
      call.inputs[0].gradient[at / kept_ * length_ + static_cast<int>(call.outputs[1].values[at])] +=
          call.outputs[0].gradient[at];
    }
  }
};

}  // namespace

Operators rank_operators() {
  return {{"ARG_MAX", implement<ArgExtreme, ArgExtremeKernel<std::greater<>>>(), Category::Other,
           OutputScale::SameAsInput, Support::Forward},
          {"ARG_MIN", implement<ArgExtreme, ArgExtremeKernel<std::less<>>>(), Category::Other,
           OutputScale::SameAsInput, Support::Forward},
          {"TOPK_V2", implement<TopK, TopKKernel>(), Category::Other, OutputScale::SameAsInput}};
}

}  // namespace hone
