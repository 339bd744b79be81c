#include "engine/project/export.h"

#include <unistd.h>

#include <algorithm>

#include "engine/edit/biases.h"
#include "engine/format/model_file.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/project/calibration.h"
#include "engine/project/differences.h"
#include "engine/project/finish_model.h"
#include "engine/project/firmware.h"
#include "engine/project/fitting.h"
#include "engine/project/focus.h"
#include "engine/project/jobs.h"

namespace hone {
namespace {

bool same_file(const Path& one, const Path& other) {
  std::error_code ignored;
  return equivalent(one, other, ignored);
}

/// The graph, with the tensors of the same names as `other`'s outputs as its own.
Graph with_outputs_of(Graph graph, const Graph& other) {
  std::vector<int> outputs;
  for (const int output : other.outputs) {
    const auto named = [&](int tensor) { return graph.tensors[tensor].name == other.tensors[output].name; };
    const auto port = std::ranges::find_if(graph.outputs, named);
    const auto inner = std::ranges::find(graph.tensors, other.tensors[output].name, &Tensor::name);
    if (inner == graph.tensors.end()) return graph;
    outputs.push_back(port != graph.outputs.end() ? *port : static_cast<int>(inner - graph.tensors.begin()));
  }
  graph.outputs = outputs;
  return graph;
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

void score(const Task& task, const Graph& graph, const Graph& written, const Outcome* outcome,
           const Progress& progress, ExportReport& report) {
  const Examples& examples = task.validation.size() ? task.validation : task.train;
  const bool same = computes_the_same(written, graph);
  if (!same) report.layers = measure_layer_errors(task, graph, written, examples);
  if (!examples.targets && !examples.reconstructs) return;
  // What a run measured with rounding is the score of neither the float graph nor the file.
  const bool measured = outcome && task.validation.size() &&
                        std::ssize(outcome->curves.epochs) > outcome->kept_epoch && task.storage.empty();
  if (!task.new_outputs) {
    report.original = measured && !task.settings.has("start-from") ? outcome->curves.epochs[0].validation
                      : task.scaled_features ? evaluate(task, task.untrained, examples, progress).score
                                             : score_file(task, task.original.graph(), examples, progress);
  }
  report.tuned = measured ? outcome->curves.epochs[outcome->kept_epoch].validation
                          : evaluate(task, graph, examples, progress).score;
  report.written = same ? report.tuned : score_file(task, written, examples, progress);
  if (const std::string note = describe_simulation(written); !note.empty()) report.notes.push_back(note);
}

}  // namespace

std::vector<std::string> precisions() {
  return std::ranges::find(all_settings(), "precision", &Setting::name)->choices;
}

void check_output(const Settings& settings, const Path& output) {
  bool input = same_file(output, settings.model);
  for (const char* name : {"data", "targets", "val", "val-targets", "labels"})
    input |= same_file(output, settings.text(name));
  require(!input, "{} is one of the inputs, which Hone never overwrites. Choose another name", output.string());
  const Path folder = absolute(output).parent_path();
  std::error_code ignored;
  require(is_directory(folder, ignored) && access(folder.c_str(), W_OK) == 0 && !is_directory(output, ignored),
          "cannot write {}. Choose a file in a folder that exists and may be written", output.string());
}

void check_model_output(const Settings& settings, const Path& output) {
  const std::string extension = extension_of(output);
  require(extension == ".tflite" || extension == ".circle" || extension == ".cc",
          "the name {} must end in .tflite, .circle or .cc, which picks its format", output.string());
  check_output(settings, output);
  if (extension == ".cc") check_output(settings, Path(output).replace_extension(".h"));
}

std::vector<Path> write_model(Model model, const Path& output, const Task* task) {
  const FileFormat format = extension_of(output) == ".circle" ? FileFormat::Circle : FileFormat::TfLite;
  if (format == FileFormat::Circle && model.format != format) add_missing_biases(model.graph());
  model.format = format;
  if (task && task->settings.text("circle-plus") == "yes") {
    const NamedBytes settings = stored_settings(*task, model.graph());
    std::erase_if(model.metadata, [&](const NamedBytes& item) { return item.name == settings.name; });
    model.metadata.push_back(settings);
  }
  if (extension_of(output) == ".cc") return write_firmware(model, output, task);
  write_file(output, serialize_model(model));
  return {output};
}

ExportReport export_trained(const Task& task, const Graph& graph, const Path& output, std::string_view precision,
                            const Progress& progress, const Outcome* outcome) {
  check_model_output(task.settings, output);
  require(std::ranges::count(precisions(), precision) > 0, "there is no precision \"{}\"", precision);
  ExportReport report{write_model(finish_model(task, graph, precision, progress), output, &task)};
  if (task.named_classes && !task.recipe.stages.empty()) {
    const Path labels = labels_beside(output);
    const Bytes text = labels_text(task.classes);
    if (!same_file(labels, task.settings.text("labels"))) write_file(labels, text);
    report.files.push_back(labels);
  }
  const Model written = choose_graph(read_model(output), task.settings);
  report.differences = list_differences(choose_graph(task.file, task.settings), written);
  if (task.train.dataset)
    score(task, graph, with_outputs_of(written.graph(), task.original.graph()), outcome, progress, report);
  return report;
}

ExportReport export_model(const Settings& settings, const Path& output, std::string_view precision,
                          const Progress& progress) {
  check_model_output(settings, output);
  Task task = settings.has("data") ? prepare_scoring(settings, Targets::IfPresent, progress) : open_task(settings);
  task.arithmetic = Arithmetic::Float;
  task.untrained = task.model.graph();
  return export_trained(task, task.untrained, output, precision, progress);
}

}  // namespace hone
