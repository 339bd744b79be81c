#include "engine/jobs/review.h"

#include "engine/data/readers/photos/photo.h"
#include "engine/data/readers/reading.h"
#include "engine/export/file_scores.h"
#include "engine/export/temperature.h"
#include "engine/jobs/conclude.h"
#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/setup/further_data.h"
#include "engine/setup/load_data.h"
#include "engine/train/inspection.h"
#include "engine/train/stepper.h"

namespace hone {
namespace {

/// The task of running a graph as training does, for where no file can stand for it.
Task with_weights(Task task, const Graph& weights) {
  task.model.graph() = weights;
  return task;
}

}  // namespace

RunReview review_run(const Run& stored, const Progress& progress, const Setup* lender) {
  RunReview review{open_run(stored, {}, progress, lender)};
  const OpenedRun& run = review.run;
  const Outcome outcome = best_outcome(run);
  review.weights = outcome.graph;
  adopt_cutoff(review.run, outcome.kept_score);
  reload_old_data(review.run, {}, progress);
  Calibration calibration = calibration_of(run, outcome, progress);
  review.written = with_weights(run, review.weights);
  try {
    Remarks unsaid;
    choose_temperature(review.run, review.weights, run.spec.precision, calibration, outcome, progress, unsaid);
    review.written = task_for_weights(run, review.weights, calibration, progress).value_or(review.written);
  } catch (const Error& error) {
    review.run.remarks.warn("These are the scores before export, since the run cannot be written: {}.",
                            error.what());
  }
  if (!can_score(run)) return review;
  const Task original = task_before_training(run);
  review.basis = basis_of(run, outcome);
  // Out-of-fold answers go by the samples' places, which changed data no longer has.
  if (review.basis == Basis::OutOfFold && !has_samples_of(run, outcome)) return review;
  review.before = evaluate(original, original.model.graph(), original.scored(), progress);
  review.after = evaluate_written(run, review.written, outcome, progress);
  if (!run.spec.keeps_classes()) return review;
  review.retention = measure_retention(original, review.written, review.before, review.after, progress);
  warn_of_retention(*review.retention, review.run.remarks);
  return review;
}

RunReview review_on_test_data(RunReview review, std::span<const std::string> paths, const Progress& progress) {
  OpenedRun& run = review.run;
  if (!paths.empty()) {
    run.settings.restore(keys::test, {paths.begin(), paths.end()});
    run.settings.set(keys::test_targets, "");
  }
  require(run.settings.has(keys::test), "the run has no {}", keys::test);
  run.remarks = {};
  load_test_data(run, progress);
  Task original = task_before_training(run);
  for (Task* task : std::initializer_list<Task*>{&run, &original, &review.written}) {
    task->validation = run.test;
    task->validation.problems = task->problems;
    task->validation.normalization = task->train.normalization;
    task->validation.stream = task->stream;
    task->spec.split.validation_samples = std::ssize(run.test);
  }
  review.before = evaluate(original, original.model.graph(), original.validation, progress);
  review.after = evaluate(review.written, review.written.model.graph(), review.written.validation, progress);
  review.basis = Basis::Validation;
  return review;
}

Examples read_unlabelled(const Task& task, const Path& path, const Progress& progress) {
  DataRequest request = data_request(task);
  request.path = path;
  Examples examples;
  run_with_threads(task.machine.threads,
                   [&] { examples = unlabelled_examples(task, open_dataset(request, progress)); });
  require(examples.size() > 0, "{} holds no sample", path.string());
  return examples;
}

std::pair<Prediction, Box> predict_picture(const Task& task, const QImage& picture) {
  const DataRequest request = data_request(task);
  Reading reading{request, {}, Decisions(request.settings)};
  const PhotoFormat format = photo_format(reading);
  std::vector<uint8_t> pixels(format.bytes());
  const Box frame = fit_picture(picture, format, pixels);
  const Dataset dataset{.inputs = samples_in_memory(sample_shape(request.input()), {pixels.begin(), pixels.end()}),
                        .form = {.pixels = true, .picture = format.layout}};
  return {answers_for(task, *task.problems.front(), unlabelled_examples(task, dataset)).front(), frame};
}

Prediction predict_file(const Task& task, const Path& file) {
  Examples examples = read_unlabelled(task, file);
  examples.indices = {0};
  return answers_for(task, *task.problems.front(), examples).front();
}

std::pair<Prediction, Prediction> compare_sample(const Task& task, size_t output, int sample) {
  Examples examples = task.scored();
  examples.indices = {sample};
  return {examples.truth(output, sample), answers_for(task, *task.problems.at(output), examples).front()};
}

Inspection inspect_sample(const Task& task, const Graph& graph, int operation, int sample) {
  Graph trained = graph;
  const std::vector<int> trainable = restore_for(task.spec.recipe.main_stage(), trained);
  return inspect(trained, task.objective(), trainable, task.train, operation, sample);
}

}  // namespace hone
