#include "engine/runs/run_folder.h"

#include <algorithm>

#include "engine/plan/backend.h"
#include "engine/runs/checkpoint_files.h"
#include "engine/runs/curve_files.h"
#include "engine/runs/history_file.h"
#include "engine/runs/spec_file.h"
#include "engine/runs/stored_json.h"
#include "engine/runs/version_1.h"

namespace hone {
namespace {

Json stored_score(const Score& score, bool final) {
  Json metrics = Json::object();
  for (const Metric& metric : score.metrics) {
    if (metric.name != "accuracy") metrics[metric.name] = metric.value;
  }
  return {{"loss", score.loss}, {"accuracy", score.accuracy()}, {"metrics", metrics}, {"final", final}};
}

/// For people, and for comparing runs: what was trained on what.
Json facts_of(const Task& task) {
  Json set_aside = Json::array();
  const Dataset& dataset = *task.train.dataset;
  for (const int sample : task.spec.split.set_aside)
    set_aside.push_back(dataset.names.empty() ? Json(sample) : Json(dataset.name(sample)));
  return {{"model_hash", hex(content_hash(task.file.source.span()))},
          {"data_hash", hex(task.spec.data.hash)},
          {"split", {{"train_samples", task.train.size()}, {"validation", set_aside}}}};
}

}  // namespace

Path model_copy(const Path& run) {
  const Path circle = run / "original.circle";
  std::error_code ignored;
  return exists(circle, ignored) ? circle : run / "original.tflite";
}

Path bundle_copy(const Path& run) { return run / "original.task"; }

void store_task(const Path& run, const Task& task) {
  write_file(run / (task.file.format == FileFormat::Circle ? "original.circle" : "original.tflite"),
             task.file.source);
  if (!task.file.bundle.archive.empty()) write_file(bundle_copy(run), task.file.bundle.archive);
  write_spec(run, task.spec);
  if (is_run(run))
    update_json(run / "run.json", {{"version", kFormatVersion},
                                   {"headline", task.headline()},
                                   {"scored_on", hex(task.spec.split.scored_on)}});
}

void store_final_score(const Path& run, const Score& score) {
  update_json(run / "run.json", stored_score(score, true));
}

RunFolder::RunFolder(Path folder, const Setup& setup)
    : folder_(std::move(folder)),
      lock_(folder_, FolderLock::Purpose::Training),
      setup_(setup),
      identity_{.model = graph_hash(setup.model.graph()), .seed = setup.spec.recipe.seed} {}

void RunFolder::start() {
  store_task(folder_, setup_);
  identity_.spec = read_spec(folder_).hash;
  // With this, the run outlives the one that it starts from.
  if (setup_.start)
    write_checkpoint(folder_, {.current = *setup_.start, .kept = *setup_.start}, setup_.model.graph(), identity_);
  mark_running();
  const Path project = folder_.parent_path().parent_path();
  if (is_project(project)) update_json(project / "project.json", facts_of(setup_));
}

std::optional<TrainState> RunFolder::resume() {
  if (!has_spec(folder_)) store_task(folder_, setup_);
  identity_.spec = read_spec(folder_).hash;
  std::optional<TrainState> state = read_checkpoint(folder_, setup_.model.graph(), identity_.spec, &history_);
  if (state) version_1::rescore(setup_, *state);
  mark_running();
  return state;
}

void RunFolder::mark_running() {
  Json run{{"state", "running"}};
  if (!is_run(folder_)) run["name"] = "Run " + folder_.filename().string();
  run.update(store_settings(setup_.settings, folder_));
  run["chosen"] = store_settings(setup_.chosen, folder_).at("settings");
  const std::vector<std::string>& names = setup_.spec.outputs.front().names;
  run["classes"] = names.empty() ? Json() : Json(names);
  run.update(facts_of(setup_));
  run.update({{"headline", setup_.headline()}, {"scored_on", hex(setup_.spec.split.scored_on)}});
  update_json(folder_ / "run.json", run);
}

void RunFolder::save(const TrainState& state) {
  extend_history(folder_, state, identity_, history_);
  write_checkpoint(folder_, state, setup_.model.graph(), identity_, history_);
  record(state.curves, state.kept_epoch);
}

void RunFolder::record(const Outcome& outcome) {
  record(outcome.curves, outcome.kept_epoch);
  if (outcome.backend != backend_) record_device(outcome.backend);
}

void RunFolder::record_device(const Backend* backend) {
  backend_ = backend;
  update_json(folder_ / "run.json", {{"device", backend ? backend->facts().id : "cpu"},
                                     {"device_name", backend ? Json(backend->facts().name) : Json()}});
}

void RunFolder::record(const Curves& curves, int kept_epoch) {
  curve_files_.write(folder_, curves);
  const auto kept = std::ranges::find(curves.epochs, kept_epoch, &EpochPoint::epoch);
  // A score stands for weights, which a run that diverged in its first epoch has not stored.
  if (kept == curves.epochs.end() || checkpoint_files(folder_).empty()) return;
  Json run{{"kept_epoch", kept_epoch},
           {"scored_samples", setup_.spec.scored_samples()},
           {"out_of_fold", setup_.spec.recipe.folds > 0 && kept->validation.measured()}};
  run.update(stored_score(kept->score(), false));
  update_json(folder_ / "run.json", run);
}

void RunFolder::finish(Ending ending) {
  update_json(folder_ / "run.json", {{"state", ending == Ending::Finished  ? "finished"
                                               : ending == Ending::Stopped ? "stopped"
                                                                           : "diverged"}});
}

}  // namespace hone
