#include "engine/plan/passes.h"

namespace hone {

void order_accumulation(Plan& plan) {
  if (plan.backward.empty()) return;
  // A view's gradient shares memory with that of the tensor behind it, so writing is decided for that memory.
  std::vector<bool> written(plan.values.size());
  for (const Objective* objective : objectives(plan.request)) {
    Value& start = plan.values[objective->tensor];
    written[start.root] = start.gradient_shape.has_value();
    start.gradient_terms = written[start.root] ? 1 : 0;
  }
  for (const int index : plan.backward) {
    Step& step = plan.steps[index];
    for (size_t slot = 0; slot < step.flows.size(); ++slot) {
      if (step.flows[slot] == Flow::None) continue;
      Value& value = plan.values[plan.graph.operations[index].inputs[slot]];
      ++value.gradient_terms;
      if (step.view) continue;
      if (written[value.root]) step.flows[slot] = Flow::Accumulate;
      written[value.root] = true;
    }
  }
}

}  // namespace hone
