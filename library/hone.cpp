#include "library/hone/hone.h"

#include "engine/model/error.h"
#include "engine/project/export_outcome.h"
#include "engine/project/jobs.h"

namespace hone {
namespace {

Settings settings_of(const Path& model, const Flags& flags) {
  Settings settings;
  settings.model = model;
  for (const auto& [name, value] : flags) settings.set(name, value);
  return settings;
}

Quality quality_of(const Score& score) { return {score.loss, score.accuracy}; }

Report report_of(const ExportReport& report, std::vector<std::string> notes) {
  notes.insert(notes.end(), report.notes.begin(), report.notes.end());
  return {report.files, std::move(notes), quality_of(report.original), quality_of(report.written)};
}

}  // namespace

inline namespace v1 {

Report fine_tune(const Path& model, const Path& output, const Flags& flags,
                 const std::function<bool(const Epoch&)>& after_epoch) {
  const Settings settings = settings_of(model, flags);
  check_model_output(settings, output);
  const Task task = prepare_task(settings);
  check_export(task, output);
  Controls controls;
  const Outcome outcome = train(task, controls, [&](const Snapshot& snapshot) {
    for (const EpochPoint& point : snapshot.added.epochs) {
      const Epoch epoch{point.epoch, snapshot.epochs, quality_of(point.train), quality_of(point.validation)};
      if (epoch.number > 0 && after_epoch && !after_epoch(epoch)) controls.stop();
    }
  });
  const ExportReport report = export_outcome(task, outcome, output, false);
  require(outcome.ending != Ending::Diverged, "{}. {} has {}", outcome.message, output.string(),
          outcome.describe_kept());
  std::vector<std::string> notes = task.notes;
  for (const std::string& warning : task.warnings) notes.push_back("Warning: " + warning);
  return report_of(report, std::move(notes));
}

Quality score(const Path& model, const Flags& flags) {
  const Task task = prepare_scoring(settings_of(model, flags), Targets::Needed);
  return quality_of(evaluate(task, task.model.graph(), task.train).score);
}

Report convert(const Path& model, const Path& output, const Flags& flags) {
  const Settings settings = settings_of(model, flags);
  return report_of(export_model(settings, output, settings.precision()), {});
}

}  // namespace v1
}  // namespace hone
