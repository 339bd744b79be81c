#include "ui/sound/spectrogram.h"

#include "engine/data/transforms/sound.h"
#include "ui/style/theme.h"

namespace hone::ui {

std::vector<float> sound_of(const Examples& clips, int index, const std::optional<Random>& random) {
  constexpr double kLongestSeconds = 30;
  const Sounds& sounds = *clips.dataset->sounds;
  const Clip& clip = sounds.clips()[index];
  std::vector<float> samples;
  if (!random && sounds.window_count(index) > 1) {
    samples.resize(std::min(clip.length, sounds.hearing().samples_in(kLongestSeconds)));
    clip.read(0, samples);
    return samples;
  }
  // The stream is the one that the sound transform draws from.
  SoundChanges(random ? clips.augmentation.names() : std::vector<std::string>())
      .render(sounds, sounds.windows()[sounds.first_window(index)], false, random.value_or(Random(0)).fork(0),
              samples);
  return {samples.begin() + sounds.hearing().lead_in(), samples.end()};
}

QImage spectrogram(std::span<const float> samples, int rate) {
  constexpr int kColumns = 144;
  constexpr int kBands = 72;
  constexpr float kShownRange = 7;  // In natural logarithms: about 60 dB.
  const int frame = std::max(16, rate / 32);
  std::vector<float> padded(samples.begin(), samples.end());
  padded.resize(std::max<size_t>(padded.size(), frame + kColumns));
  Spectra spectra({frame, static_cast<int>((padded.size() - frame) / (kColumns - 1))});
  spectra.bands = mel_bands(kBands, spectra.framing.bins(), rate, 0, rate / 2.0);
  spectra.log_offset = 1e-5F;
  std::vector<float> levels(size_t{kColumns} * kBands);
  spectra(padded.data(), kColumns, levels.data());
  const float top = std::max(std::ranges::max(levels), -2.0F);
  QImage image(kColumns, kBands, QImage::Format_RGB32);
  for (int at = 0; at < std::ssize(levels); ++at)
    image.setPixelColor(at / kBands, kBands - 1 - at % kBands,
                        ramp(std::max(0.0F, 1 + (levels[at] - top) / kShownRange)));
  return image.scaled(kColumns, kColumns, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
}

}  // namespace hone::ui
