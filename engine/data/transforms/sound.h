#pragma once

#include "engine/data/sound/sounds.h"
#include "engine/model/random.h"

namespace hone {

/// The changes to a window's sound, before its front end.
struct SoundChanges {
  explicit SoundChanges(const std::vector<std::string>& names);

  /// Fills in the samples that Sounds::hear() takes. With `anywhere`, a word may lie at any place of a stream.
  void render(const Sounds& sounds, const ClipWindow& window, bool anywhere, Random random,
              std::vector<float>& samples) const;

  bool shift, speed, gain, noise;
};

}  // namespace hone
