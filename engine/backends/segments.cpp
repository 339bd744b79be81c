#include <algorithm>
#include <set>

#include "engine/backends/program.h"

namespace hone {
namespace {

/// `homes` has the segment of each operator that is in one.
void find_edges(const Plan& plan, const std::vector<int>& homes, std::vector<Segment>& segments) {
  std::vector<int> makers(plan.values.size(), kNone);
  std::vector<std::set<int>> inputs(segments.size()), outputs(segments.size()), constants(segments.size());
  const auto leaves_its_segment = [&](int root) {
    if (makers[root] != kNone) outputs[makers[root]].insert(root);
  };
  for (const int index : plan.forward) {
    const int home = homes[index];
    if (home == kNone) continue;
    for (const int tensor : plan.graph.operations[index].inputs) {
      if (tensor == kNone) continue;
      const Value& value = plan.values[tensor];
      if (value.constant) {
        constants[home].insert(tensor);
      } else if (makers[value.root] != home) {
        inputs[home].insert(value.root);
        leaves_its_segment(value.root);
      }
    }
    for (const int tensor : plan.graph.operations[index].outputs) {
      makers[tensor] = home;
      if (plan.request.keep_all) leaves_its_segment(tensor);
    }
  }
  for (const int tensor : plan.request.outputs) leaves_its_segment(plan.values[tensor].root);

  for (size_t index = 0; index < segments.size(); ++index) {
    segments[index].inputs.assign(inputs[index].begin(), inputs[index].end());
    segments[index].outputs.assign(outputs[index].begin(), outputs[index].end());
    segments[index].constants.assign(constants[index].begin(), constants[index].end());
  }
}

}  // namespace

std::vector<Segment> cut_into_segments(const Plan& plan) {
  std::vector<Segment> segments;
  std::vector<int> homes(plan.steps.size(), kNone);
  for (const int index : plan.forward) {
    if (plan.steps[index].idle()) continue;
    const bool on_device = plan.steps[index].on_device;
    if (segments.empty() || segments.back().on_device != on_device) segments.push_back({on_device});
    segments.back().forward.push_back(index);
    homes[index] = static_cast<int>(segments.size()) - 1;
  }
  for (const int index : plan.backward) {
    if (homes[index] != kNone) segments[homes[index]].backward.push_back(index);
  }
  find_edges(plan, homes, segments);
  return segments;
}

double device_share(const Plan& plan) {
  double macs = 0;
  for (const Step& step : plan.steps)
    macs += step.on_device ? static_cast<double>(step.macs + step.backward_macs) : 0;
  return macs / static_cast<double>(std::max<int64_t>(1, plan.macs + plan.backward_macs));
}

}  // namespace hone
