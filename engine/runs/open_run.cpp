#include "engine/runs/open_run.h"

#include <algorithm>
#include <unordered_set>

#include "engine/format/model_file.h"
#include "engine/kernels/threads.h"
#include "engine/runs/checkpoint_files.h"
#include "engine/runs/run_folder.h"
#include "engine/runs/spec_file.h"
#include "engine/runs/version_1.h"
#include "engine/setup/load_data.h"

namespace hone {
namespace {

/// Whether a setting may differ when a run is opened again: the data's place and decimal mark, and the machine.
bool may_change(const Setting& setting) {
  constexpr const Setting* kFree[]{&keys::data,    &keys::targets,      &keys::val,       &keys::val_targets,
                                   &keys::test,    &keys::test_targets, &keys::keep_data, &keys::keep_targets,
                                   &keys::decimal, &keys::threads,      &keys::cache_mb,  &keys::background,
                                   &keys::device};
  return std::ranges::count(kFree, &setting) > 0;
}

bool was_the_runs(const Run& run, const Settings& given, const Setting& setting) {
  if (setting.type == Setting::Type::Path)
    return weakly_canonical(absolute(Path(given.text(setting)))) ==
           weakly_canonical(Path(run.settings.text(setting)));
  // Giving the learning rate that Hone chose is still a change, since a given rate makes the schedule constant.
  return given.agrees(run.settings, setting) || (&setting != &keys::lr && given.agrees(run.chosen, setting));
}

/// The run's settings, with those of `given` that may change.
Settings reconcile(const Run& run, const Settings& given) {
  for (const Setting* setting : given.given()) {
    const Settings& own = run.chosen.has(*setting) && setting != &keys::lr ? run.chosen : run.settings;
    require(may_change(*setting) || was_the_runs(run, given, *setting),
            "the run in {} had other settings: {}. Leave that out, or start a new run", run.folder.string(),
            own.has(*setting) ? setting->with(own.text(*setting)) : fmt::format("no {}", *setting));
  }
  require(std::ranges::includes(run.settings.edits, given.edits),
          "the run in {} excluded or relabelled other samples. Leave that out, or start a new run",
          run.folder.string());
  require(run.settings.has(keys::val) || !given.has(keys::val),
          "the run in {} had no separate validation data. Leave {} out, or start a new run", run.folder.string(),
          keys::val);
  require(run.settings.has(keys::keep_data) || (!given.has(keys::keep_data) && !given.has(keys::keep_targets)),
          "the run in {} had no old data. Leave {} out, or start a new run", run.folder.string(), keys::keep_data);
  require(run.settings.has(keys::background) || !given.has(keys::background),
          "the run in {} had no background noise. Leave {} out, or start a new run", run.folder.string(),
          keys::background);
  Settings settings = run.settings;
  // Scoring and exporting a run must not need the device that trained it.
  settings.set(keys::device, "");
  settings.overrule(given.only(may_change));
  return settings;
}

Model read_own_model(const Run& run, const Settings& given) {
  const bool copied = has_spec(run.folder);
  Model model = read_model(copied                ? model_copy(run.folder)
                           : given.model.empty() ? run.settings.model
                                                 : given.model);
  require(!copied || given.model.empty() || read_model(given.model).source == model.source,
          "the run in {} tuned another model than {}. Use that one, or start a new run", run.folder.string(),
          given.model.string());
  return model;
}

void read_data(OpenedRun& run, const Progress& progress, const Setup* lender) {
  const auto reads_alike = [&](const Setting* setting) {
    return setting->group != Setting::Group::Data || !may_change(*setting) ||
           lender->settings.agrees(run.settings, *setting);
  };
  if (lender && lender->train.dataset && lender->spec.data.hash == run.spec.data.hash &&
      lender->spec.data.reading == run.spec.data.reading &&
      lender->spec.focus.input_shapes == run.spec.focus.input_shapes &&
      std::ranges::all_of(all_settings(), reads_alike) && lender->is_current()) {
    run.train = all_samples(lender->train.dataset);
    if (has_separate_validation(*lender)) run.validation = all_samples(lender->validation.dataset);
    return;
  }
  Decisions decisions(run.settings.only(may_change));
  load_data(run, decisions, progress, nullptr);
}

void keep_samples(Examples& examples, const std::vector<uint64_t>& hashes) {
  const std::unordered_set<uint64_t> known(hashes.begin(), hashes.end());
  std::erase_if(examples.indices, [&](int sample) { return !known.contains(examples.dataset->hashes[sample]); });
}

/// A mask, for one, may have gained a class that the run has no output for.
bool has_usable_targets(const Examples& examples, int sample) {
  try {
    examples.truth(0, sample);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool is_other_data(const Task& task) {
  const std::unordered_set<uint64_t> found(task.train.dataset->hashes.begin(), task.train.dataset->hashes.end());
  const std::vector<uint64_t>& trained = task.spec.split.trained;
  return 2 * std::ranges::count_if(trained, [&](uint64_t hash) { return found.contains(hash); }) <
         std::ssize(trained);
}

/// Gives the examples their targets and their samples. `named` is whether the user named the data just now.
FoundData place_samples(Task& task, bool named) {
  const SplitSpec& split = task.spec.split;
  bind_targets(task, task.train, task.spec.data.edits);
  if (has_separate_validation(task)) {
    bind_targets(task, task.validation, {});
  } else {
    task.validation = task.train;
  }

  if (data_hash(task) == task.spec.data.hash) {
    const auto among = [](const std::vector<int>& samples, int sample) {
      return std::ranges::binary_search(samples, sample);
    };
    std::erase_if(task.train.indices,
                  [&](int sample) { return among(split.set_aside, sample) || among(split.left_out, sample); });
    if (!split.separate)
      std::erase_if(task.validation.indices, [&](int sample) { return !among(split.set_aside, sample); });
    require(task.train.size() > 0, "the run's split leaves no sample to train on");
    require(split.turns.empty() || split.turns.size() == task.train.dataset->size(),
            "the run's folds do not fit its data");
    task.train.augmentation = Augmentation(task.spec.input.augmentation, *task.train.dataset);
    return FoundData::Same;
  }

  for (Examples* examples : {&task.train, &task.validation}) {
    const std::span<const int> classes = examples->classes();
    std::erase_if(examples->indices, [&](int sample) { return !classes.empty() && classes[sample] == kNone; });
  }
  require(task.train.size() > 0, "the data has none of the run's classes");
  const bool other = named && is_other_data(task);
  Examples& scored = split.validation_samples > 0 ? task.validation : task.train;
  if (!other) keep_samples(scored, split.scored);
  std::erase_if(scored.indices, [&](int sample) { return !has_usable_targets(scored, sample); });
  require(task.train.size() > 0, "the data has none of the run's samples");
  return other ? FoundData::Other : FoundData::Changed;
}

/// Data that cannot be used is an error only if the user named it just now.
void try_with_data(OpenedRun& run, bool named, const std::function<void()>& work) {
  try {
    run_with_threads(run.machine.threads, work);
  } catch (const Error& error) {
    if (named) throw;
    run.data_problem = error.what();
    run.train = run.validation = {};
  }
}

/// Reads the run's model, and assembles its task if it has a spec.
OpenedRun begin_opening(const Run& run, const Settings& given) {
  require(run.problem.empty(), "{}", run.problem);
  OpenedRun opened;
  opened.folder = run.folder;
  opened.settings = reconcile(run, given);
  opened.chosen = run.chosen;
  opened.chosen.overrule(given.only(may_change));
  opened.machine = machine_for(opened.settings);
  opened.model_path = run.settings.model;
  opened.inputs = input_files(opened.settings);
  opened.inputs.push_back(model_copy(run.folder));
  opened.stamps = stamp_files(opened.settings);
  opened.file = read_own_model(run, given);

  if (has_spec(run.folder)) {
    StoredSpec stored = read_spec(run.folder);
    opened.spec = std::move(stored.spec);
    opened.spec_hash = stored.hash;
    if (const std::string& member = opened.spec.delivery.member; !member.empty()) {
      opened.file.bundle = {read_file(bundle_copy(run.folder)), member};
      opened.inputs.push_back(bundle_copy(run.folder));
    }
    assemble(opened);
  }
  return opened;
}

}  // namespace

OpenedRun open_run(const Run& run, const Settings& given, const Progress& progress, const Setup* lender) {
  OpenedRun opened = begin_opening(run, given);
  const bool migrates = !opened.spec.trains();
  if (migrates) opened.spec = version_1::spec_for_reading(run, opened.file);
  const bool named =
      given.has(keys::data) || given.has(keys::val) || given.has(keys::targets) || given.has(keys::val_targets);
  try_with_data(opened, named, [&] { read_data(opened, progress, lender); });
  require(!given.has(keys::decimal) || !opened.train.dataset || opened.train.dataset->reading.has(keys::decimal),
          "{} has no meaning here, since it concerns only {}. Leave it out", keys::decimal, keys::decimal.concerns);
  if (migrates) version_1::complete_spec(run, opened);
  // Also for the examples that were just read.
  assemble(opened);
  if (opened.train.dataset) try_with_data(opened, named, [&] { opened.data = place_samples(opened, named); });

  if (migrates && opened.data == FoundData::Same) {
    try {
      const FolderLock lock(run.folder, FolderLock::Purpose::Training);
      store_task(run.folder, opened);
    } catch (const Error&) {
      // A project that may not be written is migrated again each time that it is opened.
    }
  }
  return opened;
}

OpenedRun open_run_without_data(const Run& run, const Settings& given, const Progress& progress) {
  if (!has_spec(run.folder)) return open_run(run, given, progress);
  return begin_opening(run, given);
}

Outcome best_outcome(const OpenedRun& run) {
  std::optional<TrainState> state = read_checkpoint(run.folder, run.model.graph(), run.spec_hash);
  require(state.has_value(), "the run in {} ended before its first checkpoint, so it has no weights",
          run.folder.string());
  return {.graph = state->kept,
          .kept_epoch = state->kept_epoch,
          .out_of_fold = kept_answers(*state),
          .kept_score = kept_validation(*state)};
}

}  // namespace hone
