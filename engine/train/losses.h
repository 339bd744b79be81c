#pragma once

#include <utility>

#include "engine/problems/loss.h"

namespace hone {

inline StandardLoss loss_for(const Plan& plan, const Objective& objective, std::vector<float> class_weights = {}) {
  const Answers answers = objective.scores_classes || objective.loss == Loss::CrossEntropy ? Answers::OnePerPosition
                          : objective.on_logits()                                          ? Answers::OnePerValue
                                                                                           : Answers::None;
  return {objective, class_layout(plan, objective), answers, std::move(class_weights)};
}

inline Losses losses_for(const Plan& plan, std::vector<float> class_weights = {}) {
  Losses losses;
  for (const Objective* objective : objectives(plan.request))
    losses.push_back(std::make_shared<StandardLoss>(loss_for(plan, *objective, std::exchange(class_weights, {}))));
  return losses;
}

}  // namespace hone
