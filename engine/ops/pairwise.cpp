// Functions of two broadcast inputs, beyond the four of arithmetic.
#include "engine/ops/broadcasting.h"

namespace hone {
namespace {

struct Power {
  static float value(float a, float b) { return std::pow(a, b); }
  static float by_left(float a, float b) { return b == 0 ? 0 : b * std::pow(a, b - 1); }
  static float by_right(float a, float b) { return a > 0 ? std::pow(a, b) * std::log(a) : 0; }
};

struct SquaredDifference {
  static float value(float a, float b) { return (a - b) * (a - b); }
  static float by_left(float a, float b) { return 2 * (a - b); }
  static float by_right(float a, float b) { return 2 * (b - a); }
};

/// Of equal values, the left takes the gradient.
template <class Beats>
struct Winner {
  static float value(float a, float b) { return Beats()(b, a) || b != b ? b : a; }
  static float by_left(float a, float b) { return Beats()(b, a) ? 0 : 1; }
  static float by_right(float a, float b) { return Beats()(b, a) ? 1 : 0; }
};

struct ParametricRelu {
  [[maybe_unused]] static constexpr std::array kWeights{1};
  static float value(float x, float alpha) { return x >= 0 ? x : alpha * x; }
  static float by_left(float x, float alpha) { return x >= 0 ? 1 : alpha; }
  static float by_right(float x, float) { return x >= 0 ? 0 : x; }
};

struct FloorDivide {
  static float value(float a, float b) { return static_cast<float>(std::floor(static_cast<double>(a) / b)); }
};

template <class Holds>
struct Test {
  static float value(float a, float b) { return Holds()(a, b) ? 1 : 0; }
};

template <class Rule>
Operator forward_only(std::string_view type) {
  return {type, broadcasting<Rule>(), Category::Arithmetic, OutputScale::FloatOnly, 2, Support::Forward};
}

}  // namespace

Operators pairwise_operators() {
  return {{"MAXIMUM", broadcasting<Winner<std::greater<>>>(), Category::Arithmetic, OutputScale::SameAsInput},
          {"MINIMUM", broadcasting<Winner<std::less<>>>(), Category::Arithmetic, OutputScale::SameAsInput},
          {"POW", broadcasting<Power>(), Category::Arithmetic},
          {"PRELU", broadcasting<ParametricRelu>(), Category::Activation, OutputScale::Calibrated, 1},
          {"SQUARED_DIFFERENCE", broadcasting<SquaredDifference>(), Category::Arithmetic, OutputScale::Calibrated},
          forward_only<FloorDivide>("FLOOR_DIV"),
          forward_only<Test<std::equal_to<>>>("EQUAL"),
          forward_only<Test<std::not_equal_to<>>>("NOT_EQUAL"),
          forward_only<Test<std::less<>>>("LESS"),
          forward_only<Test<std::less_equal<>>>("LESS_EQUAL"),
          forward_only<Test<std::greater<>>>("GREATER"),
          forward_only<Test<std::greater_equal<>>>("GREATER_EQUAL"),
          forward_only<Test<std::logical_and<>>>("LOGICAL_AND"),
          forward_only<Test<std::logical_or<>>>("LOGICAL_OR")};
}

}  // namespace hone
