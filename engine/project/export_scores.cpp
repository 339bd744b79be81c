#include "engine/project/export_scores.h"

#include <algorithm>

#include "engine/plan/selection.h"
#include "engine/project/calibration.h"
#include "engine/project/fitting.h"
#include "engine/project/focus.h"
#include "engine/project/jobs.h"

namespace hone {
namespace {

/// Gives the written graph the outputs that the task has in focus: ports by their place, and inner tensors by their
/// name. Returns false if a name is not unique.
bool focus_like(const Task& task, Graph& written) {
  const std::vector<int> ports = choose_graph(task.file, task.settings).graph().outputs;
  std::vector<int> outputs;
  for (const int output : task.original.graph().outputs) {
    const auto port = std::ranges::find(ports, output);
    const std::string& name = task.original.graph().tensors[output].name;
    if (port == ports.end() && std::ranges::count(written.tensors, name, &Tensor::name) != 1) return false;
    outputs.push_back(
        port != ports.end()
            ? written.outputs[port - ports.begin()]
            : static_cast<int>(std::ranges::find(written.tensors, name, &Tensor::name) - written.tensors.begin()));
  }
  written.outputs = outputs;
  return true;
}

/// Scores a graph that takes raw values and has its own tensor indices.
Score score_file(const Task& task, const Graph& graph, Examples examples, const Progress& progress) {
  Task scorer = task;
  scorer.arithmetic = Arithmetic::Integer;
  const Plan plan = compile(graph, {});
  const auto locate = [&](Objective& objective, size_t output, int class_axis) {
    const Objective found = choose_objective(plan, objective.loss, class_axis, graph.outputs.at(output));
    objective.output = found.output;
    objective.tensor = found.tensor;
  };
  locate(scorer.objective, 0, task.settings.integer("class-axis").value_or(-1));
  for (size_t index = 0; index < task.objective.others.size(); ++index)
    locate(scorer.objective.others[index], index + 1, -1);
  if (task.scaled_features) examples.normalization = {};
  return evaluate(scorer, graph, examples, progress).score;
}

/// Whether the file holds the very numbers and operators that were trained, so that it must score the same.
bool computes_the_same(const Graph& written, const Graph& trained) {
  const Plan one = compile(written, {});
  const Plan other = compile(trained, {});
  const auto same_tensor = [&](int a, int b) {
    if (a == kNone || b == kNone) return a == b;
    const Tensor& left = written.tensors[one.values[a].source == kNone ? a : one.values[a].source];
    const Tensor& right = trained.tensors[other.values[b].source == kNone ? b : other.values[b].source];
    return !left.quantized() && left.type == right.type && left.data == right.data &&
           one.values[a].shape == other.values[b].shape;
  };
  return std::ranges::equal(one.forward, other.forward, [&](int a, int b) {
    const Operation& left = written.operations[a];
    const Operation& right = trained.operations[b];
    return left.type == right.type && left.options == right.options &&
           std::ranges::equal(left.inputs, right.inputs, same_tensor);
  });
}

}  // namespace

void score_export(const Task& task, const Graph& graph, Graph written, const Outcome* outcome,
                  const Progress& progress, ExportReport& report) {
  if (!focus_like(task, written)) return;
  const Examples& examples = task.validation.size() ? task.validation : task.train;
  const bool same = computes_the_same(written, graph);
  if (!same) report.layers = measure_layer_errors(task, graph, written, examples);
  if (!examples.targets && !examples.reconstructs) return;
  // What a run measured with rounding or class weights is the score of neither the float graph nor the file.
  const bool measured = outcome && task.validation.size() &&
                        std::ssize(outcome->curves.epochs) > outcome->kept_epoch && task.storage.empty() &&
                        task.recipe.class_weights.empty();
  if (!task.new_outputs) {
    report.original = measured && !task.settings.has("start-from") ? outcome->curves.epochs[0].validation
                      : task.scaled_features ? evaluate(task, task.untrained, examples, progress).score
                                             : score_file(task, task.original.graph(), examples, progress);
  }
  report.tuned = measured ? outcome->curves.epochs[outcome->kept_epoch].validation
                          : evaluate(task, graph, examples, progress).score;
  report.written = same ? report.tuned : score_file(task, written, examples, progress);
  if (report.written.accuracy < report.tuned.accuracy - 0.05) {
    report.notes.push_back(std::string("Warning: the written file is much worse than the tuned model. ") +
                           (std::ranges::any_of(written.tensors, &Tensor::quantized)
                                ? "8 bits do not suffice where inputs differ greatly in size, as a table's columns "
                                  "may. Use --precision float16."
                                : "Use --precision same."));
  }
  if (const std::string note = describe_simulation(written); !note.empty()) report.notes.push_back(note);
}

}  // namespace hone
