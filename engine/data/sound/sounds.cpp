#include "engine/data/sound/sounds.h"

#include <Eigen/Core>

#include "engine/data/limits.h"
#include "engine/format/file.h"
#include "engine/model/error.h"

namespace hone {
namespace {

class HeardSamples : public Samples {
 public:
  HeardSamples(std::shared_ptr<const Sounds> sounds, bool windows)
      : sounds_(std::move(sounds)), windows_(windows) {}

  size_t size() const override { return windows_ ? sounds_->windows().size() : sounds_->clips().size(); }
  Shape shape() const override { return sounds_->hearing().shape; }
  void read(size_t index, std::span<float> values) const override {
    thread_local std::vector<float> samples;
    sounds_->read(sounds_->windows()[windows_ ? index : sounds_->first_window(static_cast<int>(index))], samples);
    sounds_->hear(samples, values);
  }

 private:
  std::shared_ptr<const Sounds> sounds_;
  bool windows_;
};

/// Where a clip's only window starts. A streaming model is to answer a fifth of a second after the word.
int64_t word_start(const Hearing& hearing, const Clip& clip) {
  if (hearing.streams()) return clip.loud_until + hearing.samples_in(0.2) - hearing.window();
  return hearing.place == ClipPlace::Centre ? (clip.length - hearing.window()) / 2 : 0;
}

}  // namespace

Clip Clip::of(std::shared_ptr<const Recording> recording, int64_t start, int64_t length) {
  constexpr int64_t kPart = 1 << 12;
  constexpr float kLoud = 0.05F;
  Clip clip{std::move(recording), start, length};
  std::vector<uint64_t> hashes;
  double squares = 0;
  std::vector<float> peaks;
  float peak = 0;
  for (int64_t first = 0; first < length; first += kPart) {
    Eigen::ArrayXf part(std::min(kPart, length - first));
    clip.read(first, {part.data(), static_cast<size_t>(part.size())});
    hashes.push_back(hash_of({part.data(), static_cast<size_t>(part.size())}));
    squares += part.square().sum();
    peak = std::max(peak, peaks.emplace_back(part.abs().maxCoeff()));
    int64_t end = part.size();
    while (end > 0 && std::abs(part[end - 1]) < kLoud * peak) --end;
    if (end > 0) clip.loud_until = first + end;
  }
  clip.loud_from =
      kPart * (std::ranges::find_if(peaks, [&](float own) { return own >= kLoud * peak; }) - peaks.begin());
  clip.level = static_cast<float>(std::sqrt(squares / static_cast<double>(length)));
  clip.hash = content_hash(Bytes(std::move(hashes)).span());
  return clip;
}

Clip Clip::of(std::vector<float> samples) {
  const int64_t length = std::ssize(samples);
  return of(std::make_shared<const Recording>(std::move(samples)), 0, length);
}

void Clip::read(int64_t first, std::span<float> samples, bool often) const {
  const int64_t begin = std::clamp<int64_t>(-first, 0, std::ssize(samples));
  const int64_t end = std::clamp<int64_t>(length - first, begin, std::ssize(samples));
  std::fill_n(samples.data(), begin, 0.0F);
  recording->read(start + first + begin, samples.subspan(begin, end - begin), often);
  std::fill_n(samples.data() + end, samples.size() - end, 0.0F);
}

int64_t Hearing::window() const {
  const Framing& framing = front_end.framing;
  const int64_t tenth = front_end.rate / 10;
  const int64_t round = (framing.samples(frames) + framing.hop - 1) / tenth * tenth;
  return streams() ? framing.samples(frames) : std::max(round, framing.samples(frames));
}

int64_t Hearing::lead_in() const {
  const int64_t hop = front_end.framing.hop;
  return streams() && front_end.kind == FrontEndKind::Micro ? samples_in(0.6) / hop * hop : 0;
}

int64_t Hearing::step() const {
  if (streams()) return int64_t{call_frames} * front_end.framing.hop;
  // Half a window, in whole steps of 30 ms, is also YAMNet's own 0.48 s.
  const int64_t unit = samples_in(0.03);
  return std::max(unit, window() / 2 / unit * unit);
}

bool Hearing::takes_as_word(const Clip& clip) const {
  // A stream is scored on all its calls, so the quiet around a word need not train under its name.
  const int64_t length = streams() ? clip.loud_until - clip.loud_from : clip.length;
  return length <= (hears_words() ? window() * 3 / 2 : window());
}

Sounds::Sounds(const Hearing& hearing, std::vector<Clip> clips, std::vector<Clip> backgrounds)
    : hearing_(hearing),
      front_end_(hearing.front_end),
      clips_(std::move(clips)),
      backgrounds_(std::move(backgrounds)) {
  // A streaming model is scored on every call, and trains on far fewer windows.
  const int64_t step = hearing.streams() ? std::max(hearing.window() / 2, hearing.samples_in(0.5)) : hearing.step();
  for (int index = 0; index < std::ssize(clips_); ++index) {
    const Clip& clip = clips_[index];
    const bool word = hearing.takes_as_word(clip);
    if (word) windows_.push_back({index, word_start(hearing, clip)});
    for (int64_t start = 0; !word && start + hearing.window() - step < clip.length; start += step)
      windows_.push_back({index, start});
    require(windows_.size() <= kMaxSamples, "the sounds have more than the limit of {} windows", kMaxSamples);
    firsts_.push_back(static_cast<int>(windows_.size()));
  }
}

void Sounds::read(const ClipWindow& window, std::vector<float>& samples) const {
  samples.resize(hearing_.lead_in() + hearing_.window());
  clips_[window.clip].read(window.start - hearing_.lead_in(), samples, window_count(window.clip) == 1);
}

void Sounds::hear(std::span<const float> samples, std::span<float> input) const {
  const FrontEndSpec& spec = hearing_.front_end;
  const int64_t before = hearing_.lead_in() / spec.framing.hop;
  thread_local std::vector<uint32_t> noise;
  thread_local std::vector<float> features;
  noise.clear();
  if (spec.gives_rate) input.back() = static_cast<float>(spec.rate);
  if (before == 0 && !spec.features_first) return front_end_.apply(samples, hearing_.frames, noise, input.data());
  features.resize((before + hearing_.frames) * spec.width);
  front_end_.apply(samples, before + hearing_.frames, noise, features.data());
  const Eigen::Map<const Eigen::MatrixXf> frames(features.data() + before * spec.width, spec.width,
                                                 hearing_.frames);
  if (spec.features_first) {
    Eigen::Map<Eigen::MatrixXf>(input.data(), hearing_.frames, spec.width) = frames.transpose();
  } else {
    std::copy_n(frames.data(), frames.size(), input.data());
  }
}

void set_clips(Dataset& dataset, std::shared_ptr<const Sounds> sounds) {
  dataset.inputs = std::make_shared<HeardSamples>(sounds, false);
  dataset.form = {.features = sounds->hearing().front_end.width};
  dataset.sounds = std::move(sounds);
}

Dataset windows_of(const Dataset& clips) {
  Dataset windows{
      .inputs = std::make_shared<HeardSamples>(clips.sounds, true), .form = clips.form, .sounds = clips.sounds};
  windows.form.windows = true;
  for (const ClipWindow& window : clips.sounds->windows()) windows.names.push_back(clips.name(window.clip));
  return windows;
}

}  // namespace hone
