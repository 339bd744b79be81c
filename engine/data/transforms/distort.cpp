#include "engine/data/transforms/distort.h"

#include <Eigen/Core>
#include <numbers>

#include "engine/data/sound/made_up.h"
#include "engine/data/sound/voice.h"
#include "engine/data/split.h"
#include "engine/data/transforms/sound.h"
#include "engine/data/transforms/warp.h"
#include "engine/model/random.h"

namespace hone {
namespace {

class Distorted : public Samples {
 public:
  Distorted(const Dataset& dataset, std::vector<int> samples, size_t count, uint64_t seed)
      : inputs_(dataset.inputs),
        form_(dataset.form),
        sounds_(dataset.sounds),
        samples_(std::move(samples)),
        count_(count),
        seed_(seed) {
    if (!form_.shows_picture()) measure_deviations();
    if (sounds_) whole_.clear();
  }

  size_t size() const override { return count_; }
  Shape shape() const override { return inputs_->shape(); }

  void read(size_t index, std::span<float> values) const override {
    Random random = Random(seed_).fork(index);
    thread_local std::vector<float> other;
    other.resize(values.size());
    draw(random, values);
    if (random.integer(0, 1) == 1) blend(random, values, other);
    if (whole_.empty()) return;
    // Whole numbers may be indices, such as words, which only the values that occur there are sure to fit.
    for (int draws = 1; draws <= 3; ++draws) {
      inputs_->read(samples_[random.next() % samples_.size()], other);
      for (const size_t at : whole_) values[at] = random.integer(1, draws) == 1 ? other[at] : values[at];
    }
  }

 private:
  void blend(Random& random, std::span<float> values, std::span<float> other) const {
    draw(random, other);
    const float share = random.uniform();
    for (size_t i = 0; i < values.size(); ++i) values[i] += share * (other[i] - values[i]);
  }

  void measure_deviations() {
    constexpr size_t kMostSamples = 64;
    const std::vector<int> some = some_of(samples_, kMostSamples);
    const int64_t size = elements(inputs_->shape());
    Eigen::ArrayXXf columns(size, some.size());
    for (Eigen::Index column = 0; column < columns.cols(); ++column)
      inputs_->read(some[column], {columns.col(column).data(), static_cast<size_t>(size)});
    for (int64_t at = 0; at < size; ++at) {
      if ((columns.row(at) == columns.row(at).round()).all()) whole_.push_back(at);
    }
    const int64_t features = size % form_.features == 0 ? form_.features : 1;
    const auto moments = columns.reshaped(features, columns.size() / features);
    const Eigen::ArrayXf deviations =
        (moments.colwise() - moments.rowwise().mean()).square().rowwise().mean().sqrt();
    deviations_.assign(deviations.begin(), deviations.end());
  }

  void draw(Random& random, std::span<float> values) const {
    // Shaken features are far from any word, so a keyword model would lose its own on them. A shaken waveform is
    // noise.
    const Hearing* hearing = sounds_ ? &sounds_->hearing() : nullptr;
    if (hearing &&
        (hearing->hears_words() || hearing->front_end.kind == FrontEndKind::Waveform || random.integer(0, 1) == 1))
      return speak(random, values);
    inputs_->read(samples_[random.next() % samples_.size()], values);
    form_.shows_picture() ? move_picture(random, values) : shake(random, values);
  }

  void speak(Random& random, std::span<float> values) const {
    const Hearing& hearing = sounds_->hearing();
    const bool silent = random.integer(0, 15) == 0;
    const Sounds word(
        hearing,
        {Clip::of(silent ? made_up_silence(*sounds_, random) : made_up_word(hearing.front_end.rate, random))}, {});
    std::vector<float> samples;
    SoundChanges({"shift", "gain", "noise"}).render(word, word.windows().front(), false, random.fork(0), samples);
    sounds_->hear(samples, values);
  }

  void move_picture(Random& random, std::span<float> pixels) const {
    const PictureLayout& layout = *form_.picture;
    const float angle = random.uniform(-1, 1) * std::numbers::pi_v<float>;
    const float side = std::exp(random.uniform(-0.3F, 0.3F));
    const float stretch = std::exp(random.uniform(-0.3F, 0.3F));
    const float mirror = random.integer(0, 1) == 1 ? -1 : 1;
    const Eigen::Vector2f middle = Eigen::Vector2i(layout.width - 1, layout.height - 1).cast<float>() / 2;
    Eigen::Vector2f centre = middle;
    for (float& coordinate : centre) coordinate *= 1 + random.uniform(-0.15F, 0.15F);
    const Eigen::Vector2f across = mirror * side * stretch * Eigen::Vector2f(std::cos(angle), std::sin(angle));
    const Eigen::Vector2f down = side / stretch * Eigen::Vector2f(-std::sin(angle), std::cos(angle));
    const Eigen::Vector2f origin = centre - middle.x() * across - middle.y() * down;
    warp_picture({{origin.x(), origin.y()}, {across.x(), across.y()}, {down.x(), down.y()}}, layout, pixels);
    for (int channel = 0; channel < layout.channels; ++channel) {
      const float gain = std::exp(random.uniform(-0.4F, 0.4F));
      for (size_t pixel = 0; pixel < size_t{1} * layout.height * layout.width; ++pixel) {
        float& value = pixels[pixel * layout.pixel_step() + channel * layout.channel_step()];
        value = std::min(value * gain, 255.0F);
      }
    }
  }

  /// Rolls a signal in time, and moves each feature, alike in all moments and a little by itself.
  void shake(Random& random, std::span<float> values) const {
    const size_t features = deviations_.size();
    const size_t moments = values.size() / features;
    std::rotate(values.begin(), values.begin() + static_cast<ptrdiff_t>(random.next() % moments * features),
                values.end());
    const float reach = moments > 1 ? random.uniform(0.5F, 1.5F) : random.uniform(2, 5);
    for (size_t feature = 0; feature < features; ++feature) {
      const float offset = random.normal();
      for (size_t at = feature; at < values.size(); at += features)
        values[at] += reach * deviations_[feature] * (offset + random.normal() / 2);
    }
  }

  std::shared_ptr<const Samples> inputs_;
  InputForm form_;
  std::shared_ptr<const Sounds> sounds_;
  std::vector<int> samples_;
  size_t count_;
  uint64_t seed_;
  std::vector<size_t> whole_;      ///< The places at which the samples have only whole numbers.
  std::vector<float> deviations_;  ///< Of each feature, across the samples and their moments.
};

}  // namespace

Dataset distorted_samples(const Dataset& dataset, std::vector<int> samples, size_t count, uint64_t seed) {
  return {std::make_shared<Distorted>(dataset, std::move(samples), count, seed), dataset.form};
}

}  // namespace hone
