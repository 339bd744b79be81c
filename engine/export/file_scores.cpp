#include "engine/export/file_scores.h"

#include <algorithm>

#include "engine/edit/temperature.h"
#include "engine/export/finish_model.h"
#include "engine/export/layer_errors.h"
#include "engine/format/model_file.h"
#include "engine/problems/confidence.h"
#include "engine/setup/load_data.h"
#include "engine/setup/quantization.h"
#include "engine/train/cross_validation.h"

namespace hone {
namespace {

/// A tensor of `before` in the graph that was written from it: a port by its place, and an inner tensor by its
/// name. kNone if that name is not unique.
int find_written(const Graph& before, int tensor, const Graph& written) {
  const auto port = std::ranges::find(before.outputs, tensor);
  if (port != before.outputs.end()) return written.outputs.at(port - before.outputs.begin());
  const std::string& name = before.tensors[tensor].name;
  if (std::ranges::count(written.tensors, name, &Tensor::name) != 1) return kNone;
  return static_cast<int>(std::ranges::find(written.tensors, name, &Tensor::name) - written.tensors.begin());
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

Score score_of_model(const Task& task, const Progress& progress) {
  return evaluate(task, task.model.graph(), task.scored(), progress).score;
}

void report_cutoff(const Task& task, ExportReport& report) {
  const auto figures = [](const Score& score) {
    return describe_cutoff(
        {score["cutoff"], score["recall"], score["false_accept_rate"], score["false_accepts_per_hour"]});
  };
  const bool decided = task.spec.outputs.front().cutoff > 0;
  report.remarks.note("The cutoff is {:.2f}{}. On the scored samples, {}.", report.written["cutoff"],
                      decided ? "" : " by these samples alone, so the file does not record it",
                      figures(report.written));
  if (report.test && decided)
    report.remarks.note("On the test samples, {}.", figures(report.test->evaluation.score));
  if (report.written["recall"] < 0.5)
    report.remarks.warn("At that cutoff the model misses most of its class. Train it longer, or on more samples.");
}

void report_on_run(const Task& task, const Task& written, const Outcome& outcome, const Progress& progress,
                   ExportReport& report) {
  report.basis = basis_of(task, outcome);
  report.caveat = describe_few_groups(task.spec);
  if (report.basis != Basis::OutOfFold && !task.spec.keeps_classes()) return;
  const Evaluation after = evaluate_written(task, written, outcome, progress);
  if (report.basis == Basis::OutOfFold) {
    report.tuned = pool_answers(*task.problems.front(), outcome.out_of_fold).score;
    report.written = after.score;
    report.samples = after.samples;
  }
  if (!task.spec.keeps_classes()) return;
  const Task untouched = task_before_training(task);
  const Evaluation before = evaluate(untouched, untouched.model.graph(), untouched.scored(), progress);
  warn_of_retention(report.retention.emplace(measure_retention(untouched, written, before, after, progress)),
                    report.remarks);
}

}  // namespace

Task task_before_training(const Task& task) {
  return (task.spec.has_new_head() ? std::nullopt : task_for_file(task, task.file)).value_or(task);
}

Basis basis_of(const Task& task, const Outcome& outcome) {
  return task.spec.recipe.folds > 0 && outcome.out_of_fold.empty() ? Basis::Training : task.spec.basis();
}

Evaluation evaluate_written(const Task& task, const Task& written, const Outcome& outcome,
                            const Progress& progress) {
  const Graph& graph = written.model.graph();
  if (outcome.out_of_fold.empty()) return evaluate(written, graph, written.scored(), progress);
  std::vector<SampleResult> answers = outcome.out_of_fold;
  std::ranges::sort(answers, {}, &SampleResult::sample);
  if (const double temperature = task.spec.delivery.temperature.value_or(1);
      temperature != 1 && has_confidence(answers))
    apply_temperature(answers, task.classes().size(), temperature);
  if (has_samples_of(task, outcome) && !computes_the_same(graph, outcome.graph)) {
    const Evaluation exact = evaluate(task, outcome.graph, task.train, progress);
    const Evaluation stored = evaluate(written, graph, written.train, progress);
    for (size_t place = 0; place < answers.size(); ++place) {
      const SampleResult& result = stored.outputs.front().samples[place];
      if (result.merit < exact.outputs.front().samples[place].merit) answers[place] = result;
    }
  }
  return pool_answers(*task.problems.front(), std::move(answers));
}

bool has_samples_of(const Task& task, const Outcome& outcome) {
  std::vector<int> samples;
  for (const SampleResult& answer : outcome.out_of_fold) samples.push_back(answer.sample);
  std::ranges::sort(samples);
  return samples == task.train.indices && data_hash(task) == task.spec.data.hash;
}

std::optional<Task> task_for_file(const Task& task, Model file) {
  Task runner = task;
  RunSpec& spec = runner.spec;
  if (file.source != task.file.source && !spec.focus.outputs.empty()) {
    const Graph before = choose_graph(task.file, spec.focus).graph();
    const Graph written = choose_graph(file, spec.focus).graph();
    for (int& tensor : spec.focus.outputs) tensor = find_written(before, tensor, written);
    if (std::ranges::count(spec.focus.outputs, kNone) > 0) return std::nullopt;
  }
  runner.file = std::move(file);
  runner.arithmetic = Arithmetic::Integer;
  runner.start.reset();
  runner.storage.clear();
  spec.recipe = {};
  runner.features.reset();
  spec.input.standardization.reset();
  for (OutputSpec& output : spec.outputs) output.new_head.reset();
  assemble(runner);
  return runner;
}

std::optional<Task> task_for_weights(const Task& task, const Graph& trained, Calibration& calibration,
                                     const Progress& progress) {
  return task_for_file(
      task, parse_model(serialize_model(finish_model(task, trained, task.spec.precision, calibration, progress))));
}

bool can_score(const Task& task) { return task.scored().size() > 0 && !task.scored().targets.empty(); }

void score_export(const Task& task, const Graph& trained, const Model& file, const Outcome* outcome,
                  const Progress& progress, ExportReport& report) {
  const std::optional<Task> written =
      task.scored().size() + task.test.size() > 0 ? task_for_file(task, file) : std::nullopt;
  if (!written) return;
  const Graph& graph = written->model.graph();
  if (task.test.size() > 0) {
    report.test = {*written, evaluate(*written, graph, written->test, progress)};
    report.remarks.note("On the {} test samples, the written file has {}.", task.test.size(),
                        describe_score(report.test->evaluation.score, report.headline, task.test.size()));
  }
  if (task.scored().size() == 0) return;
  const bool same = computes_the_same(graph, trained);
  Graph intended = trained;
  fold_temperature(intended, task.spec.delivery.temperature.value_or(1));
  if (!same && !computes_the_same(graph, intended)) report.layers = measure_layer_errors(task, intended, graph);
  if (!can_score(task)) return;

  // What a run measured with rounding or class weights is the score of neither the float graph nor the file.
  const bool measured =
      outcome && task.validation.size() > 0 && std::ssize(outcome->curves.epochs) > outcome->kept_epoch &&
      task.storage.empty() &&
      std::ranges::all_of(task.spec.outputs, &std::vector<float>::empty, &OutputSpec::class_weights);
  const bool began_as_file = measured && !task.spec.warm_start && !task.spec.input.standardization;
  if (!task.spec.has_new_head())
    report.original = began_as_file ? outcome->curves.epochs[0].validation
                                    : score_of_model(task_for_file(task, task.file).value_or(task), progress);
  report.tuned = measured ? outcome->curves.epochs[outcome->kept_epoch].validation
                          : evaluate(task, trained, task.scored(), progress).score;
  report.written = same ? report.tuned : score_of_model(*written, progress);
  report.samples = task.scored().size();
  if (task.spec.trains()) report_on_run(task, *written, outcome ? *outcome : Outcome(), progress, report);
  if (const double threshold = report.written["threshold"]; !std::isnan(threshold))
    report.remarks.note("Of the scored samples' detections, those with a score of {:.2f} or more give the best F1.",
                        threshold);
  if (!std::isnan(report.written["cutoff"])) report_cutoff(task, report);
  if (const std::string note = describe_simulation(graph); !note.empty()) report.remarks.note("{}", note);
}

}  // namespace hone
