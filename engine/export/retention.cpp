#include "engine/export/retention.h"

#include <fmt/format.h>
#include <algorithm>

#include "engine/data/text.h"
#include "engine/train/rehearsal.h"

namespace hone {
namespace {

std::vector<Prediction> answers_of(const Task& task, Examples probes, const Progress& progress) {
  probes.normalization = task.train.normalization;
  return answers_for(task, *task.problems.front(), probes, progress);
}

Examples choose_probes(const Task& task) {
  if (task.old_validation.size() > 0 && task.old_validation.targets.empty()) return task.old_validation;
  const bool costly = compile(task.model.graph(), {}).macs > 50'000'000;
  return probes_for(task.train, costly ? 200 : 1000);
}

std::vector<ClassResult> classes_of(const Evaluation& evaluation) {
  return evaluation.outputs.empty() ? std::vector<ClassResult>() : evaluation.outputs.front().classes;
}

struct Compared {
  Evidence evidence;
  std::vector<ClassResult> before;
  std::vector<ClassResult> after;
};

}  // namespace

Retention measure_retention(const Task& untouched, const Task& tuned, const Evaluation& before,
                            const Evaluation& after, const Progress& progress) {
  constexpr int64_t kFewestProbes = 5;
  const std::vector<std::string> names = tuned.classes();
  const Examples probes = choose_probes(tuned);
  const std::vector<Prediction> first = answers_of(untouched, probes, progress);
  const std::vector<Prediction> second = answers_of(tuned, probes, progress);
  OutputResult answers{.classes = std::vector<ClassResult>(names.size())};
  for (size_t probe = 0; probe < first.size(); ++probe)
    tuned.problems.front()->count_agreement(first[probe], second[probe], answers);
  const ClassResult all = sum_of(answers.classes);

  const auto on = [&](const Task& task, Examples Task::*examples) {
    return classes_of(evaluate(task, task.model.graph(), task.*examples, progress));
  };
  const Compared labelled[]{
      {Evidence::Field, classes_of(before), classes_of(after)},
      {Evidence::Test, on(untouched, &Task::test), on(tuned, &Task::test)},
      {Evidence::Old, on(untouched, &Task::old_validation), on(tuned, &Task::old_validation)}};
  Retention retention{all.recall(), static_cast<size_t>(all.count)};
  for (size_t output = 0; output < names.size(); ++output) {
    const size_t rows = retention.classes.size();
    for (const Compared& one : labelled) {
      if (one.before.empty() || one.after.empty() || one.after[output].count == 0) continue;
      retention.classes.push_back({names[output], one.evidence, one.after[output].count,
                                   one.before[output].recall(), one.after[output].recall()});
    }
    if (retention.classes.size() > rows) continue;
    const ClassResult& probed = answers.classes[output];
    if (probed.count < kFewestProbes) {
      retention.unmeasured.push_back(names[output]);
    } else {
      retention.classes.push_back({names[output], Evidence::Agreement, probed.count, NAN, probed.recall()});
    }
  }
  return retention;
}

void warn_of_retention(const Retention& retention, Remarks& remarks) {
  std::vector<std::string> lost;
  std::vector<std::string> unlearned;
  double old = 0;
  double old_known = 0;
  for (const ClassChange& one : retention.classes) {
    if (one.after < (one.evidence == Evidence::Agreement ? 1 : one.before) - 0.5 &&
        std::ranges::count(lost, one.name) == 0)
      lost.push_back(one.name);
    if (one.evidence == Evidence::Field && one.before == 0 && one.after < 0.5) unlearned.push_back(one.name);
    if (one.evidence != Evidence::Old) continue;
    old += static_cast<double>(one.samples);
    old_known += static_cast<double>(one.samples) * one.before;
  }
  if (!lost.empty()) {
    remarks.warn(
        "The tuned model has lost much of these classes: {}. Raise {}, lower {}, or give samples of them with {}.",
        list_of(lost), keys::preserve, keys::lr, keys::keep_data);
  }
  if (!unlearned.empty()) {
    remarks.warn("The tuned model still misses most samples of these classes: {}. Raise {}, or lower {}.",
                 list_of(unlearned), keys::epochs, keys::preserve);
  }
  if (old_known < old / 4)
    remarks.warn("The original gets most of the old samples wrong. Check their targets, and {}.",
                 keys::input_range);
}

std::vector<std::string> describe_retention(const Retention& retention) {
  std::vector<std::string> lines{
      fmt::format("On {} probes away from the field samples, it agrees with the original on {:.3f} {}.",
                  retention.probes, retention.agreement, describe_interval(retention.agreement, retention.probes))};
  if (retention.probes == 0) lines.clear();
  if (!retention.unmeasured.empty()) {
    lines.push_back(
        fmt::format("{} of the classes could not be measured: {}. Samples of them, given with {}, would tell.",
                    retention.unmeasured.size(), list_of(retention.unmeasured), keys::keep_data));
  }
  return lines;
}

}  // namespace hone
