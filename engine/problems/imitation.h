#pragma once

#include <memory>

#include "engine/problems/loss.h"

namespace hone {

/// Distillation among one row of classes: the cross-entropy between another model's probabilities and this one's,
/// both softened. The target is that model's logits, and an answer is right where the two agree.
std::shared_ptr<const LossFunction> distillation_loss(const Objective& objective, const ClassLayout& layout);

}  // namespace hone
