#include "engine/plan/passes.h"

namespace hone {
namespace {

/// The axes of the output's batch shape along which an input is repeated.
std::vector<int> repeated_axes(const Plan& plan, int input, int output) {
  const Shape& full = plan.values[output].shape;
  Shape shape = plan.values[input].shape;
  shape.insert(shape.begin(), full.size() - shape.size(), 1);
  const int added = static_cast<int>(plan.shape(output).size() - full.size());
  std::vector<int> axes;
  if (plan.values[input].constant) axes.push_back(0);
  for (int axis = 0; axis < std::ssize(full); ++axis) {
    if (shape[axis] != full[axis]) axes.push_back(axis + added);
  }
  return axes;
}

}  // namespace

void infer_gradient_shapes(Plan& plan, const Meanings& meanings) {
  if (plan.backward.empty()) return;
  const auto give_gradient = [&](int tensor) { plan.values[tensor].gradient_shape = plan.shape(tensor); };
  const std::vector<int> producer = producers(plan.graph);
  for (const Objective* objective : objectives(plan.request)) {
    if (producer[objective->tensor] != kNone && plan.steps[producer[objective->tensor]].backward)
      give_gradient(objective->tensor);
  }
  for (const int index : plan.backward) {
    const Operation& operation = plan.graph.operations[index];
    Step& step = plan.steps[index];
    int products = 0;
    for (size_t slot = 0; slot < operation.inputs.size(); ++slot) {
      if (step.flows[slot] == Flow::None) continue;
      give_gradient(operation.inputs[slot]);
      if (meanings[index]->traits().broadcasts)
        step.reduced_axes[slot] = repeated_axes(plan, operation.inputs[slot], operation.outputs[0]);
      products += static_cast<int>(slot) != meanings[index]->traits().bias;
    }
    step.backward_macs = std::min(products, 2) * step.macs;
  }
  for (const Parameter& parameter : plan.parameters) {
    if (parameter.offset < plan.weight_floats) give_gradient(parameter.tensor);
  }
}

}  // namespace hone
