#pragma once

#include "engine/data/sound/sounds.h"

namespace hone {

/// The input of one call after another, as a streaming model gets it from sound that goes on.
class Calls {
 public:
  /// The front end starts afresh at sample `first` of the clip, and stops at `last`. Either may lie outside it.
  Calls(const Sounds& sounds, const Clip& clip, int64_t first, int64_t last);

  int64_t count() const { return count_; }
  /// It stays valid until the next.
  std::span<const float> next();

 private:
  const Sounds& sounds_;
  const Clip& clip_;
  int64_t first_;
  int64_t count_;
  int64_t taken_ = 0;
  std::vector<uint32_t> noise_;
  std::vector<float> features_;
};

}  // namespace hone
