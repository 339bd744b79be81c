#include "engine/data/sound/made_up.h"

#include <Eigen/Core>

namespace hone {
namespace {

/// White noise, and then ever duller ones. Each has a mean square of 1.
const std::vector<Eigen::ArrayXf>& coloured_noises() {
  static const std::vector<Eigen::ArrayXf> noises = [] {
    std::vector<Eigen::ArrayXf> all;
    Random random(0);
    for (const float memory : {0.0F, 0.5F, 0.85F, 0.95F, 0.99F}) {
      Eigen::ArrayXf& noise = all.emplace_back(1 << 16);
      for (float last = 0; float& sample : noise)
        sample = last = memory * last + random.uniform(-1, 1) + random.uniform(-1, 1);
      noise /= std::sqrt(noise.square().mean());
    }
    return all;
  }();
  return noises;
}

}  // namespace

void add_background(const Sounds& sounds, float level, Random& random, std::span<float> samples) {
  const std::vector<Clip>& own = sounds.backgrounds();
  const Clip* clip = own.empty() ? nullptr : &own[random.next() % own.size()];
  const Eigen::ArrayXf& noise = coloured_noises()[random.next() % coloured_noises().size()];
  const int64_t length = clip ? clip->length : noise.size();
  thread_local std::vector<float> piece;
  // A noise that is too short begins again.
  for (auto first = static_cast<int64_t>(random.next() % length); !samples.empty(); first = 0) {
    const int64_t count = std::min(std::ssize(samples), length - first);
    piece.resize(std::max<size_t>(piece.size(), samples.size()));
    if (clip) clip->read(first, std::span(piece).first(count), true);
    Eigen::Map<Eigen::ArrayXf>(samples.data(), count) +=
        Eigen::Map<const Eigen::ArrayXf>(clip ? piece.data() : noise.data() + first, count) *
        (clip ? level / std::max(clip->level, 1e-6F) : level);
    samples = samples.subspan(count);
  }
}

void read_at_speed(const Clip& clip, double first, float speed, std::span<float> samples) {
  if (speed == 1) return clip.read(std::llround(first), samples, true);
  const auto place_of = [&](int64_t sample) {
    return static_cast<int64_t>(
        std::clamp<double>((static_cast<double>(sample) - first) / speed, 0, std::ssize(samples)));
  };
  // Most of a word's window is zeros.
  std::ranges::fill(samples, 0.0F);
  const int64_t begin = place_of(0);
  const int64_t end = place_of(clip.length);
  thread_local std::vector<float> source;
  source.resize(std::max(source.size(), 2 * samples.size() + 2));
  constexpr int kFractionBits = 16;
  const int64_t step = std::llround(std::min(speed, 2.0F) * (1 << kFractionBits));
  clip.read(std::llround(first + static_cast<double>(begin) * speed),
            std::span(source).first(((end - begin) * step >> kFractionBits) + 2), true);
  for (int64_t index = begin, place = 0; index < end; ++index, place += step) {
    const float* pair = &source[place >> kFractionBits];
    samples[index] = pair[0] + (pair[1] - pair[0]) * (static_cast<float>(place & 0xffff) / 0x10000);
  }
}

std::vector<float> made_up_silence(const Sounds& sounds, Random& random) {
  std::vector<float> samples(sounds.hearing().window());
  if (random.integer(0, 2) > 0) add_background(sounds, std::pow(10.0F, random.uniform(-4, -1.7F)), random, samples);
  return samples;
}

std::vector<float> made_up_babble(const Sounds& sounds, std::span<const int> clips, Random& random) {
  const Hearing& hearing = sounds.hearing();
  std::vector<float> babble;
  const int64_t overlap = hearing.samples_in(0.02);
  for (int pieces = random.integer(2, 5); pieces > 0; --pieces) {
    const Clip& clip = sounds.clips()[clips[random.next() % clips.size()]];
    std::vector<float> piece(hearing.samples_in(random.uniform(0.08F, 0.22F)));
    const auto loud = static_cast<double>(clip.loud_until);
    const double reach = sounds.window_count(&clip - sounds.clips().data()) > 1
                             ? loud
                             : std::min<double>(loud, hearing.samples_in(0.6));
    read_at_speed(clip, loud - random.uniform(0.2F, 1) * reach, std::exp(random.uniform(-0.35F, 0.35F)), piece);
    if (random.integer(0, 1) == 1) std::ranges::reverse(piece);
    const size_t first = babble.empty() ? 0 : babble.size() - overlap;
    babble.resize(first + piece.size());
    const float gain = 0.05F / std::max(clip.level, 1e-4F) * std::exp(random.uniform(-0.7F, 0.7F));
    for (int64_t at = 0; at < std::ssize(piece); ++at) {
      const float fade =
          std::min(1.0F, static_cast<float>(std::min(at, std::ssize(piece) - at)) / static_cast<float>(overlap));
      babble[first + at] = std::clamp(babble[first + at] + gain * fade * piece[at], -1.0F, 1.0F);
    }
  }
  return babble;
}

}  // namespace hone
