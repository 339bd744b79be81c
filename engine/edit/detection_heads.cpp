#include "engine/edit/detection_heads.h"

#include <algorithm>
#include <set>

#include "engine/edit/class_axis.h"
#include "engine/model/error.h"
#include "engine/ops/detection.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

/// YOLOv8 turns a softmax over distances into their mean by a convolution, which is decoding and no layer.
bool averages_a_softmax(const Plan& plan, const std::vector<int>& producer, int index) {
  do {
    index = producer[plan.graph.operations[index].inputs[0]];
  } while (index != kNone && plan.steps[index].category == Category::Shape &&
           plan.steps[index].support == Support::Train);
  return index != kNone && plan.graph.operations[index].type == "SOFTMAX";
}

/// The rows of a filter, or the values of a bias, for the new classes.
std::vector<float> with_classes(const std::vector<float>& values, size_t width, const ClassChannels& old,
                                int classes, int kept, const BlankClass& blank) {
  std::vector<float> result;
  for (size_t group = 0; group < values.size(); group += (old.leading + old.classes) * width) {
    std::copy_n(&values[group], (old.leading + kept) * width, std::back_inserter(result));
    for (size_t at = 0; at < (classes - kept) * width; ++at)
      result.push_back(blank.bias + (blank.like_first ? values[group + at % width] : 0));
  }
  return result;
}

/// Changes the stored tensor behind `tensor`, and the shapes of those that it is widened into.
void replace_weights(Graph& graph, const Plan& plan, int tensor, int channels, std::vector<float> values) {
  const int source = plan.values[tensor].source;
  set_real_values(graph.tensors[source], std::move(values));
  for (size_t index = 0; index < plan.values.size(); ++index) {
    if (plan.values[index].source != source) continue;
    graph.tensors[index].shape = plan.values[index].shape;
    graph.tensors[index].shape.front() = channels;
    graph.tensors[index].signature.clear();
  }
}

}  // namespace

Gathering trace_heads(const Plan& plan, int tensor) {
  const std::vector<int> producer = producers(plan.graph);
  Gathering found;
  std::set<int> seen;
  for (std::vector<int> open{tensor}; !open.empty();) {
    const int next = open.back();
    open.pop_back();
    if (next == kNone || plan.values[next].constant) continue;
    const int index = producer[next];
    if (index == kNone || plan.steps[index].support != Support::Train) return {};
    if (!seen.insert(index).second) continue;
    const Step& step = plan.steps[index];
    const bool layer = step.category == Category::Convolution || step.category == Category::Dense;
    if (layer && !averages_a_softmax(plan, producer, index)) {
      if (step.category == Category::Dense || step.weights.empty()) return {};
      found.heads.push_back(index);
      continue;
    }
    found.tail.push_back(index);
    const std::vector<int>& inputs = plan.graph.operations[index].inputs;
    open.insert(open.end(), inputs.rbegin(), inputs.rend());
  }
  std::ranges::sort(found.tail);
  return found;
}

std::vector<int> graph_ends(const Graph& graph) {
  const std::vector<std::vector<int>> users = consumers(graph);
  std::vector<int> ends;
  for (const Operation& operation : graph.operations)
    std::ranges::copy_if(operation.outputs, std::back_inserter(ends), [&](int one) { return users[one].empty(); });
  return ends;
}

void resize_classes(Graph& graph, const ClassChannels& old, int classes, int kept, const BlankClass& blank) {
  const Plan plan = compile(graph, {});
  const int period = old.leading + old.classes;
  ClassAxes axes;
  for (const int index : old.heads) {
    Operation& head = graph.operations[index];
    const Shape& filter = plan.values[head.inputs[1]].shape;
    require(head.type == "CONV_2D" && filter.front() % period == 0, "Hone cannot give {} other classes",
            describe_operation(graph, index));
    const int channels = filter.front() / period * (old.leading + classes);
    const size_t width = elements(filter) / filter.front();
    replace_weights(graph, plan, head.inputs[1], channels,
                    with_classes(constant_values(plan, head.inputs[1]), width, old, classes, kept,
                                 {.like_first = blank.like_first}));
    const bool biased = head.input(2) != kNone;
    std::vector<float> bias =
        with_classes(biased ? constant_values(plan, head.inputs[2]) : std::vector<float>(filter.front()), 1, old,
                     classes, kept, blank);
    if (biased) {
      replace_weights(graph, plan, head.inputs[2], channels, std::move(bias));
    } else {
      head.inputs.resize(3);
      head.inputs[2] = graph.add(float_constant(graph.tensors[head.outputs[0]].name + "_bias", {channels}, bias));
    }
    axes[head.outputs[0]] = {3, period};
  }
  grow_class_axes(graph, plan, std::move(axes), classes - old.classes);
  for (Operation& operation : graph.operations) {
    if (operation.type == kDetectionOperator) set_detection_option(operation, "num_classes", classes);
  }
  const std::string obstacle = compile(graph, {.outputs = graph_ends(graph)}).obstacle;
  require(obstacle.empty(), "this detector cannot be given other classes. With them, {}", obstacle);
}

void set_max_detections(Graph& graph, int most) {
  for (Operation& operation : graph.operations) {
    if (operation.type != kDetectionOperator) continue;
    set_detection_option(operation, "max_detections", most);
    const Suppression rule = read_detection_options(operation).suppression;
    if (rule.by_class && rule.most_in_class < most) set_detection_option(operation, "detections_per_class", most);
    for (const int tensor : operation.outputs) {
      // Many files leave these shapes empty.
      for (Shape* shape : {&graph.tensors[tensor].shape, &graph.tensors[tensor].signature}) {
        if (shape->size() > 1) (*shape)[1] = most * rule.labels;
      }
    }
  }
}

}  // namespace hone
