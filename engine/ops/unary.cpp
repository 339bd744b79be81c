// Functions of one input, value by value.
#include <cmath>
#include <numbers>

#include "engine/ops/registry.h"

namespace hone {
namespace {

SameShape elementwise(const Node& node) { return SameShape(node, Meaning::Reads::InputsAndOutputs); }

/// `Value` is y(x), and `Slope` the derivative, given x and y.
template <class Value, class Slope>
class UnaryKernel : public KernelOf<SameShape> {
 public:
  UnaryKernel(const Node& node, Value value, Slope slope)
      : KernelOf(elementwise(node)), value_(value), slope_(slope) {}

 private:
  void forward(const Call& call) const override {
    std::transform(call.inputs[0].values, call.inputs[0].values + call.samples * call.inputs[0].size,
                   call.outputs[0].values, value_);
  }

  void backward(const Call& call) const override {
    const Port input = call.inputs[0];
    const Port output = call.outputs[0];
    for (int64_t i = 0, count = call.samples * input.size; i < count; ++i)
      input.gradient[i] += output.gradient[i] * slope_(input.values[i], output.values[i]);
  }

  Value value_;
  Slope slope_;
};

using Made = std::unique_ptr<Kernel>;

template <class Value, class Slope>
Made unary(const Node& node, Value value, Slope slope) {
  return std::make_unique<UnaryKernel<Value, Slope>>(node, value, slope);
}

/// For a function through which no gradient passes.
template <class Value>
Made stepwise(const Node& node, Value value) {
  return unary(node, value, [](float, float) { return 0.0F; });
}

Made logistic(const Node& node) {
  return unary(
      node, [](float x) { return 1 / (1 + std::exp(-x)); }, [](float, float y) { return y * (1 - y); });
}

Made hyperbolic_tangent(const Node& node) {
  return unary(
      node, [](float x) { return std::tanh(x); }, [](float, float y) { return 1 - y * y; });
}

Made elu(const Node& node) {
  return unary(
      node, [](float x) { return x < 0 ? std::expm1(x) : x; }, [](float x, float y) { return x < 0 ? y + 1 : 1; });
}

Made gelu(const Node& node) {
  constexpr float kRoot = std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  constexpr float kCubic = 0.044715F;
  if (node.options().flag("approximate")) {
    const auto gate = [](float x) { return std::tanh(kRoot * (x + kCubic * x * x * x)); };
    return unary(
        node, [=](float x) { return x * (1 + gate(x)) / 2; },
        [=](float x, float) {
          return (1 + gate(x)) * (1 + x * (1 - gate(x)) * kRoot * (1 + 3 * kCubic * x * x)) / 2;
        });
  }
  const auto gate = [](float x) { return std::erfc(-x / std::numbers::sqrt2_v<float>) / 2; };
  return unary(
      node, [=](float x) { return x * gate(x); },
      [=](float x, float) { return gate(x) + x * kRoot / 2 * std::exp(-x * x / 2); });
}

Made exponential(const Node& node) {
  return unary(
      node, [](float x) { return std::exp(x); }, [](float, float y) { return y; });
}

Made logarithm(const Node& node) {
  return unary(
      node, [](float x) { return std::log(x); }, [](float x, float) { return 1 / x; });
}

/// At 0 the slope is infinite, and would ruin every weight before it.
Made root(const Node& node) {
  return unary(
      node, [](float x) { return std::sqrt(x); }, [](float, float y) { return y > 0 ? 0.5F / y : 0; });
}

Made reciprocal_root(const Node& node) {
  return unary(
      node, [](float x) { return 1 / std::sqrt(x); }, [](float, float y) { return -y * y * y / 2; });
}

Made square(const Node& node) {
  return unary(
      node, [](float x) { return x * x; }, [](float x, float) { return 2 * x; });
}

Made negative(const Node& node) {
  return unary(
      node, [](float x) { return -x; }, [](float, float) { return -1.0F; });
}

Made sine(const Node& node) {
  return unary(
      node, [](float x) { return std::sin(x); }, [](float x, float) { return std::cos(x); });
}

Made cosine(const Node& node) {
  return unary(
      node, [](float x) { return std::cos(x); }, [](float x, float) { return -std::sin(x); });
}

Made round_down(const Node& node) {
  return stepwise(node, [](float x) { return std::floor(x); });
}

Made ceiling(const Node& node) {
  return stepwise(node, [](float x) { return std::ceil(x); });
}

Made round_to_even(const Node& node) {
  return stepwise(node, [](float x) { return std::nearbyint(x); });
}

Made sign_of(const Node& node) {
  return stepwise(node, [](float x) { return static_cast<float>((x > 0) - (x < 0)); });
}

Made logical_not(const Node& node) {
  return stepwise(node, [](float x) { return static_cast<float>(x == 0); });
}

Made cast(const Node& node) {
  const DataType type = node.outputs[0]->type;
  if (is_float(type))
    return unary(
        node, [](float x) { return x; }, [](float, float) { return 1.0F; });
  return stepwise(node,
                  [=](float x) { return type == DataType::Bool ? static_cast<float>(x != 0) : std::trunc(x); });
}

Implementation by_value(Made (*make_kernel)(const Node&)) {
  return {implement<elementwise>().describe, make_kernel};
}

}  // namespace

Operators unary_operators() {
  using enum Category;
  using enum OutputScale;
  return {{"CAST", by_value(cast)},
          {"CEIL", by_value(ceiling), Arithmetic, FloatOnly, Support::Forward},
          {"COS", by_value(cosine), Arithmetic},
          {"ELU", by_value(elu), Activation},
          {"EXP", by_value(exponential), Arithmetic, Calibrated},
          {"FLOOR", by_value(round_down), Arithmetic, FloatOnly, Support::Forward},
          {"GELU", by_value(gelu), Activation, Calibrated},
          {"LOG", by_value(logarithm), Arithmetic, Calibrated},
          {"LOGICAL_NOT", by_value(logical_not), Arithmetic, FloatOnly, Support::Forward},
          {"LOGISTIC", by_value(logistic), Activation, Probability},
          {"NEG", by_value(negative), Arithmetic},
          {"ROUND", by_value(round_to_even), Arithmetic, FloatOnly, Support::Forward},
          {"RSQRT", by_value(reciprocal_root), Arithmetic, Calibrated},
          {"SIGN", by_value(sign_of), Arithmetic, FloatOnly, Support::Forward},
          {"SIN", by_value(sine), Arithmetic},
          {"SQRT", by_value(root), Arithmetic},
          {"SQUARE", by_value(square), Arithmetic},
          {"TANH", by_value(hyperbolic_tangent), Activation, Signed}};
}

}  // namespace hone
