// A batch norm needs a whole group of samples, whose activations are far larger than a core's cache. But the steps
// between two batch norms do not, so they take the group a slice at a time.
#include <algorithm>

#include "engine/kernels/share.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

/// How many samples a step should take at once. Each call reads all its weights, so it gets as much room as those.
int64_t fitting_samples(const Plan& plan, int index) {
  const Operation& operation = plan.graph.operations[index];
  int64_t activations = 1, weights = 0;
  for (const std::vector<int>* tensors : {&operation.inputs, &operation.outputs}) {
    for (const int tensor : *tensors) {
      if (tensor != kNone) (plan.values[tensor].constant ? weights : activations) += held_floats(plan, tensor);
    }
  }
  return std::max(kCacheFloats, weights) * std::max(1, plan.request.threads / plan.lanes) / activations;
}

void cut_legs(Plan& plan, const std::vector<int>& order, Slicing Step::*slicing) {
  for (auto first = order.begin(); first != order.end();) {
    const auto last = std::find_if(first + 1, order.end(), [&](int index) { return plan.steps[index].surveys; });
    int64_t most = plan.shard;
    for (auto index = first; index != last; ++index) most = std::min(most, fitting_samples(plan, *index));
    const int64_t slices = (plan.shard - 1) / std::max<int64_t>(1, most) + 1;
    const Slicing leg{static_cast<int>(first - order.begin()), static_cast<int>((plan.shard - 1) / slices + 1)};
    for (; first != last; ++first) plan.steps[*first].*slicing = slices > 1 ? leg : Slicing();
  }
}

}  // namespace

void cut_slices(Plan& plan) {
  const PlanRequest& request = plan.request;
  if (request.norm_group == 0 || request.keep_all || request.backend || request.arithmetic == Arithmetic::Integer)
    return;
  cut_legs(plan, plan.forward, &Step::slicing);
  cut_legs(plan, plan.backward, &Step::backward_slicing);
}

}  // namespace hone
