#include "engine/problems/boxes/detection_loss.h"

#include <cmath>

#include "engine/data/boxes.h"

namespace hone {
namespace {

constexpr float kBoxWeight = 5;
/// One cell in a hundred holds a centre, and would count for too little among the others.
constexpr float kCentreWeight = 8;
/// Brings the sum over a picture's candidates to about 1, like other losses.
constexpr float kDetectionScale = 0.02F;

struct EdgeLoss {
  float loss = 0;
  std::array<float, 4> slopes{};  ///< By left, top, right and bottom.
};

/// One less the IoU, and each edge's distance as a share of the object's size. That also pulls boxes which miss it.
EdgeLoss edge_loss(const Box& found, const Box& wanted) {
  constexpr float kDistanceWeight = 0.25F;
  constexpr float kSoftness = 0.1F;
  const std::array edges{found.left, found.top, found.right, found.bottom};
  const std::array goals{wanted.left, wanted.top, wanted.right, wanted.bottom};
  const Box shared = found.clipped(wanted);
  const float both = found.area() + wanted.area() - shared.area();
  EdgeLoss result{1 - shared.area() / both};
  for (size_t edge = 0; edge < edges.size(); ++edge) {
    const bool across = edge % 2 == 0;
    const float outward = edge < 2 ? -1 : 1;
    const float size = across ? wanted.width() : wanted.height();
    const float distance = (edges.at(edge) - goals.at(edge)) / size;
    const float soft = std::hypot(distance, kSoftness);
    result.loss += kDistanceWeight * (soft - kSoftness);
    result.slopes.at(edge) = kDistanceWeight * distance / soft / size;
    if (shared.area() == 0) continue;
    const float own_growth = across ? found.height() : found.width();
    const float shared_growth = outward * distance >= 0 ? 0 : across ? shared.height() : shared.width();
    result.slopes.at(edge) -=
        outward * (shared_growth * both - shared.area() * (own_growth - shared_growth)) / both / both;
  }
  return result;
}

}  // namespace

/// The terms of one picture.
class DetectionLoss::Sum {
 public:
  Sum(const DetectionLoss& loss, const float* values, const float* target, float* gradient, float scale)
      : loss_(loss),
        detector_(loss.detector_),
        values_(values),
        gradient_(gradient),
        scale_(scale * kDetectionScale),
        holding_(loss.any_unboxed_ ? target[kBoxFloats] : 0),
        untouched_(holding_ > 0 ? target + kBoxFloats + 1 : nullptr),
        before_(detector_.classes) {}

  double total() const { return total_ * kDetectionScale; }

  void add_row(int row, const Duty& duty) {
    const float weight = duty.label == kNone ? 0 : duty.weight * class_weight(duty.label);
    const float known = untouched_ && duty.label == kNone ? recall_untouched(row) : 0;
    if (detector_.scoring == Scoring::Softmax) {
      add_softmax(row, duty);
    } else if (detector_.objectness) {
      add_objectness(row, duty, weight, known);
    } else {
      add_sigmoids(row, duty);
    }
    constexpr float kLeastKnown = 0.05F;
    if (detector_.boxes && weight > 0) add_box(row, duty.box, weight);
    if (detector_.boxes && known > kLeastKnown) add_box(row, detector_.box(untouched_, row), holding_ * known);
  }

 private:
  float class_weight(int label) const { return loss_.class_weights_.empty() ? 1 : loss_.class_weights_[label]; }

  /// Keeps the untouched model's probabilities of the unboxed classes, and returns the highest.
  float recall_untouched(int row) {
    detector_.probabilities(untouched_, row, before_);
    for (int label = 0; label < detector_.classes; ++label)
      before_[label] = loss_.unboxed_[label] ? before_[label] : 0;
    return std::ranges::max(before_);
  }

  /// Binary cross-entropy.
  void add_score(int row, int column, float wanted, float weight) {
    const int64_t at = detector_.scores.at(row, column);
    const float value = values_[at];
    float slope = 0;
    if (detector_.scoring == Scoring::Logits) {
      const float small = std::exp(-std::abs(value));
      total_ += weight * (std::max(value, 0.0F) - value * wanted + std::log1p(small));
      slope = (value > 0 ? 1 : small) / (1 + small) - wanted;
    } else {
      // The margins keep the slope finite at 0 and at 1, also where a probability was rounded to them. Floats are
      // far finer near 0, and a margin above a probability would leave its logit no gradient.
      const float yes = std::max(value / detector_.unit, 0.0F) + std::max(1e-25F, detector_.score_step);
      const float no = std::max(1 - value / detector_.unit, 0.0F) + std::max(1e-7F, detector_.score_step);
      total_ -= weight * (wanted * std::log(yes) + (1 - wanted) * std::log(no));
      slope = ((1 - wanted) / no - wanted / yes) / detector_.unit;
    }
    if (gradient_) gradient_[at] = scale_ * weight * slope;
  }

  void add_sigmoids(int row, const Duty& duty) {
    const int first = detector_.first_class();
    // No program reads a background's column, but it shares its quantized range with the classes.
    if (first == 1 && !loss_.any_unboxed_) add_score(row, 0, 0, 1);
    for (int label = 0; label < detector_.classes; ++label) {
      if (!loss_.unboxed_[label] && label != duty.excused)
        add_score(row, first + label, label == duty.label ? duty.score : 0, class_weight(label));
      if (loss_.unboxed_[label] && untouched_)
        add_score(row, first + label, duty.label == kNone ? before_[label] : 0, holding_);
    }
  }

  /// Classes count only where there is an object, or where the untouched model saw one.
  void add_objectness(int row, const Duty& duty, float weight, float known) {
    const int first = detector_.first_class();
    const float object =
        untouched_ && known > 0 ? untouched_[detector_.scores.at(row, first - 1)] / detector_.unit : 0;
    if (duty.excused == kNone)
      add_score(row, first - 1, duty.label == kNone ? known : duty.score,
                duty.label == kNone ? 1 : class_weight(duty.label));
    for (int label = 0; (weight > 0 || object > 0) && label < detector_.classes; ++label) {
      weight > 0 ? add_score(row, first + label, label == duty.label ? 1 : 0, weight)
                 : add_score(row, first + label, before_[label] / object, holding_ * object);
    }
  }

  void add_softmax(int row, const Duty& duty) {
    if (duty.excused != kNone) return;
    const int columns = detector_.scores.columns;
    const auto logit = [&](int column) { return detector_.unit * values_[detector_.scores.at(row, column)]; };
    float largest = logit(0);
    for (int column = 1; column < columns; ++column) largest = std::max(largest, logit(column));
    float sum = 0;
    for (int column = 0; column < columns; ++column) sum += std::exp(logit(column) - largest);
    const float weight = duty.label == kNone ? 1 : class_weight(duty.label) * (detector_.boxes ? 1 : kCentreWeight);
    float background = 1;
    for (int column = columns - 1; column >= 0; --column) {
      const float wanted = column == 0                ? background
                           : duty.label == kNone      ? before_[column - 1]
                           : column - 1 == duty.label ? duty.score
                                                      : 0;
      background -= wanted;
      const float log_share = logit(column) - largest - std::log(sum);
      total_ -= weight * wanted * log_share;
      if (gradient_)
        gradient_[detector_.scores.at(row, column)] =
            scale_ * weight * detector_.unit * (std::exp(log_share) - wanted);
    }
  }

  void add_box(int row, const Box& wanted, float weight) {
    if (!detector_.boxes || !(wanted.area() > 0)) return;
    const Box found = detector_.box(values_, row);
    const auto [loss, slopes] = edge_loss(found, wanted);
    total_ += kBoxWeight * weight * loss;
    if (!gradient_) return;
    const BoxCoding& coding = detector_.coding;
    const Anchor anchor = detector_.relative ? detector_.anchors[row] : Anchor();
    // By x, y, width and height, each times how fast it grows with its value.
    const std::array by_value{(slopes[0] + slopes[2]) * anchor.width, (slopes[1] + slopes[3]) * anchor.height,
                              (slopes[2] - slopes[0]) / 2 * (coding.exponential ? found.width() : anchor.width),
                              (slopes[3] - slopes[1]) / 2 * (coding.exponential ? found.height() : anchor.height)};
    for (size_t which = 0; which < by_value.size(); ++which) {
      gradient_[detector_.boxes->at(row, coding.columns.at(which))] =
          scale_ * kBoxWeight * weight * by_value.at(which) / coding.scales.at(which);
    }
  }

  const DetectionLoss& loss_;
  const Detector& detector_;
  const float* values_;
  float* gradient_;
  float scale_;
  float holding_;
  const float* untouched_;
  std::vector<float> before_;  ///< By class, for the row at hand. All 0 without the untouched model.
  double total_ = 0;
};

DetectionLoss::DetectionLoss(Detector detector, int64_t size, const std::vector<int>& unboxed,
                             std::vector<float> class_weights)
    : detector_(std::move(detector)),
      size_(size),
      unboxed_(detector_.classes),
      any_unboxed_(!unboxed.empty()),
      class_weights_(std::move(class_weights)) {
  for (const int label : unboxed) unboxed_.at(label) = true;
}

SampleLoss DetectionLoss::operator()(const float* values, const float* target, float* gradient, float scale,
                                     float* /*scratch*/) const {
  thread_local std::vector<Duty> duties;
  assign_duties(detector_, values, unpack_boxes(target).list, duties);
  return {static_cast<float>(measure(values, duties, target, gradient, scale))};
}

double DetectionLoss::measure(const float* values, const std::vector<Duty>& duties, const float* target,
                              float* gradient, float scale) const {
  if (gradient) std::fill_n(gradient, size_, 0.0F);
  Sum sum(*this, values, target, gradient, scale);
  for (int row = 0; row < detector_.rows(); ++row) sum.add_row(row, duties[row]);
  return sum.total();
}

}  // namespace hone
