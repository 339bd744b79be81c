#include <algorithm>
#include <set>

#include "engine/plan/passes.h"

namespace hone {
namespace {

void count_costs(Plan& plan) {
  std::set<int> weights;
  for (const Step& step : plan.steps) {
    for (const int tensor : step.weights) weights.insert(plan.values[tensor].source);
  }
  for (const int tensor : weights) plan.weights += elements(plan.values[tensor].shape);
  for (const int index : plan.forward) {
    plan.macs += plan.steps[index].macs;
    plan.backward_macs += plan.steps[index].backward_macs;
  }
}

/// A given tensor has memory of its own, even if the graph makes it as a view of another.
void detach_inputs(Plan& plan) {
  const std::set<int> given(plan.request.inputs.begin(), plan.request.inputs.end());
  for (const int index : running_order(plan.graph)) {
    if (!plan.steps[index].view) continue;
    const Operation& operation = plan.graph.operations[index];
    const int output = operation.outputs[0];
    plan.values[output].root = given.contains(output) ? output : plan.values[operation.inputs[0]].root;
  }
}

}  // namespace

int64_t stored_floats(const Plan& plan, int tensor) {
  return elements(plan.values[tensor].shape) * (plan.graph.tensors[tensor].type == DataType::Complex64 ? 2 : 1);
}

int64_t held_floats(const Plan& plan, int tensor) {
  return stored_floats(plan, plan.values[tensor].border ? plan.values[tensor].root : tensor);
}

std::vector<const Objective*> objectives(const PlanRequest& request) {
  if (!request.objective) return {};
  std::vector<const Objective*> all{&*request.objective};
  for (const Objective& other : request.objective->others) all.push_back(&other);
  return all;
}

int64_t target_floats(const Plan& plan) {
  int64_t floats = 0;
  for (const Objective* objective : objectives(plan.request)) {
    if (!objective->joined)
      floats += objective->target_floats > 0 ? objective->target_floats : stored_floats(plan, objective->tensor);
  }
  return floats;
}

Plan compile(const Graph& graph, PlanRequest request) {
  if (request.inputs.empty()) request.inputs = graph.inputs;
  if (request.objective) {
    request.outputs.insert(request.outputs.begin(), {request.objective->output, request.objective->tensor});
    for (const Objective& other : request.objective->others) request.outputs.push_back(other.tensor);
  }
  if (request.outputs.empty()) request.outputs = graph.outputs;
  Plan plan{.graph = graph, .request = std::move(request)};
  if (!plan.request.backend) {
    const int group = std::clamp(plan.request.norm_group, 1, std::max(1, plan.request.batch));
    plan.lanes = std::clamp(plan.request.threads, 1, std::max(0, plan.request.batch - 1) / group + 1);
  }
  Meanings meanings = infer_shapes(plan);
  detach_inputs(plan);
  mark_backward(plan);
  assign_devices(plan);
  for (Step& step : plan.steps) step.surveys = step.estimates != kNone && !step.on_device;
  spare_memory(plan, meanings);
  infer_gradient_shapes(plan, meanings);
  order_accumulation(plan, meanings);
  place_buffers(plan, meanings);
  count_costs(plan);
  return plan;
}

}  // namespace hone
