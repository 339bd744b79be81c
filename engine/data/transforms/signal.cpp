// Transforms of signals: samples with a few features for each moment.
#include <Eigen/Core>
#include <algorithm>

#include "engine/data/transforms/transform.h"
#include "engine/model/error.h"

namespace hone {
namespace {

/// A row for each feature, and a column for each moment.
Eigen::Map<Eigen::ArrayXXf> as_moments(std::span<float> values, int features) {
  return {values.data(), features, std::ssize(values) / features};
}

/// Moves the signal in time, by up to a tenth of its length. The first or last moment fills the gap.
class Shift : public Transform {
 public:
  explicit Shift(const Dataset& dataset) : features_(dataset.form.features) {
    const int64_t size = elements(dataset.inputs->shape());
    require(!dataset.annotation(0) || !dataset.annotation(0)->box_names,
            "{} would move the picture but not its boxes", keys::augment.with("shift"));
    if (size == features_ && dataset.feature_names.empty()) features_ = 1;
    require(size / features_ >= 10, "{} needs samples of at least 10 moments, and these have {}",
            keys::augment.with("shift"), size / features_);
  }

  void apply(const Sample& sample, Random& random) const override {
    auto moments = as_moments(sample.input, features_);
    const auto length = static_cast<int>(moments.cols());
    const int shift = random.integer(-length / 10, length / 10);
    for (int i = 0; i < length && shift != 0; ++i) {
      // In the order that reads each moment before it is overwritten.
      const int moment = shift > 0 ? length - 1 - i : i;
      moments.col(moment) = moments.col(std::clamp(moment - shift, 0, length - 1));
    }
  }

 private:
  int features_;
};

/// Adds Gaussian noise of 5% of each feature's deviation: within the sample or, for a single row, across the data.
class Noise : public Transform {
 public:
  explicit Noise(const Dataset& dataset) : features_(dataset.form.features) {
    if (elements(dataset.inputs->shape()) != features_) return;
    constexpr size_t kMostRows = 1000;
    const size_t count = std::min(dataset.size(), kMostRows);
    Eigen::ArrayXXf rows(features_, count);
    for (size_t row = 0; row < count; ++row)
      dataset.inputs->read(row * dataset.size() / count, {rows.col(Eigen::Index(row)).data(), size_t(features_)});
    row_deviations_ = (rows.colwise() - rows.rowwise().mean()).square().rowwise().mean().sqrt();
  }

  void apply(const Sample& sample, Random& random) const override {
    auto moments = as_moments(sample.input, features_);
    for (int feature = 0; feature < features_; ++feature) {
      auto signal = moments.row(feature);
      const float deviation = row_deviations_.size() > 0 ? row_deviations_[feature]
                                                         : std::sqrt((signal - signal.mean()).square().mean());
      for (float& value : signal) value += 0.05F * deviation * random.normal();
    }
  }

 private:
  int features_;
  Eigen::ArrayXf row_deviations_;
};

template <class Kind>
std::shared_ptr<const Transform> make_for_data(const std::vector<std::string>& /*chosen*/, const Dataset& dataset) {
  return std::make_shared<Kind>(dataset);
}

}  // namespace

TransformKind shift_transform() { return {{"shift"}, make_for_data<Shift>}; }
TransformKind noise_transform() { return {{"noise"}, make_for_data<Noise>}; }

}  // namespace hone
