// Arithmetic on two broadcast inputs.
#include "engine/ops/broadcasting.h"

namespace hone {
namespace {

struct Add {
  [[maybe_unused]] static constexpr bool kLinear = true;
  static float value(float a, float b) { return a + b; }
  static float by_left(float, float) { return 1; }
  static float by_right(float, float) { return 1; }
};

struct Subtract {
  [[maybe_unused]] static constexpr bool kLinear = true;
  static float value(float a, float b) { return a - b; }
  static float by_left(float, float) { return 1; }
  static float by_right(float, float) { return -1; }
};

struct Multiply {
  static float value(float a, float b) { return a * b; }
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
  return {{"ADD", make<Broadcasting<Add>>, Category::Arithmetic, OutputScale::Calibrated},
          {"SUB", make<Broadcasting<Subtract>>, Category::Arithmetic, OutputScale::Calibrated},
          {"MUL", make<Broadcasting<Multiply>>, Category::Arithmetic, OutputScale::Calibrated},
          {"DIV", make<Broadcasting<Divide>>, Category::Arithmetic}};
}

}  // namespace hone
