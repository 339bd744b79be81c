// Operators that move boxes of values, or sum them: see Meaning::Mapping.
#include <algorithm>

#include "engine/backends/opencl/steps.h"

namespace hone::opencl {
namespace {

class MovingStep : public DeviceStep {
 public:
  explicit MovingStep(const StepSource& source) : mapping_(source.meaning.mapping()) {}

  void forward(const StepCall& call) const override {
    Finish how = call.how;
    if (mapping_.fill) fill(call, call.outputs[0].values, call.outputs[0], *mapping_.fill, how);
    how.scale = mapping_.share;
    for (const Meaning::Move& move : mapping_.moves)
      carry(call, move, true, call.inputs[move.input].values, call.outputs[move.output].values, how);
  }

  void backward(const StepCall& call) const override {
    std::vector<std::vector<const Meaning::Move*>> by_input(call.inputs.size());
    for (const Meaning::Move& move : mapping_.moves) {
      if (call.outputs[move.output].gradient) by_input[move.input].push_back(&move);
    }
    for (size_t slot = 0; slot < call.inputs.size(); ++slot) {
      const Slot& input = call.inputs[slot];
      if (!input.gradient) continue;
      const bool replaces = !input.adds && by_input[slot].size() == 1 && reads_all(*by_input[slot][0], input);
      if (!input.adds && !replaces) fill(call, input.gradient, input, 0, plainly());
      for (const Meaning::Move* move : by_input[slot])
        carry(call, *move, false, call.outputs[move->output].gradient, input.gradient,
              plainly(!replaces, mapping_.share));
    }
  }

 private:
  static bool reads_all(const Meaning::Move& move, const Slot& input) {
    int64_t read = 1;
    for (const Walk::Axis& axis : move.walk.axes()) read *= axis.strides[0] == 0 ? 1 : axis.size;
    return read == input.size;
  }

  static void fill(const StepCall& call, const View& target, const Slot& like, float value, const Finish& how) {
    combine(call.queue, {.formula = "FILL",
                         .axes = {flat(int64_t{call.samples() - 1} * like.stride + like.size)},
                         .target = target,
                         .how = how,
                         .parameter = value});
  }

  /// From the move's input to its output if `onward`, and else back.
  static void carry(const StepCall& call, const Meaning::Move& move, bool onward, const View& from, const View& to,
                    const Finish& how) {
    std::vector<Walk::Axis> walk = move.walk.axes();
    walk.insert(walk.begin(), {call.samples(), {call.inputs[move.input].stride, call.outputs[move.output].stride}});
    const size_t source = onward ? 0 : 1;
    const size_t target = 1 - source;
    std::vector<BoxAxis> axes;
    for (const Walk::Axis& axis : walk)
      axes.push_back({.size = static_cast<int>(axis.size),
                      .target = static_cast<int>(axis.strides[target]),
                      .left = static_cast<int>(axis.strides[source])});
    combine(call.queue, {.axes = axes,
                         .target = to + move.walk.start()[target],
                         .left = from + move.walk.start()[source],
                         .how = how});
  }

  Meaning::Mapping mapping_;
};

}  // namespace

std::unique_ptr<DeviceStep> make_moving_step(const StepSource& source) { return make_step<MovingStep>(source); }

}  // namespace hone::opencl
