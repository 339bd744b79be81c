#include "engine/data/readers/sounds/hearing.h"

#include "engine/data/readers/reading.h"
#include "engine/settings/keys.h"

namespace hone {
namespace {

/// The highest real value of an input that starts at 0, as the integer front end's bytes do. Else 0.
float range_from_zero(const ModelPort& port) {
  const Quantization& stored = port.quantization;
  const bool from_zero = size_of(port.type) == 1 && stored.scales.size() == 1 &&
                         stored.zero_points[0] == (port.type == DataType::Int8 ? -128 : 0);
  return from_zero ? 255 * stored.scales[0] : 0;
}

struct Guess {
  FrontEndKind kind;
  std::string_view reason;
};

Guess guess_front_end(const DataRequest& request) {
  using enum FrontEndKind;
  constexpr int kShortestWaveform = 4000;
  constexpr int kMostCoefficients = 24;
  const Shape shape = squeezed(request.input());
  const int64_t size = elements(shape);
  const float range = range_from_zero(request.inputs.front());
  if (request.sound.holds_spectrum) return {Waveform, "the model computes a spectrum itself"};
  if (range > 20 && range < 32) return {Micro, "the input holds 0 to about 26"};
  if (shape.size() == 1 && size >= kShortestWaveform) return {Waveform, "the input is one long row"};
  if (size == 1960 || (!request.sound.call.empty() && last_dimension(shape) == 40))
    return {Micro, "the input has the shape of TFLite Micro's speech models"};
  const int width = !request.sound.call.empty() ? last_dimension(shape)
                    : shape.size() < 2          ? 0
                                                : std::ranges::min(shape);
  if (width <= kMostCoefficients) return {Mfcc, "the input has few values for each frame"};
  return {LogMel, "the input has many values for each frame"};
}

class HearingChooser {
 public:
  HearingChooser(const DataRequest& request, Decisions& decisions)
      : request_(request),
        decisions_(decisions),
        port_(request.inputs.front()),
        shape_(squeezed(port_.shape)),
        // What the file records of one front end says nothing of another.
        recorded_(!decisions.given().has(keys::front_end) ||
                          decisions.given().agrees(request.sound.recorded, keys::front_end)
                      ? request.sound.recorded
                      : Settings()) {}

  Hearing choose() {
    require(shape_.size() <= 2, "the model's input {} is no waveform and no frames of features",
            to_string(port_.shape));
    spec_.kind = setting(keys::front_end, guess_front_end(request_).kind);
    spec_.rate = setting(keys::sample_rate, request_.sound.rate > 0 ? request_.sound.rate : spec_.rate);
    const bool streams = !request_.sound.call.empty();
    if (spec_.kind == FrontEndKind::Waveform) {
      choose_scale();
    } else {
      choose_width();
      choose_bands(streams);
    }
    if (spec_.kind != FrontEndKind::Micro && !streams)
      spec_.peak_normalized = setting(keys::peak_normalize, spec_.kind == FrontEndKind::Mfcc);
    spec_.gives_rate = request_.inputs.size() == 2 && request_.inputs[1].type == DataType::Int32 &&
                       elements(request_.inputs[1].shape) == 1;
    require(request_.inputs.size() == 1 || spec_.gives_rate,
            "sound serves only a model with one input, or with the rate as its second");
    const int64_t call = streams ? elements(request_.sound.call) : 0;
    require(call % spec_.width == 0, "a call's {} values are no whole frames of {}", call, spec_.width);
    return {.front_end = spec_,
            .shape = spec_.gives_rate ? Shape{static_cast<int>(elements(shape_)) + 1} : sample_shape(port_.shape),
            .frames = frames(),
            .call_frames = static_cast<int>(call / spec_.width),
            .place = setting(keys::clip_place, ClipPlace::Centre)};
  }

 private:
  template <class T>
  T setting(const Key<T>& key, const std::type_identity_t<T>& usual) {
    return decisions_.obey(key, recorded_[key].value_or(usual));
  }

  int frames() const { return static_cast<int>(elements(shape_) / spec_.width); }

  /// Samples are whole numbers where the input has no scale, or has room for them.
  void choose_scale() {
    require(shape_.size() <= 1, "a waveform is one row, but the model's input is {}. Choose another {}",
            to_string(port_.shape), keys::front_end);
    const std::vector<float>& scales = port_.quantization.scales;
    if (!is_float(port_.type) && (scales.empty() || scales[0] >= 0.5F)) spec_.unit = 32768;
  }

  void choose_width() {
    const bool cepstra = spec_.kind == FrontEndKind::Mfcc;
    const Key<int>& key = cepstra ? keys::coefficients : keys::bands;
    const int64_t size = elements(shape_);
    if (shape_.size() == 2 && request_.sound.call.empty()) {
      const std::optional<int> width = decisions_.given()[key];
      const auto usual = [](int count) { return count == 10 || count == 13 || count % 8 == 0; };
      const bool first = width ? shape_[0] == *width && shape_[1] != *width
                               : usual(shape_[0]) && !usual(shape_[1]) && (!cepstra || shape_[0] < shape_[1]);
      spec_.features_first = setting(keys::layout, first ? Channels::First : Channels::Last) == Channels::First;
    }
    const bool flat = shape_.size() < 2 && request_.sound.call.empty();
    const int held = spec_.features_first ? shape_.front() : last_dimension(shape_);
    spec_.width = setting(key, !flat ? held : !cepstra ? 40 : size % 13 == 0 ? 13 : 10);
    require(flat ? size % spec_.width == 0 : spec_.width == held,
            "frames of {} values do not fill the model's input {}. Give its own {} and {}", spec_.width,
            to_string(port_.shape), keys::front_end, key);
    spec_.bands = cepstra ? setting(keys::bands, std::max(40, spec_.width)) : spec_.width;
    require(spec_.width <= spec_.bands, "{} coefficients need at least as many {}", spec_.width, keys::bands);
  }

  void choose_bands(bool streams) {
    using enum FrontEndKind;
    // Keyword models hear a second, in about 50 frames or in about 100.
    const bool coarse = !streams && frames() < 70;
    const auto samples = [&](double milliseconds) {
      return static_cast<int>(std::lround(milliseconds * spec_.rate / 1000));
    };
    spec_.framing = {samples(setting(keys::frame_ms, spec_.kind == LogMel && !coarse ? 25 : 30)),
                     samples(setting(keys::hop_ms, coarse ? 20 : 10))};
    require(spec_.framing.length >= 4 && spec_.framing.length <= 1 << 15 && spec_.framing.hop >= 1,
            "{} must give from 4 to 32768 samples, and {} at least one", keys::frame_ms, keys::hop_ms);
    const float top = static_cast<float>(spec_.rate) / 2;
    const keys::Numbers range = decisions_.obey(keys::band_range)
                                    .value_or(recorded_[keys::band_range].value_or(
                                        spec_.kind == Mfcc ? keys::Numbers{20, std::min(4000.0F, top)}
                                                           : keys::Numbers{125, std::min(7500.0F, top * 15 / 16)}));
    spec_.low = range.front();
    spec_.high = range.back();
    decisions_.record(keys::band_range, fmt::format("{:g},{:g}", spec_.low, spec_.high));
    require(spec_.low < spec_.high && spec_.high <= top, "{} must rise, and end at or below half the {}",
            keys::band_range, keys::sample_rate);
    if (spec_.kind == Micro) return choose_micro_scale();
    spec_.log_offset = static_cast<float>(setting(keys::log_offset, spec_.kind == Mfcc ? 1e-6 : 1e-3));
    spec_.squared = setting(keys::spectrum, SpectrumKind::Magnitude) == SpectrumKind::Power;
  }

  /// Firmware gives an 8-bit input its bytes as they are. Other inputs get what such models are trained on.
  void choose_micro_scale() {
    const int length = spec_.framing.transform_length();
    require(length >= 128 && length <= 2048, "the integer front end needs a {} of 65 to 2048 samples",
            keys::frame_ms);
    const float range = range_from_zero(port_);
    spec_.in_bytes = range > 0;
    spec_.unit = spec_.in_bytes ? port_.quantization.scales[0] : 1 / 25.6F;
  }

  const DataRequest& request_;
  Decisions& decisions_;
  const ModelPort& port_;
  Shape shape_;
  Settings recorded_;
  FrontEndSpec spec_;
};

}  // namespace

Hearing choose_hearing(const DataRequest& request, Decisions& decisions) {
  const Hearing hearing = HearingChooser(request, decisions).choose();
  constexpr double kLongestSeconds = 120;
  require(hearing.seconds_in(hearing.window()) <= kLongestSeconds,
          "the model's input would hold {:.0f} s of sound, past the limit of {:g}. Check {} and {}",
          hearing.seconds_in(hearing.window()), kLongestSeconds, keys::sample_rate, keys::hop_ms);
  return hearing;
}

std::string describe_hearing(const DataRequest& request, const Hearing& hearing) {
  const std::string source =
      request.settings.has(keys::front_end) ? "That is the front end which was chosen"
      : request.sound.recorded.has(keys::front_end)
          ? "The model's metadata says so"
          : fmt::format(
                "That is assumed, since {}. Check it against the firmware: {} and its parameters overrule it",
                guess_front_end(request).reason, keys::front_end);
  return fmt::format("The model hears {:.3g} s at a time, as {}. {}.", hearing.seconds_in(hearing.window()),
                     describe_front_end(hearing.front_end), source);
}

}  // namespace hone
