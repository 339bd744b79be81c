// Transforms of sound. They start again from a window's samples, and end with its front end and masks.
#include "engine/data/transforms/sound.h"

#include <Eigen/Core>

#include "engine/data/sound/made_up.h"
#include "engine/data/transforms/transform.h"

namespace hone {
namespace {

float from_decibels(float decibels) { return std::pow(10.0F, decibels / 20); }

class SoundTransform : public Transform {
 public:
  SoundTransform(const std::vector<std::string>& chosen, const Dataset& dataset)
      : sounds_(dataset.sounds),
        windows_(dataset.form.windows),
        changes_(chosen),
        masks_(std::ranges::count(chosen, "mask") > 0),
        size_(elements(dataset.inputs->shape())),
        echoes_(std::min(dataset.size(), kMostEchoValues / size_)) {}

  void apply(const Sample& sample, Random& random) const override {
    const Random stream = sample.lasting.value_or(random.fork(0));
    if (sample.lasting && sample.index < std::ssize(echoes_)) {
      Echo& echo = echoes_[sample.index];
      const std::lock_guard lock(echo.mutex);
      if (const uint64_t key = Random(stream).next(); key != echo.key || echo.input.empty()) {
        echo.input.resize(size_);
        hear(sample, stream, echo.input);
        echo.key = key;
      }
      std::ranges::copy(echo.input, sample.input.begin());
    } else {
      hear(sample, stream, sample.input);
    }
    if (masks_) mask(sample.input, random);
  }

 private:
  static constexpr size_t kMostEchoValues = size_t{1} << 25;

  /// The last input that was made from a stream which lasts for several epochs.
  struct Echo {
    std::mutex mutex;
    uint64_t key = 0;
    std::vector<float> input;
  };

  void hear(const Sample& sample, const Random& stream, std::span<float> input) const {
    thread_local std::vector<float> samples;
    const int window = windows_ ? sample.index : sounds_->first_window(sample.index);
    changes_.render(*sounds_, sounds_->windows()[window], sample.anywhere, stream, samples);
    sounds_->hear(samples, input);
  }

  /// Hides two runs of frames and, where features are bands, two runs of those.
  void mask(std::span<float> input, Random& random) const {
    const Hearing& hearing = sounds_->hearing();
    const FrontEndSpec& spec = hearing.front_end;
    using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
    Eigen::Map<Eigen::ArrayXXf, 0, Strides> frames(
        input.data(), spec.width, hearing.frames,
        spec.features_first ? Strides(1, hearing.frames) : Strides(spec.width, 1));
    const bool logarithms = spec.kind == FrontEndKind::Mfcc || spec.kind == FrontEndKind::LogMel;
    const auto longest =
        static_cast<int>(std::min<int64_t>(hearing.frames / 4, hearing.samples_in(0.08) / spec.framing.hop));
    for (int turn = 0; turn < 2; ++turn) {
      const int length = random.integer(0, longest);
      auto run = frames.middleCols(random.integer(0, hearing.frames - length), length);
      if (!logarithms) run = 0;
      for (int row = 0; logarithms && length > 0 && row < spec.width; ++row) run.row(row) = run.row(row).mean();
      if (spec.kind == FrontEndKind::Mfcc || spec.kind == FrontEndKind::Waveform) continue;
      const int bands = random.integer(0, spec.width / 8);
      auto rows = frames.middleRows(random.integer(0, spec.width - bands), bands);
      rows = logarithms && bands > 0 ? rows.mean() : 0;
    }
  }

  std::shared_ptr<const Sounds> sounds_;
  bool windows_;
  SoundChanges changes_;
  bool masks_;
  size_t size_;
  mutable std::vector<Echo> echoes_;
};

}  // namespace

SoundChanges::SoundChanges(const std::vector<std::string>& names)
    : shift(std::ranges::count(names, "shift") > 0),
      speed(std::ranges::count(names, "speed") > 0),
      gain(std::ranges::count(names, "gain") > 0),
      noise(std::ranges::count(names, "noise") > 0) {}

void SoundChanges::render(const Sounds& sounds, const ClipWindow& window, bool anywhere, Random random,
                          std::vector<float>& samples) const {
  const Hearing& hearing = sounds.hearing();
  const Clip& clip = sounds.clips()[window.clip];
  samples.resize(hearing.lead_in() + hearing.window());
  const auto length = static_cast<double>(hearing.window());
  const auto second = static_cast<double>(hearing.front_end.rate);
  // A word keeps its end where it was at any speed, for a streaming model, and else its middle.
  const double pivot = hearing.streams() ? length - 0.2 * second : length / 2;
  double moved = 0;
  if (shift) {
    const bool word = sounds.window_count(window.clip) == 1;
    moved = !word                           ? random.uniform(-0.25F, 0.25F) * length
            : anywhere && hearing.streams() ? random.uniform(-0.45F, 1) * random.uniform() * length
                                            : random.uniform(-0.1F, 0.1F) * std::min(second, length);
  }
  const float pace = speed ? std::exp(random.uniform(-0.15F, 0.15F)) : 1;
  const double before = pivot + static_cast<double>(hearing.lead_in());
  read_at_speed(clip, static_cast<double>(window.start) + pivot + moved - before * pace, pace, samples);
  if (noise && random.integer(0, 9) < 6)
    add_background(sounds, clip.level * from_decibels(-random.uniform(10, 45)), random, samples);
  const float factor = gain && !hearing.front_end.peak_normalized ? from_decibels(random.uniform(-25, 6)) : 1;
  Eigen::Map<Eigen::ArrayXf> all(samples.data(), std::ssize(samples));
  all = (all * factor).max(-1).min(1);
}

TransformKind sound_transform() {
  return {.names = {"shift", "speed", "gain", "noise", "mask"},
          .make = [](const std::vector<std::string>& chosen, const Dataset& dataset)
              -> std::shared_ptr<const Transform> { return std::make_shared<SoundTransform>(chosen, dataset); },
          .hears = true};
}

}  // namespace hone
