#include "engine/runs/checkpoint_files.h"

#include <QRegularExpression>
#include <algorithm>

#include "engine/runs/folder_lock.h"
#include "engine/runs/history_file.h"

namespace hone {

std::vector<Path> checkpoint_files(const Path& run) {
  static const QRegularExpression own_name(R"(\Astep-\d{9,}\.checkpoint\z)");
  std::vector<Path> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(run, ignored)) {
    if (own_name.match(QString::fromStdString(entry.path().filename())).hasMatch()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

void write_checkpoint(const Path& run, const TrainState& state, const Graph& untrained, const RunIdentity& identity,
                      const History& left_out) {
  write_file(run / fmt::format("step-{:09}.checkpoint", state.step),
             encode_checkpoint(state, untrained, identity, left_out));
  const std::vector<Path> files = checkpoint_files(run);
  std::error_code ignored;
  for (size_t index = 0; index + 2 < files.size(); ++index) remove(files[index], ignored);
}

std::optional<TrainState> read_checkpoint(const Path& run, const Graph& untrained, uint64_t spec_hash,
                                          History* history) {
  const std::vector<Path> files = checkpoint_files(run);
  if (files.empty()) return std::nullopt;
  const auto read = [&](const Path& file) {
    Checkpoint checkpoint = decode_checkpoint(read_file(file), untrained);
    require(checkpoint.spec_hash.value_or(spec_hash) == spec_hash,
            "it belongs to another run, or spec.json was changed");
    const History restored = restore_history(run, checkpoint);
    if (history) *history = restored;
    return std::move(checkpoint.state);
  };
  try {
    return read(files.back());
  } catch (const Error& error) {
    // A run that is still training removes its older checkpoints.
    if (checkpoint_files(run) != files) return read_checkpoint(run, untrained, spec_hash, history);
    const std::string refusal =
        fmt::format("cannot use the checkpoint {}: {}. ", files.back().string(), error.what());
    const Path& previous = files[files.size() - std::min<size_t>(2, files.size())];
    int epoch = 0;
    try {
      epoch = read(previous).epoch;
    } catch (const Error&) {
      throw BadCheckpoint(refusal + "Restore a copy of the run, or start a new one", false);
    }
    throw BadCheckpoint(fmt::format("{}The one before it, {}, from epoch {}, is sound", refusal,
                                    previous.filename().string(), epoch),
                        true);
  }
}

void discard_checkpoint(const Path& run) {
  const FolderLock lock(run, FolderLock::Purpose::Training);
  const std::vector<Path> files = checkpoint_files(run);
  require(files.size() > 1, "{} has no checkpoint before its last", run.string());
  rename(files.back(), Path(files.back()).replace_extension(".discarded"));
}

}  // namespace hone
