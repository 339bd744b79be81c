#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "engine/model/bytes.h"
#include "engine/model/path.h"

namespace hone {

/// By its extension: WAV, FLAC, Ogg, Opus, MP3 or AIFF.
bool is_sound(const Path& path);

/// A file of this length or more is not kept in memory when it is opened.
inline constexpr int kLongRecordingSeconds = 60;

/// Sound in one channel and at one rate, with a full scale of 1. It may be read from several threads at once.
class Recording {
 public:
  /// The bytes that decoded sound may still take. The recordings of a dataset share it.
  using Room = std::shared_ptr<std::atomic<int64_t>>;

  /// Decodes the file once, a block at a time, and keeps a short one if there is room. Throws a reason if it is
  /// damaged.
  Recording(Path path, int rate, Room room);
  explicit Recording(std::vector<float> samples);

  const Path& path() const { return path_; }
  int64_t length() const { return length_; }
  int file_rate() const { return file_rate_; }
  uint64_t hash() const { return hash_; }

  /// These samples must exist. With `keep`, what has to be decoded stays in memory while there is room.
  void read(int64_t first, std::span<float> samples, bool keep) const;

 private:
  using Block = std::shared_ptr<const std::vector<float>>;

  Block decode(int64_t index) const;
  Block fetch(int64_t index, bool keep) const;
  bool take_room(const Block& block) const;

  Path path_;
  int rate_ = 0;
  int file_rate_ = 0;
  int64_t length_ = 0;
  int64_t block_length_;
  uint64_t hash_ = 0;
  uint64_t serial_;  ///< Tells a thread's open file from that of an earlier recording at the same address.
  Room room_;
  mutable std::mutex mutex_;
  mutable std::vector<Block> blocks_;
};

/// Converts through a low-pass filter.
std::vector<float> resample(std::span<const float> samples, int from, int to);

/// A WAV file of 16 bits.
Bytes encode_wav(std::span<const float> samples, int rate);

}  // namespace hone
