#include "engine/runs/history_file.h"

#include <QtEndian>

#include "engine/format/file.h"
#include "engine/model/error.h"

namespace hone {
namespace {

constexpr std::string_view kHistoryFile = "history.bin";

template <class T>
void append_from(std::vector<T>& list, const std::vector<T>& more, size_t first = 0) {
  list.insert(list.end(), more.begin() + static_cast<ptrdiff_t>(std::min(first, more.size())), more.end());
}

void append_curves(TrainState& state, const TrainState& more, const History& skipped = {}) {
  append_from(state.curves.steps, more.curves.steps, skipped.steps);
  append_from(state.curves.epochs, more.curves.epochs, skipped.epochs);
  append_from(state.out_of_fold, more.out_of_fold, skipped.out_of_fold);
}

History history_of(const TrainState& state, uint64_t bytes) {
  return {bytes, state.curves.steps.size(), state.curves.epochs.size(), state.out_of_fold.size()};
}

}  // namespace

void extend_history(const Path& run, const TrainState& state, const RunIdentity& identity, History& history) {
  constexpr size_t kLeastRecordBytes = 4096;
  TrainState added;
  append_curves(added, state, history);
  const Bytes record = encode_checkpoint(added, Graph(), {graph_hash(Graph()), identity.spec});
  if (record.size() < kLeastRecordBytes) return;
  std::vector<uint8_t> bytes(sizeof(uint64_t));
  qToLittleEndian<quint64>(record.size(), bytes.data());
  bytes.insert(bytes.end(), record.span().begin(), record.span().end());
  write_file_from(run / kHistoryFile, history.bytes, Bytes(bytes));
  history = history_of(state, history.bytes + bytes.size());
}

History restore_history(const Path& run, Checkpoint& checkpoint) {
  if (checkpoint.history_bytes == 0) return {};
  const Bytes file = read_file(run / kHistoryFile);
  TrainState earlier;
  for (uint64_t at = 0; at < checkpoint.history_bytes;) {
    require(file.size() - at >= sizeof(uint64_t), "{} beside it is cut short", kHistoryFile);
    const auto size = qFromLittleEndian<quint64>(file.data() + at);
    at += sizeof(uint64_t);
    require(size <= file.size() - at, "{} beside it is cut short", kHistoryFile);
    const Checkpoint record = decode_checkpoint(file.slice(at, size), Graph());
    require(record.spec_hash == checkpoint.spec_hash, "{} beside it belongs to another run", kHistoryFile);
    append_curves(earlier, record.state);
    at += size;
  }
  const History history = history_of(earlier, checkpoint.history_bytes);
  append_curves(earlier, checkpoint.state);
  checkpoint.state.curves.steps = std::move(earlier.curves.steps);
  checkpoint.state.curves.epochs = std::move(earlier.curves.epochs);
  earlier.out_of_fold.resize(std::min(earlier.out_of_fold.size(), checkpoint.fold_epochs));
  checkpoint.state.out_of_fold = std::move(earlier.out_of_fold);
  return history;
}

}  // namespace hone
