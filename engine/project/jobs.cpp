#include "engine/project/jobs.h"

#include "engine/kernels/threads.h"
#include "engine/problems/loss.h"
#include "engine/project/fitting.h"
#include "engine/project/run_folder.h"
#include "engine/train/evaluation.h"
#include "engine/train/inspection.h"
#include "engine/train/trainer.h"

namespace hone {

Outcome train(const Task& task, Controls& controls, const Observer& observer, const Path& run, bool resume) {
  Outcome outcome;
  run_with_threads(task.threads(), [&] {
    if (run.empty()) return void(outcome = run_training(task.training(), controls, observer));
    RunFolder folder(run, task);
    std::optional<TrainState> state = resume ? folder.resume() : std::nullopt;
    folder.start();
    try {
      outcome = run_training(
          task.training(), controls, observer, [&](const TrainState& now) { folder.save(now); }, std::move(state));
      folder.finish(outcome);
    } catch (const Error& error) {
      fail("{}. The run can be resumed from its last checkpoint", error.what());
    }
  });
  return outcome;
}

Evaluation evaluate(const Task& task, const Graph& graph, const Examples& examples, const Progress& progress) {
  Evaluation evaluation;
  run_with_threads(task.threads(), [&] {
    evaluation = evaluate(graph, task.objective, examples, task.threads(), progress, task.arithmetic);
  });
  return evaluation;
}

std::vector<float> predict_file(const Task& task, const Graph& graph, const Path& file) {
  const auto dataset = std::make_shared<const Dataset>(
      open_dataset(data_request(task.settings, file, ""), data_shapes(task.model, task.settings)));
  require(dataset->size() > 0, "{} holds no sample", file.string());
  const Examples examples{.dataset = dataset, .indices = {0}, .normalization = task.train.normalization};
  std::vector<float> values;
  run_with_threads(task.threads(),
                   [&] { values = predict(graph, {task.objective.tensor}, examples, task.threads()); });
  const ClassLayout layout = class_layout(compile(graph, {}), task.objective);
  if (layout.positions() > 1) return values;
  values = StandardLoss(task.objective, layout).probabilities(values.data(), 0);
  if (values.size() == 1 && task.classes.size() == 2) values.insert(values.begin(), 1 - values[0]);
  return values;
}

Inspection inspect_sample(const Task& task, const Graph& graph, int operation, int sample) {
  return inspect(graph, task.objective, task.recipe.stages.back().trainable, task.train, operation, sample);
}

}  // namespace hone
