#include "library/hone/hone.h"

#include "engine/export/output_checks.h"
#include "engine/jobs/convert.h"
#include "engine/jobs/fine_tune.h"
#include "engine/jobs/score.h"
#include "engine/model/error.h"
#include "engine/settings/message.h"

namespace hone {
namespace {

/// Every function takes the flags of `hone train`, so that one list can serve a whole program. Each uses those that
/// concern its command.
Settings settings_of(const Path& model, const Flags& flags, Commands command) {
  Settings settings;
  settings.model = model;
  for (const auto& [name, value] : flags) settings.set(setting_named(name), value);
  return settings.for_command(command);
}

Quality quality_of(const Score& score) { return {score.loss, score.accuracy()}; }

Report report_of(const ExportReport& report, Remarks remarks) {
  remarks.append(report.remarks);
  if (report.basis == Basis::OutOfFold)
    remarks.note("The tuned score is on {}.", describe_basis(Basis::OutOfFold, report.samples));
  if (report.retention) remarks.append({describe_retention(*report.retention)});
  std::vector<std::string> notes = remarks.lines();
  for (std::string& note : notes) note = with_flags(note);
  return {report.files, std::move(notes), quality_of(report.original), quality_of(report.written)};
}

template <class Job>
auto naming_flags(const Job& job) {
  try {
    return job();
  } catch (const Error& error) {
    throw Error(with_flags(error.what()));
  }
}

/// These are for splitting the data, and for nothing else where no model is trained.
bool is_for_splitting(const Setting& setting) {
  return &setting == &keys::val_split || &setting == &keys::seed || &setting == &keys::group_pattern ||
         &setting == &keys::val || &setting == &keys::val_targets;
}

}  // namespace

inline namespace v1 {

Report fine_tune(const Path& model, const Path& output, const Flags& flags,
                 const std::function<bool(const Epoch&)>& after_epoch) {
  Controls controls;
  const Observer observer = [&](const Snapshot& snapshot) {
    for (const EpochPoint& point : snapshot.added.epochs) {
      const Epoch epoch{point.epoch, snapshot.epochs, quality_of(point.train), quality_of(point.validation)};
      if (epoch.number > 0 && after_epoch && !after_epoch(epoch)) controls.stop();
    }
  };
  return naming_flags([&] {
    check_model_output({}, output);
    const FineTuned result =
        hone::fine_tune(FineTune{.settings = settings_of(model, flags, commands::train), .output = output},
                        controls, {.observer = observer});
    const Outcome& outcome = result.outcome;
    require(outcome.ending != Ending::Diverged, "{}. {} has {}", outcome.message, output.string(),
            outcome.describe_kept());
    return report_of(result.report, result.setup->remarks);
  });
}

Quality score(const Path& model, const Flags& flags) {
  return naming_flags([&] {
    return quality_of(score_model(settings_of(model, flags, commands::eval).only(std::not_fn(is_for_splitting)))
                          .evaluation.score);
  });
}

Report convert(const Path& model, const Path& output, const Flags& flags) {
  return naming_flags([&] {
    return report_of(
        convert_model(settings_of(model, flags, commands::convert).only(std::not_fn(is_for_splitting)), output),
        {});
  });
}

}  // namespace v1
}  // namespace hone
