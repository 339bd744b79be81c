// The batch norm that training restores after a convolution. No file holds this operator.
//
// Its inputs are the values, whose last axis is the channels; a gain and a shift for each channel; and the
// estimates, a row of means and a row of variances. It gives (value - mean) / sqrt(variance + epsilon) x gain +
// shift. With a PlanRequest::norm_group, mean and variance are those of the samples of the call, and else the
// estimates.
#pragma once

#include <string_view>

namespace hone::batch_norm {

inline constexpr std::string_view kType = "BATCH_NORM";
inline constexpr std::string_view kOptions = "BatchNormOptions";
inline constexpr float kEpsilon = 1e-3F;
inline constexpr int kGain = 1;
inline constexpr int kShift = 2;
inline constexpr int kEstimates = 3;

}  // namespace hone::batch_norm
