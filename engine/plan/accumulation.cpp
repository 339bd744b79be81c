#include "engine/plan/passes.h"

namespace hone {

namespace {

/// By root: how often the forward pass reads a tensor, or gives it out.
std::vector<int> count_reads(const Plan& plan) {
  std::vector<int> reads(plan.values.size());
  for (const int tensor : plan.request.outputs) ++reads[plan.values[tensor].root];
  for (const int index : plan.forward) {
    for (const int tensor : plan.graph.operations[index].inputs) {
      if (tensor != kNone && !plan.steps[index].idle()) ++reads[plan.values[tensor].root];
    }
  }
  return reads;
}

/// A gated tensor spares its producer a pass over memory, and the arena a buffer.
void mark_gates(Plan& plan, const Meanings& meanings) {
  const std::vector<int> producer = producers(plan.graph), reads = count_reads(plan);
  for (const int index : plan.backward) {
    if (!meanings[index]->traits().gates) continue;
    const int read = plan.graph.operations[index].inputs[0];
    const int tensor = plan.values[read].border ? plan.graph.operations[producer[read]].inputs[0] : read;
    Value& value = plan.values[tensor];
    if (plan.steps[index].flows[0] != Flow::Write || plan.values[read].gradient_terms != 1 ||
        value.gradient_terms != 1 || value.constant)
      continue;
    const int source = producer[tensor];
    if (source == kNone || !meanings[source]) continue;
    value.bounds = meanings[source]->bounds();
    value.gated = !plan.steps[source].view && plan.graph.operations[source].outputs.size() == 1 &&
                  meanings[source]->can_be_gated() && !value.bounds.open();
    value.recomputed = value.gated && plan.steps[source].surveys && plan.request.norm_group > 0;
    value.mapped = value.recomputed && meanings[index]->traits().maps && reads[tensor] == 1;
    plan.values[read].bounds = value.bounds;
    plan.values[read].gated = value.gated;
  }
}

}  // namespace

void order_accumulation(Plan& plan, const Meanings& meanings) {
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
      if (step.idle()) continue;
      if (written[value.root]) step.flows[slot] = Flow::Accumulate;
      written[value.root] = true;
    }
  }
  if (!plan.request.keep_all && !plan.request.backend) mark_gates(plan, meanings);
}

}  // namespace hone
