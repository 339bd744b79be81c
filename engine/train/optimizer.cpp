#include "engine/train/optimizer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/kernels/cpu.h"
#include "engine/kernels/rows.h"
#include "engine/kernels/share.h"
#include "engine/kernels/update.h"
#include "engine/model/error.h"

namespace hone {
namespace {

constexpr double kBeta2 = 0.999;
constexpr float kEpsilon = 1e-7F;

/// Moves each running estimate a part of the way to what the last batch measured.
void update_estimates(const Executor& executor) {
  constexpr float kShare = 0.1F;
  const int64_t first = executor.plan().weight_floats;
  const std::span<float> estimates = executor.parameters().subspan(first);
  for (float& estimate : estimates) estimate *= 1 - kShare;
  for (const float* lane : executor.lane_gradients())
    scale_into(lane + first, kShare / static_cast<float>(executor.samples()), estimates.data(),
               std::ssize(estimates), true);
}

}  // namespace

Updater::Updater(const Optimizer& optimizer, const Plan& plan, const Moments& moments)
    : optimizer_(optimizer),
      steps_(moments.steps),
      first_(plan.parameter_floats),
      second_(plan.parameter_floats),
      squares_(plan.request.threads) {
  if (steps_ == 0) return;
  require(moments.first.size() == first_.size() && moments.second.size() == second_.size(),
          "the stored optimizer does not fit the layers being trained");
  std::ranges::copy(moments.first, first_.data());
  std::ranges::copy(moments.second, second_.data());
}

double Updater::merge_lanes(const Executor& executor) {
  const auto lanes = executor.lane_gradients();
  const auto parts = static_cast<int>(squares_.size());
  in_parts(parts, [&](int part) {
    const Share share(executor.plan().weight_floats, part, parts, kLine);
    float* sum = lanes.front() + share.begin;
    for (float* lane : lanes.subspan(1)) {
      scale_into(lane + share.begin, 1, sum, share.size(), true);
      std::fill_n(lane + share.begin, share.size(), 0.0F);
    }
    squares_[part] = sum_of_squares(sum, share.size());
  });
  return std::sqrt(std::accumulate(squares_.begin(), squares_.end(), 0.0));
}

void Updater::step(Executor& executor, float learning_rate) {
  const FlushDenormals flush;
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
  if (optimizer_.clip_norm > 0)
    update.gradient_scale = static_cast<float>(std::min(1.0, optimizer_.clip_norm / merge_lanes(executor)));

  const UpdateArrays arrays{executor.parameters().data(), first_.data(), second_.data(), executor.lane_gradients()};
  const int64_t size = executor.plan().weight_floats;
  const int parts = parts_for(executor.plan().request.threads, 16 * size);
  in_parts(parts, [&](int part) {
    const Share share(size, part, parts, kLine);
    apply_update(update, arrays, share.begin, share.end);
  });
  update_estimates(executor);
  executor.parameters_changed();
}

Moments Updater::moments() const {
  return {steps_, {first_.span().begin(), first_.span().end()}, {second_.span().begin(), second_.span().end()}};
}

}  // namespace hone
