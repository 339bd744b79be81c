#include "engine/export/temperature.h"

#include "engine/export/file_scores.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/problems/confidence.h"

namespace hone {

bool takes_temperature(const Problem& problem) {
  return problem.objective().on_logits() && problem.headline() == "accuracy" && !problem.fires();
}

void check_temperature(const Task& task) {
  const std::optional<double> temperature = task.spec.delivery.temperature;
  if (temperature == 1) return;
  if (task.problems.empty()) {
    const Plan plan = compile(task.model.graph(), {});
    const Objective objective = choose_objective(plan, {});
    const Shape& shape = plan.values[objective.tensor].shape;
    require(objective.on_logits() && !shape.empty() && elements(shape) == shape.back(),
            "{} concerns only a classifier. If this model is one that gives logits, show that with {}",
            keys::temperature, keys::data);
  }
  require(task.problems.empty() || takes_temperature(*task.problems.front()),
          "{} concerns only a model that gives each sample one class, by cross-entropy. Leave it out",
          keys::temperature);
  require(temperature || (task.train.dataset && !task.train.targets.empty() &&
                          (!task.spec.trains() || task.spec.basis() != Basis::Training)),
          "{} needs samples with classes that the model has not trained on. Give a number instead",
          keys::temperature.with("auto"));
}

void choose_temperature(Task& task, const Graph& graph, Precision precision, Calibration& calibration,
                        const Outcome& outcome, const Progress& progress, Remarks& remarks) {
  check_temperature(task);
  if (task.spec.delivery.temperature) return;
  Task plain = task;
  plain.spec.precision = precision;
  const std::optional<Task> written = task_for_weights(plain, graph, calibration, progress);
  const bool held_out = written && (!task.spec.trains() || basis_of(task, outcome) != Basis::Training);
  const Evaluation found = held_out ? evaluate_written(task, *written, outcome, progress) : Evaluation();
  if (found.outputs.empty() || !has_confidence(found.outputs.front().samples)) {
    task.spec.delivery.temperature = 1;
    return remarks.warn("No temperature is folded in, since there are no held-out answers to fit one to.");
  }
  const std::vector<SampleResult>& samples = found.outputs.front().samples;
  const size_t classes = task.classes().size();
  const double fitted = task.spec.delivery.temperature.emplace(fit_temperature(samples, classes));
  if (fitted == 1)
    return remarks.note("No temperature is folded in, since none would bring confidence nearer to accuracy.");
  remarks.note(
      "A temperature of {:.3g} is folded in. On the {} samples that it was fitted to, the gap between confidence "
      "and "
      "accuracy goes from {:.3f} to {:.3f}.",
      fitted, samples.size(), measure_reliability(samples, classes).error,
      measure_reliability(samples, classes, fitted).error);
}

}  // namespace hone
