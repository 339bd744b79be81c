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
  /// Both terms are brought to a common scale, with 7 bits to spare.
  static auto in_integers(float a, float b, float output) {
    constexpr int kSpare = 7;
    const double common = 2 * std::max<double>(a, b);
    return [from_left = Multiplier(a / common), from_right = Multiplier(b / common),
            to_output = Multiplier(common * common / ((1 << 2 * kSpare) * static_cast<double>(output)))](
               int64_t left, int64_t right) {
      const int64_t difference = from_left(left << kSpare) - from_right(right << kSpare);
      return to_output(difference * difference);
    };
  }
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
  static auto in_integers(float input, float slope, float output) {
    return [above = Multiplier(input / output), below = Multiplier(input * slope / output)](
               int64_t x, int64_t alpha) { return x >= 0 ? above(x) : below(x * alpha); };
  }
  static float by_left(float x, float alpha) { return x >= 0 ? 1 : alpha; }
  static float by_right(float x, float) { return x >= 0 ? 0 : x; }
};

struct FloorDivide {
  static float value(float a, float b) { return static_cast<float>(std::floor(static_cast<double>(a) / b)); }
};

struct FloorRemainder {
  static float value(float a, float b) {
    const float rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  }
  static float by_left(float, float) { return 1; }
  static float by_right(float a, float b) { return -std::floor(a / b); }
};

template <class Holds>
struct Test {
  static float value(float a, float b) { return Holds()(a, b) ? 1 : 0; }
};

template <class Rule>
Operator forward_only(std::string_view type) {
  return {type, broadcasting<Rule>(), Category::Arithmetic, OutputScale::FloatOnly, Support::Forward};
}

}  // namespace

Operators pairwise_operators() {
  return {{"MAXIMUM", broadcasting<Winner<std::greater<>>>(), Category::Arithmetic, OutputScale::SameAsInput},
          {"MINIMUM", broadcasting<Winner<std::less<>>>(), Category::Arithmetic, OutputScale::SameAsInput},
          {"FLOOR_MOD", broadcasting<FloorRemainder>(), Category::Arithmetic},
          {"POW", broadcasting<Power>(), Category::Arithmetic},
          {"PRELU", broadcasting<ParametricRelu>(), Category::Activation, OutputScale::Calibrated},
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
