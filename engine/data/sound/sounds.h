// Clips as a model hears them. A clip is one sample, and the model's input holds one window of it.
#pragma once

#include "engine/data/dataset.h"
#include "engine/data/sound/front_end.h"
#include "engine/data/sound/recording.h"

namespace hone {

/// A recording, or a labelled stretch of one. Places count samples.
struct Clip {
  std::shared_ptr<const Recording> recording;
  int64_t start = 0;
  int64_t length = 0;
  float level = 0;         ///< The root of its mean square.
  int64_t loud_from = 0;   ///< About where its first loud moment starts,
  int64_t loud_until = 0;  ///< and where its last one ends.
  uint64_t hash = 0;

  /// Reads the stretch once, to measure it.
  static Clip of(std::shared_ptr<const Recording> recording, int64_t start, int64_t length);
  static Clip of(std::vector<float> samples);

  /// Zeros lie before and after it. `often` says that the same samples are likely to be read again.
  void read(int64_t first, std::span<float> samples, bool often = false) const;
};

/// How sound becomes one input of a model.
struct Hearing {
  FrontEndSpec front_end;
  Shape shape;          ///< Of one input.
  int frames = 0;       ///< In it.
  int call_frames = 0;  ///< What a streaming model takes in one call. 0 for any other.
  ClipPlace place = ClipPlace::Centre;

  bool streams() const { return call_frames > 0; }
  /// The samples of a window. A front end that leaves a few unused still counts them, as in 49 frames of a second.
  int64_t window() const;
  /// The samples before a window that a streaming front end has heard too, so that it knows the noise.
  int64_t lead_in() const;
  /// The samples between two windows of a long clip, or between two calls.
  int64_t step() const;
  int64_t samples_in(double seconds) const { return std::llround(seconds * front_end.rate); }
  double seconds_in(int64_t samples) const { return static_cast<double>(samples) / front_end.rate; }
  /// Whether such a front end serves keyword spotters, and not models of any sound.
  bool hears_words() const {
    return front_end.kind == FrontEndKind::Mfcc || front_end.kind == FrontEndKind::Micro || streams();
  }
  /// Whether a clip is one word, with one window, though it may have to be cut for that.
  bool takes_as_word(const Clip& clip) const;
};

struct ClipWindow {
  int clip = 0;
  int64_t start = 0;  ///< In the clip. Below 0 where zeros come first.
};

class Sounds {
 public:
  Sounds(const Hearing& hearing, std::vector<Clip> clips, std::vector<Clip> backgrounds);

  const Hearing& hearing() const { return hearing_; }
  const FrontEnd& front_end() const { return front_end_; }
  const std::vector<Clip>& clips() const { return clips_; }
  /// The user's noises, to mix in. Usually there are none.
  const std::vector<Clip>& backgrounds() const { return backgrounds_; }

  /// Those of one clip after those of the other.
  const std::vector<ClipWindow>& windows() const { return windows_; }
  int first_window(int clip) const { return firsts_[clip]; }
  int window_count(int clip) const { return firsts_[clip + 1] - firsts_[clip]; }

  /// The samples that hear() takes, for a window.
  void read(const ClipWindow& window, std::vector<float>& samples) const;
  /// From a lead-in and a window to the model's input.
  void hear(std::span<const float> samples, std::span<float> input) const;

 private:
  Hearing hearing_;
  FrontEnd front_end_;
  std::vector<Clip> clips_;
  std::vector<Clip> backgrounds_;
  std::vector<ClipWindow> windows_;
  std::vector<int> firsts_{0};
};

/// Makes the clips the dataset's samples. The input of each is its first window.
void set_clips(Dataset& dataset, std::shared_ptr<const Sounds> sounds);

/// A dataset whose samples are the windows of those clips, without annotations.
Dataset windows_of(const Dataset& clips);

}  // namespace hone
