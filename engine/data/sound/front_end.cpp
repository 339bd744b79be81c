#include "engine/data/sound/front_end.h"

#include <Eigen/Core>

#include "engine/settings/keys.h"

namespace hone {

std::span<const Setting* const> front_end_settings() {
  static constexpr const Setting* kSettings[]{&keys::front_end,      &keys::sample_rate, &keys::frame_ms,
                                              &keys::hop_ms,         &keys::bands,       &keys::band_range,
                                              &keys::coefficients,   &keys::log_offset,  &keys::spectrum,
                                              &keys::peak_normalize, &keys::layout,      &keys::clip_place};
  return kSettings;
}

std::string describe_front_end(const FrontEndSpec& spec) {
  using enum FrontEndKind;
  const std::string sound =
      fmt::format("{} Hz sound{}", spec.rate, spec.peak_normalized ? ", divided by its largest sample" : "");
  if (spec.kind == Waveform) return fmt::format("the waveform of {}, with a full scale of {:g}", sound, spec.unit);
  const std::string name = spec.kind == Mfcc     ? fmt::format("{} MFCC", spec.width)
                           : spec.kind == LogMel ? "the log-mel spectrum"
                                                 : "TFLite Micro's integer features";
  return fmt::format("{} of {}: frames of {:g} ms every {:g} ms, and {} bands of {} from {:g} to {:g} Hz{}", name,
                     sound, 1000.0 * spec.framing.length / spec.rate, 1000.0 * spec.framing.hop / spec.rate,
                     spec.bands, spec.squared || spec.kind == Micro ? "power" : "magnitude", spec.low, spec.high,
                     spec.kind == Micro ? "" : fmt::format(", as ln(band + {:g})", spec.log_offset));
}

FrontEnd::FrontEnd(const FrontEndSpec& spec) : spec_(spec) {
  if (spec.kind == FrontEndKind::Micro) {
    micro_.emplace(spec.framing, spec.bands, spec.rate, spec.low, spec.high);
  } else if (spec.kind != FrontEndKind::Waveform) {
    Spectra& spectra = spectra_.emplace(spec.framing);
    spectra.squared = spec.squared;
    spectra.bands = mel_bands(spec.bands, spec.framing.bins(), spec.rate, spec.low, spec.high);
    spectra.log_offset = spec.log_offset;
    if (spec.kind == FrontEndKind::Mfcc) spectra.rows = cepstrum_rows(spec.width, spec.bands);
  }
}

void FrontEnd::apply(std::span<const float> samples, int64_t frames, std::vector<uint32_t>& noise,
                     float* features) const {
  const Eigen::Map<const Eigen::ArrayXf> given(samples.data(), std::ssize(samples));
  if (const float peak = spec_.peak_normalized ? given.maxCoeff() : 0; peak > 0) {
    thread_local std::vector<float> scaled;
    scaled.resize(samples.size());
    // A peak near 0 beside a deep trough would overflow the spectrum.
    Eigen::Map<Eigen::ArrayXf>(scaled.data(), given.size()) = given * (1 / std::max(peak, 1e-9F));
    samples = scaled;
  }
  if (spectra_) return (*spectra_)(samples.data(), frames, features);
  const std::span result(features, frames * spec_.width);
  if (micro_) {
    noise.resize(spec_.width);
    (*micro_)(samples.data(), frames, noise, features);
  } else {
    std::copy_n(samples.data(), frames, features);
  }
  if (spec_.in_bytes) {
    for (float& value : result)
      value = static_cast<float>(std::min((256 * static_cast<int>(value) + 333) / 666, 255));
  }
  for (float& value : result) value *= spec_.unit;
}

}  // namespace hone
