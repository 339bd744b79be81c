#pragma once

#include "engine/backends/loss_function.h"
#include "engine/problems/boxes/assignment.h"

namespace hone {

/// One loss over all of a detector's tensors. Its target is a picture's packed boxes. Where some classes have no
/// boxes in the data, the strength with which they are held follows, and then the untouched model's values.
class DetectionLoss : public LossFunction {
 public:
  /// `class_weights` is empty, or has a factor for each class. `size` is the number of values.
  DetectionLoss(Detector detector, int64_t size, const std::vector<int>& unboxed, std::vector<float> class_weights);

  int64_t scratch_size() const override { return 0; }
  SampleLoss operator()(const float* values, const float* target, float* gradient, float scale,
                        float* scratch) const override;

  /// The loss for duties that are fixed, as they are for its gradient.
  double measure(const float* values, const std::vector<Duty>& duties, const float* target, float* gradient,
                 float scale) const;

 private:
  class Sum;

  Detector detector_;
  int64_t size_;
  std::vector<bool> unboxed_;  ///< By class.
  bool any_unboxed_;
  std::vector<float> class_weights_;
};

}  // namespace hone
