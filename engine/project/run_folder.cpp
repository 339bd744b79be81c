#include "engine/project/run_folder.h"

#include <QLockFile>
#include <algorithm>

#include "engine/data/open.h"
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

/// Null if another program holds it, or the folder cannot be written. The lock of a program that died is taken
/// over.
std::unique_ptr<QLockFile> try_lock(const Path& run, bool& held_by_other) {
  auto lock = std::make_unique<QLockFile>(QString::fromStdString((run / "lock").string()));
  lock->setStaleLockTime(0);
  const bool locked = lock->tryLock();
  held_by_other = lock->error() == QLockFile::LockFailedError;
  return locked ? std::move(lock) : nullptr;
}

Json standardization_json(const Task& task) {
  return task.scaled_features
             ? Json{{"scale", task.train.normalization.scale}, {"offset", task.train.normalization.offset}}
             : Json();
}

std::string hex(uint64_t hash) { return fmt::format("{:016x}", hash); }

}  // namespace

std::optional<Checkpoint> read_checkpoint(const Path& run, const Graph& graph) {
  const std::vector<Path> files = checkpoints(run);
  if (files.empty()) return std::nullopt;
  try {
    return decode_checkpoint(read_file(files.back()), graph);
  } catch (const Error& error) {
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
  const std::vector<Path> files = checkpoints(run);
  require(files.size() > 1, "{} has no checkpoint before its last", run.string());
  require(!in_use(run), "another program is training in {}", run.string());
  rename(files.back(), Path(files.back()).replace_extension(".discarded"));
}

void check_meaning(const Path& run, const Task& task) {
  Json stored = read_stored(run / "run.json", std::identity());
  // Names that are not UTF-8 were stored with replacement characters.
  const auto text = [](const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); };
  require(stored["classes"].is_null() || !task.named_classes || text(stored["classes"]) == text(task.classes),
          "the run in {} had other classes, {}. Restore the data's names, or train again", run.string(),
          text(stored["classes"]));
  require(stored["standardization"] == standardization_json(task),
          "the run in {} standardised its table on other rows. Restore the table, the split and the seed, or train "
          "again",
          run.string());
}

bool in_use(const Path& run) {
  bool held = false;
  if (exists(run / "lock")) try_lock(run, held);
  return held;
}

RunFolder::RunFolder(Path folder, const Task& task)
    : folder_(std::move(folder)),
      task_(task),
      data_hash_(fingerprint(*task.train.dataset) ^
                 (task.validation_data ? 3 * fingerprint(*task.validation_data) : 0)),
      identity_(identify(task.training(), data_hash_)) {
  bool held = false;
  lock_ = try_lock(folder_, held);
  require(!held, "another program is training in {}. Stop it, or start a new run", folder_.string());
  require(lock_ != nullptr, "cannot write in {}. Choose a folder that may be written and has room",
          folder_.string());
}

RunFolder::~RunFolder() = default;

std::optional<TrainState> RunFolder::resume() const {
  std::optional<Checkpoint> checkpoint = read_checkpoint(folder_, task_.model.graph());
  if (!checkpoint) return std::nullopt;
  require(checkpoint->recipe_hash == identity_.recipe,
          "the run in {} had other data or settings. Use those in its run.json, or start a new run",
          folder_.string());
  return std::move(checkpoint->state);
}

void RunFolder::start() {
  Json validation = Json::array();
  for (const int sample : task_.validation_data ? std::vector<int>() : task_.validation.indices) {
    validation.push_back(task_.train.dataset->names.empty() ? Json(sample)
                                                            : Json(task_.train.dataset->name(sample)));
  }
  const Json facts{{"model_hash", hex(content_hash(task_.original.source.span()))},
                   {"data_hash", hex(data_hash_)},
                   {"split", {{"train_samples", task_.train.size()}, {"validation", validation}}}};
  const Path file = folder_ / "run.json";
  Json run{{"name", "Run " + folder_.filename().string()}, {"state", "running"}};
  if (exists(file)) run = read_stored(file, std::identity());
  run.update(store_settings(task_.settings, folder_));
  run["chosen"] = store_settings(task_.chosen, folder_).at("settings");
  run["state"] = "running";
  run["classes"] = task_.named_classes ? Json(task_.classes) : Json();
  run["standardization"] = standardization_json(task_);
  run.update(facts);
  write_json(file, run);

  const Path project = folder_.parent_path().parent_path();
  if (!is_project(project)) return;
  Json stored = read_stored(project / "project.json", std::identity());
  stored.update(facts);
  write_json(project / "project.json", stored);
}

void RunFolder::save(const TrainState& state) {
  write_file(folder_ / fmt::format("step-{:09}.checkpoint", state.step),
             encode_checkpoint(state, task_.model.graph(), identity_));
  const std::vector<Path> files = checkpoints(folder_);
  for (size_t index = 0; index + 2 < files.size(); ++index) remove(files[index]);
  write_curves(folder_, state.curves);
  const auto kept = std::ranges::find(state.curves.epochs, state.kept_epoch, &EpochPoint::epoch);
  if (kept == state.curves.epochs.end()) return;
  Json run = read_stored(folder_ / "run.json", std::identity());
  const Score score = std::isnan(kept->validation.loss) ? kept->train : kept->validation;
  run.update({{"kept_epoch", state.kept_epoch}, {"loss", score.loss}, {"accuracy", score.accuracy}});
  write_json(folder_ / "run.json", run);
}

void RunFolder::finish(Ending ending, const Curves& curves) {
  write_curves(folder_, curves);
  Json run = read_stored(folder_ / "run.json", std::identity());
  run["state"] = ending == Ending::Finished ? "finished" : ending == Ending::Stopped ? "stopped" : "diverged";
  write_json(folder_ / "run.json", run);
}

}  // namespace hone
