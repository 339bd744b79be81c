// What firmware computes from sound before it calls the model. docs/sound.md gives the arithmetic.
#pragma once

#include <optional>

#include "engine/kernels/spectra.h"
#include "engine/settings/settings.h"

namespace hone {

struct FrontEndSpec {
  FrontEndKind kind = FrontEndKind::Waveform;
  int rate = 16000;
  Framing framing{1, 1};  ///< A waveform's frames are its samples.
  int bands = 0;
  float low = 0;  ///< The bands' outer edges, in Hz.
  float high = 0;
  int width = 1;  ///< Values for each frame.
  float log_offset = 0;
  bool squared = false;
  bool peak_normalized = false;
  float unit = 1;         ///< The real value of full scale in a waveform, or of the integer front end's 1.
  bool in_bytes = false;  ///< Whether the integer front end's values become bytes first, which `unit` then is for.
  bool features_first = false;  ///< Whether the input is features x frames.
  bool gives_rate = false;      ///< Whether the rate follows the frames, as the model's second input.
};

/// The settings that say what a front end computes.
std::span<const Setting* const> front_end_settings();

/// As "MFCC of 16000 Hz sound: frames of 30 ms ...".
std::string describe_front_end(const FrontEndSpec& spec);

class FrontEnd {
 public:
  explicit FrontEnd(const FrontEndSpec& spec);

  const FrontEndSpec& spec() const { return spec_; }

  /// Writes the features of the first `frames` frames of the samples, frame by frame. `noise` is the integer front
  /// end's estimate, which goes on from call to call. Start with an empty one.
  void apply(std::span<const float> samples, int64_t frames, std::vector<uint32_t>& noise, float* features) const;

 private:
  FrontEndSpec spec_;
  std::optional<Spectra> spectra_;
  std::optional<MicroSpectra> micro_;
};

}  // namespace hone
