#include <cmath>
#include <numeric>

#include "engine/kernels/rows.h"
#include "engine/model/error.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class Softmax : public Meaning {
 public:
  explicit Softmax(const Node& node)
      : Meaning(node), beta_(node.operation.type == "LOG_SOFTMAX" ? 1 : node.options().real("beta")) {
    require(!node.shape(0).empty() && node.size(0) > 0, "its input has no classes");
    classes_ = node.shape(0).back();
    traits_.shapes = {node.shape(0)};
    traits_.reads = Reads::Outputs;
  }

 protected:
  float beta_;
  int classes_ = 0;
};

template <bool kLogarithm>
class SoftmaxKernel : public KernelOf<Softmax> {
 public:
  using KernelOf::KernelOf;

 private:
  void forward(const Call& call) const override {
    for (int64_t row = 0; row < call.samples * call.outputs[0].size; row += classes_) {
      const float log_sum = softmax(call.inputs[0].values + row, beta_, call.outputs[0].values + row, classes_);
      for (int i = 0; kLogarithm && i < classes_; ++i)
        call.outputs[0].values[row + i] = call.inputs[0].values[row + i] - log_sum;
    }
  }

  void backward(const Call& call) const override {
    for (int64_t row = 0; row < call.samples * call.outputs[0].size; row += classes_) {
      const float* shares = call.outputs[0].values + row;
      const float* errors = call.outputs[0].gradient + row;
      float* gradient = call.inputs[0].gradient + row;
      if constexpr (kLogarithm) {
        const float total = std::accumulate(errors, errors + classes_, 0.0F);
        for (int i = 0; i < classes_; ++i) gradient[i] += errors[i] - std::exp(shares[i]) * total;
        continue;
      }
      const float mean = std::inner_product(shares, shares + classes_, errors, 0.0F);
      for (int i = 0; i < classes_; ++i) gradient[i] += beta_ * shares[i] * (errors[i] - mean);
    }
  }
};

}  // namespace

Operators softmax_operators() {
  return {{"LOG_SOFTMAX", implement<Softmax, SoftmaxKernel<true>>(), Category::Activation, OutputScale::Logarithm},
          {"SOFTMAX", implement<Softmax, SoftmaxKernel<false>>(), Category::Activation, OutputScale::Probability}};
}

}  // namespace hone
