// Arithmetic on two broadcast inputs.
#include "engine/ops/broadcasting.h"

namespace hone {
namespace {

/// Both terms are brought to a common scale, with 20 bits to spare.
auto integer_sum(double left, double right, double output, int sign) {
  constexpr int kSpare = 20;
  const double common = 2 * std::max(left, right);
  return [=, from_left = Multiplier(left / common), from_right = Multiplier(right / common),
          to_output = Multiplier(common / ((1 << kSpare) * output))](int64_t a, int64_t b) {
    return to_output(from_left(a << kSpare) + sign * from_right(b << kSpare));
  };
}

struct Add {
  [[maybe_unused]] static constexpr std::array kWeights{0, 1};
  [[maybe_unused]] static constexpr bool kLinear = true;
  [[maybe_unused]] static constexpr bool kSum = true;
  static float value(float a, float b) { return a + b; }
  static auto in_integers(float a, float b, float output) { return integer_sum(a, b, output, 1); }
  static float by_left(float, float) { return 1; }
  static float by_right(float, float) { return 1; }
};

struct Subtract {
  [[maybe_unused]] static constexpr bool kLinear = true;
  static float value(float a, float b) { return a - b; }
  static auto in_integers(float a, float b, float output) { return integer_sum(a, b, output, -1); }
  static float by_left(float, float) { return 1; }
  static float by_right(float, float) { return -1; }
};

struct Multiply {
  [[maybe_unused]] static constexpr std::array kWeights{0, 1};
  static float value(float a, float b) { return a * b; }
  static auto in_integers(float a, float b, float output) {
    return
        [to_output = Multiplier(a * b / output)](int64_t left, int64_t right) { return to_output(left * right); };
  }
  static float by_left(float, float b) { return b; }
  static float by_right(float a, float) { return a; }
};

struct Divide {
  static float value(float a, float b) { return a / b; }
  static float by_left(float, float b) { return 1 / b; }
  static float by_right(float a, float b) { return -a / b / b; }
};

}  // namespace

Operators binary_operators() {
  return {{"ADD", broadcasting<Add>(), Category::Arithmetic, OutputScale::Calibrated},
          {"SUB", broadcasting<Subtract>(), Category::Arithmetic, OutputScale::Calibrated},
          {"MUL", broadcasting<Multiply>(), Category::Arithmetic, OutputScale::Calibrated},
          {"DIV", broadcasting<Divide>(), Category::Arithmetic}};
}

}  // namespace hone
