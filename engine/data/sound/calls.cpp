#include "engine/data/sound/calls.h"

namespace hone {

Calls::Calls(const Sounds& sounds, const Clip& clip, int64_t first, int64_t last)
    : sounds_(sounds),
      clip_(clip),
      first_(first),
      count_(sounds.hearing().front_end.framing.frames(last - first) / sounds.hearing().call_frames) {}

std::span<const float> Calls::next() {
  constexpr int64_t kAtOnce = 128;
  const Hearing& hearing = sounds_.hearing();
  const int64_t size = int64_t{hearing.call_frames} * hearing.front_end.width;
  if (taken_ % kAtOnce == 0) {
    const int64_t frames = std::min(kAtOnce, count_ - taken_) * hearing.call_frames;
    std::vector<float> samples(hearing.front_end.framing.samples(frames));
    clip_.read(first_ + taken_ * hearing.step(), samples);
    features_.resize(kAtOnce * size);
    sounds_.front_end().apply(samples, frames, noise_, features_.data());
  }
  return std::span(features_).subspan(taken_++ % kAtOnce * size, size);
}

}  // namespace hone
