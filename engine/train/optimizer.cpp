#include "engine/train/optimizer.h"

#include <cmath>

namespace hone {
namespace {

constexpr double kBeta2 = 0.999;
constexpr float kEpsilon = 1e-7F;

}  // namespace

Updater::Updater(const Optimizer& optimizer, Executor& executor, const Moments& moments)
    : optimizer_(optimizer), executor_(executor), steps_(moments.steps) {
  if (steps_ == 0) return;
  executor.restore(PlanArray::FirstMoments, moments.first);
  executor.restore(PlanArray::SecondMoments, moments.second);
}

void Updater::step(float learning_rate) {
  const auto steps = static_cast<double>(++steps_);
  Update update{.adam = optimizer_.kind != OptimizerKind::Sgd, .rate = learning_rate, .beta1 = optimizer_.momentum};
  if (update.adam) {
    update.rate = static_cast<float>(learning_rate * std::sqrt(1 - std::pow(kBeta2, steps)) /
                                     (1 - std::pow(optimizer_.first_beta, steps)));
    update.beta1 = static_cast<float>(optimizer_.first_beta);
    update.beta2 = kBeta2;
    update.epsilon = kEpsilon;
  }
  if (optimizer_.kind == OptimizerKind::AdamW) {
    update.keep = 1 - learning_rate * optimizer_.weight_decay;
  } else {
    update.l2 = optimizer_.weight_decay;
  }
  executor_.update(update, optimizer_.clip_norm);
}

Moments Updater::moments() const {
  const std::span<const float> first = executor_.array(PlanArray::FirstMoments);
  const std::span<const float> second = executor_.array(PlanArray::SecondMoments);
  return {steps_, {first.begin(), first.end()}, {second.begin(), second.end()}};
}

}  // namespace hone
