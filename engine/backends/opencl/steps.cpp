#include "engine/backends/opencl/steps.h"

#include <algorithm>

#include "engine/ops/registry.h"
#include "engine/plan/passes.h"

namespace hone::opencl {
namespace {

StepMaker find_maker(const Operation& operation, const Meaning& meaning) {
  static const StepMakers makers = [] {
    StepMakers all;
    for (const auto family :
         {batch_norm_steps, convolution_steps, elementwise_steps, matmul_steps, resampling_steps, softmax_steps})
      all.merge(family());
    return all;
  }();
  if (meaning.mapping().moving) return make_moving_step;
  const auto found = makers.find(operation.type);
  return found == makers.end() ? nullptr : found->second;
}

}  // namespace

std::string step_obstacle(const Plan& plan, int operation) {
  const Step& step = plan.steps[operation];
  if (step.support == Support::None || step.stateful) return "Hone has no kernel for it";
  const Node node = node_of(plan, operation);
  const Meaning meaning = find_operator(node.operation.type)->implementation.describe(node);
  if (!find_maker(node.operation, meaning)) return "there is no OpenCL kernel for it";
  if (plan.request.arithmetic == Arithmetic::Integer && std::ranges::any_of(node.outputs, &Tensor::quantized))
    return "it computes in integers";
  if (!node.outputs[0]->real() && !meaning.mapping().moving) return "its results are no real numbers";
  const auto too_deep = [](const Meaning::Move& move) { return move.walk.axes().size() >= kMostAxes; };
  return std::ranges::any_of(meaning.mapping().moves, too_deep) ? "it has too many axes" : "";
}

std::unique_ptr<DeviceStep> load_step(const StepSource& source) {
  return find_maker(source.node.operation, source.meaning)(source);
}

}  // namespace hone::opencl
