#include "engine/project/run_folder.h"

#include <algorithm>
#include <array>

#include "engine/data/open.h"
#include "engine/data/text.h"
#include "engine/project/curve_files.h"
#include "engine/project/stored_json.h"

namespace hone {
namespace {

/// Oldest first.
std::vector<Path> checkpoints(const Path& run) {
  std::vector<Path> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(run, ignored)) {
    if (entry.path().extension() == ".checkpoint") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

/// The lists of a run's "standardization", by key.
auto standardization_of(auto& task) {
  return std::array{std::pair("scale", &task.train.normalization.scale),
                    std::pair("offset", &task.train.normalization.offset),
                    std::pair("target_scale", &task.target_scaling.scale),
                    std::pair("target_offset", &task.target_scaling.offset)};
}

Json standardization_json(const Task& task) {
  Json lists;
  for (const auto& [key, values] : standardization_of(task)) {
    if (task.scaled_features && !values->empty()) lists[key] = *values;
  }
  return lists;
}

/// Null for data that is no table.
Json columns_json(const Task& task) {
  Json names;
  for (const std::string& name : task.train.dataset->feature_names) names.push_back(folded(name));
  return names;
}

/// The names or numbers of the samples that were split off for validation.
Json set_aside_json(const Task& task) {
  Json samples = Json::array();
  const Dataset& dataset = *task.train.dataset;
  for (const int sample : task.validation_data ? std::vector<int>() : task.validation.indices)
    samples.push_back(dataset.names.empty() ? Json(sample) : Json(dataset.name(sample)));
  return samples;
}

std::string hex(uint64_t hash) { return fmt::format("{:016x}", hash); }

uint64_t data_hash(const Task& task) {
  return fingerprint(*task.train.dataset) ^ (task.validation_data ? 3 * fingerprint(*task.validation_data) : 0);
}

bool same_data(const Path& run, uint64_t hash) {
  return read_stored(run / "run.json", [&](const Json& stored) { return stored.at("data_hash") == hex(hash); });
}

/// Names that are not UTF-8 are stored with replacement characters.
std::string as_stored(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

std::optional<Checkpoint> read_checkpoint(const Path& run, const Graph& graph) {
  const std::vector<Path> files = checkpoints(run);
  if (files.empty()) return std::nullopt;
  try {
    return decode_checkpoint(read_file(files.back()), graph);
  } catch (const Error& error) {
    // A run that is still training removes its older checkpoints.
    if (checkpoints(run) != files) return read_checkpoint(run, graph);
    const std::string refusal =
        fmt::format("cannot use the checkpoint {}: {}. ", files.back().string(), error.what());
    std::string offer;
    try {
      const Path& previous = files[files.size() - std::min<size_t>(2, files.size())];
      offer = fmt::format("The one before it, {}, from epoch {}, is sound: add --previous to carry on from there",
                          previous.filename().string(), decode_checkpoint(read_file(previous), graph).state.epoch);
    } catch (const Error&) {
      throw BadCheckpoint(refusal + "Use the model and classes that the run had, or start a new run", false);
    }
    throw BadCheckpoint(refusal + offer, true);
  }
}

void discard_checkpoint(const Path& run) {
  const FolderLock lock(run, FolderLock::Purpose::Training);
  const std::vector<Path> files = checkpoints(run);
  require(files.size() > 1, "{} has no checkpoint before its last", run.string());
  rename(files.back(), Path(files.back()).replace_extension(".discarded"));
}

void check_meaning(const Path& run, const Task& task) {
  Json stored = read_stored(run / "run.json", std::identity());
  require(
      stored["classes"].is_null() || !task.named_classes || as_stored(stored["classes"]) == as_stored(task.classes),
      "the run in {} had other classes, {}. Restore the data's names, or train again", run.string(),
      as_stored(stored["classes"]));
  require(stored["features"].is_null() || columns_json(task).is_null() ||
              as_stored(stored["features"]) == as_stored(columns_json(task)),
          "the run in {} had other columns, {}. Give them with --features, or train again", run.string(),
          as_stored(stored["features"]));
  require(stored["standardization"] == standardization_json(task),
          "the run in {} did not standardise its data in this way. Use data of its kind, or train again",
          run.string());
}

void adopt_standardization(const Path& run, Task& task) {
  if (!is_run(run)) return;
  read_stored(run / "run.json", [&](Json stored) {
    for (const auto& [key, values] : standardization_of(task)) {
      const Json& list = stored["standardization"][key];
      if (list.is_array() && list.size() == values->size()) list.get_to(*values);
    }
  });
}

Graph load_weights(const Task& task, const Path& run) {
  require(is_run(run), "{} is not the folder of a run, such as runs/1 in a project", run.string());
  check_meaning(run, task);
  std::optional<Checkpoint> checkpoint = read_checkpoint(run, task.untrained);
  require(checkpoint.has_value(), "the run in {} ended before its first checkpoint, so it has no weights",
          run.string());
  return std::move(checkpoint->state.kept);
}

std::string describe_changed_data(const Path& run, const Task& task) {
  if (same_data(run, data_hash(task))) return {};
  return "The data has changed since this run. It is split anew, so samples that the run trained on may now "
         "validate it, and its scores may be too high.";
}

std::string describe_changed_split(const Path& run, const Task& task) {
  const Json set_aside = set_aside_json(task);
  if (set_aside.empty()) return {};
  const Json before = read_stored(run / "run.json", [](Json stored) { return stored["split"]["validation"]; });
  const bool same = same_data(run, data_hash(task));
  if (same && as_stored(before) == as_stored(set_aside)) return {};
  return fmt::format(
      "The {} not that of the run in {}. Samples that it trained on may now validate this one, whose scores would "
      "then be too high. Give samples that neither has seen with --val.",
      same ? "split is" : "data is split anew, as it is", run.string());
}

void save_outcome(const Path& project, const Task& task, const Outcome& outcome) {
  save_project(project, task.settings);
  RunFolder folder(add_run(project), task);
  folder.start();
  folder.save({.stage = static_cast<int>(task.recipe.stages.size()),
               .step = std::ssize(outcome.curves.steps),
               .current = outcome.graph,
               .kept = outcome.graph,
               .kept_epoch = outcome.kept_epoch,
               .curves = outcome.curves});
  folder.finish(outcome);
}

RunFolder::RunFolder(Path folder, const Task& task)
    : folder_(std::move(folder)),
      lock_(folder_, FolderLock::Purpose::Training),
      task_(task),
      data_hash_(data_hash(task)),
      identity_(identify(task.training(), task.untrained, data_hash_)) {}

std::optional<TrainState> RunFolder::resume() const {
  std::optional<Checkpoint> checkpoint = read_checkpoint(folder_, task_.untrained);
  if (!checkpoint) return std::nullopt;
  require(
      same_data(folder_, data_hash_),
      "the data has changed since the run started. Restore it, or start a new run from this one's best weights, "
      "with --start-from {}",
      folder_.string());
  require(checkpoint->recipe_hash == identity_.recipe,
          "the run in {} had other data or settings. Use those in its run.json, or start a new run",
          folder_.string());
  return std::move(checkpoint->state);
}

void RunFolder::start() {
  const Json facts{{"model_hash", hex(content_hash(task_.original.source.span()))},
                   {"data_hash", hex(data_hash_)},
                   {"split", {{"train_samples", task_.train.size()}, {"validation", set_aside_json(task_)}}}};
  const Path file = folder_ / "run.json";
  Json run{{"state", "running"}};
  if (!exists(file)) run["name"] = "Run " + folder_.filename().string();
  run.update(store_settings(task_.settings, folder_));
  run["chosen"] = store_settings(task_.chosen, folder_).at("settings");
  run["classes"] = task_.named_classes ? Json(task_.classes) : Json();
  run["features"] = columns_json(task_);
  run["standardization"] = standardization_json(task_);
  run.update(facts);
  update_json(file, run);

  const Path project = folder_.parent_path().parent_path();
  if (is_project(project)) update_json(project / "project.json", facts);
}

void RunFolder::save(const TrainState& state) {
  write_file(folder_ / fmt::format("step-{:09}.checkpoint", state.step),
             encode_checkpoint(state, task_.untrained, identity_));
  const std::vector<Path> files = checkpoints(folder_);
  std::error_code ignored;
  for (size_t index = 0; index + 2 < files.size(); ++index) remove(files[index], ignored);
  record(state.curves, state.kept_epoch, "running");
}

void RunFolder::finish(const Outcome& outcome) {
  // All of it again: a program may have died between the last checkpoint and its record.
  record(outcome.curves, outcome.kept_epoch,
         outcome.ending == Ending::Finished  ? "finished"
         : outcome.ending == Ending::Stopped ? "stopped"
                                             : "diverged");
}

void RunFolder::record(const Curves& curves, int kept_epoch, const char* state) {
  write_curves(folder_, curves);
  Json run{{"state", state}};
  const auto kept = std::ranges::find(curves.epochs, kept_epoch, &EpochPoint::epoch);
  // A score stands for weights, which a run that diverged in its first epoch has not stored.
  if (kept != curves.epochs.end() && !checkpoints(folder_).empty()) {
    const Score score = std::isnan(kept->validation.loss) ? kept->train : kept->validation;
    run.update({{"kept_epoch", kept_epoch}, {"loss", score.loss}, {"accuracy", score.accuracy}});
  }
  update_json(folder_ / "run.json", run);
}

}  // namespace hone
