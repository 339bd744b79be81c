#include "engine/problems/loss.h"

#include <algorithm>
#include <cmath>

#include "engine/kernels/buffer.h"
#include "engine/kernels/rows.h"
#include "engine/ops/geometry.h"

namespace hone {
namespace {

float logistic(float logit) { return 1 / (1 + std::exp(-logit)); }

struct Term {
  float loss;
  float slope;
};

/// The mean of `term(value, target)` over a sample.
template <class Function>
float mean_of(int64_t size, const float* values, const float* target, float* gradient, float scale, Function term) {
  // Several sums at once, so that the compiler may keep them in one vector.
  constexpr int kSums = 8;
  double sums[kSums] = {};
  int64_t i = 0;
  for (; i + kSums <= size; i += kSums) {
    for (int j = 0; j < kSums; ++j) sums[j] += term(values[i + j], target[i + j]).loss;
  }
  for (; i < size; ++i) sums[0] += term(values[i], target[i]).loss;
  for (int j = 1; j < kSums; ++j) sums[0] += sums[j];
  const float share = scale / static_cast<float>(size);
  for (i = 0; gradient && i < size; ++i) gradient[i] = share * term(values[i], target[i]).slope;
  return static_cast<float>(sums[0] / static_cast<double>(size));
}

}  // namespace

ClassLayout class_layout(const Plan& plan, const Objective& objective) {
  const Shape& shape = plan.values[objective.tensor].shape;
  if (shape.empty()) return {.outer = elements(shape)};
  const size_t axis = objective.on_logits() ? objective.class_axis : shape.size() - 1;
  return {extent(shape, 0, axis), shape[axis], extent(shape, axis + 1, shape.size())};
}

StandardLoss::StandardLoss(const Objective& objective, const ClassLayout& layout, Answers answers,
                           std::vector<float> class_weights)
    : formula_{objective.loss,           layout,         answers,
               std::move(class_weights), objective.beta, objective.label_smoothing},
      threshold_(objective.on_logits() ? 0 : 0.5F) {}

SampleLoss StandardLoss::operator()(const float* values, const float* target, float* gradient, float scale,
                                    float* scratch) const {
  SampleLoss result{formula_.loss == Loss::CrossEntropy ? cross_entropy(values, target, gradient, scale, scratch)
                                                        : elementwise(values, target, gradient, scale)};
  if (formula_.answers != Answers::None) judge(values, target, result);
  return result;
}

float StandardLoss::weight_at(const float* target, int64_t position) const {
  if (formula_.answers != Answers::OnePerPosition ||
      (formula_.class_weights.empty() && formula_.layout.positions() == 1))
    return 1;
  const int truth = true_class(target, position);
  return truth == kNone ? 0 : formula_.class_weights.empty() ? 1 : formula_.class_weights[truth];
}

float StandardLoss::cross_entropy(const float* logits, const float* target, float* gradient, float scale,
                                  float* scratch) const {
  const int classes = formula_.layout.classes;
  const float beta = formula_.beta;
  const float kept = 1 - formula_.smoothing;
  const float spread = formula_.smoothing / static_cast<float>(classes);
  double total = 0;
  for (int64_t position = 0; position < formula_.layout.positions(); ++position) {
    const auto at = [start = formula_.layout.start(position), inner = formula_.layout.inner](int index) {
      return start + index * inner;
    };
    float largest = beta * logits[at(0)];
    for (int i = 0; i < classes; ++i) largest = std::max(largest, scratch[i] = beta * logits[at(i)]);
    // Shifting first keeps the digits of a small loss.
    for (int i = 0; i < classes; ++i) scratch[i] -= largest;
    const float log_sum = softmax(scratch, 1, scratch, classes);
    const float weight = weight_at(target, position);
    float mass = 0;
    for (int i = 0; i < classes; ++i) {
      const float wanted = target[at(i)] * kept + spread;
      if (wanted == 0) continue;
      mass += wanted;
      total += weight * wanted * (log_sum - (beta * logits[at(i)] - largest));
    }
    for (int i = 0; gradient && i < classes; ++i) {
      gradient[at(i)] = scale * weight * beta * (scratch[i] * mass - (target[at(i)] * kept + spread));
    }
  }
  return static_cast<float>(total);
}

template <class Function>
float StandardLoss::weighted_mean(const float* values, const float* target, float* gradient, float scale,
                                  Function term) const {
  const bool by_value = formula_.answers == Answers::OnePerValue && !formula_.class_weights.empty();
  if (!by_value && (formula_.answers != Answers::OnePerPosition || formula_.layout.positions() == 1)) {
    const float weight = weight_at(target, 0);
    return weight * mean_of(formula_.layout.size(), values, target, gradient, weight * scale, term);
  }
  const float share = 1 / static_cast<float>(formula_.layout.size());
  double total = 0;
  for (int64_t position = 0; position < formula_.layout.positions(); ++position) {
    const float weight = weight_at(target, position);
    for (int64_t index = 0, at = formula_.layout.start(position); index < formula_.layout.classes;
         ++index, at += formula_.layout.inner) {
      const float factor = share * (by_value ? formula_.class_weights[index] : weight);
      const auto [loss, slope] = term(values[at], target[at]);
      total += factor * loss;
      if (gradient) gradient[at] = scale * factor * slope;
    }
  }
  return static_cast<float>(total);
}

float StandardLoss::elementwise(const float* values, const float* target, float* gradient, float scale) const {
  const auto mean = [&](auto term) { return weighted_mean(values, target, gradient, scale, term); };
  switch (formula_.loss) {
    case Loss::BinaryCrossEntropy:
      return mean([smoothing = formula_.smoothing](float logit, float label) {
        const float wanted = label * (1 - smoothing) + smoothing / 2;
        return Term{std::max(logit, 0.0F) - logit * wanted + std::log1p(std::exp(-std::abs(logit))),
                    logistic(logit) - wanted};
      });
    case Loss::MeanAbsolute:
      return mean([](float value, float wanted) {
        return Term{std::abs(value - wanted), static_cast<float>((value > wanted) - (value < wanted))};
      });
    case Loss::Huber:
      return mean([](float value, float wanted) {
        const float slope = std::clamp(value - wanted, -1.0F, 1.0F);
        return Term{slope * (value - wanted - slope / 2), slope};
      });
    default:
      return mean([](float value, float wanted) {
        return Term{(value - wanted) * (value - wanted), 2 * (value - wanted)};
      });
  }
}

int StandardLoss::true_class(const float* target, int64_t position) const {
  const int chosen = formula_.layout.choice(target, position, 0.5F);
  const float first = target[formula_.layout.start(position)];
  const bool blank =
      formula_.layout.positions() > 1 && chosen == 0 && (formula_.layout.classes == 1 ? first < 0 : first == 0);
  return blank ? kNone : chosen;
}

int StandardLoss::predicted_class(const float* values, int64_t position) const {
  return formula_.layout.choice(values, position, threshold());
}

void StandardLoss::judge(const float* values, const float* target, SampleLoss& result) const {
  const bool by_value = formula_.answers == Answers::OnePerValue;
  const int64_t answers = formula_.answer_count();
  int64_t judged = 0;
  int64_t right = 0;
  for (int64_t i = 0; i < answers; ++i) {
    const int truth = by_value ? target[i] > 0.5F : true_class(target, i);
    judged += truth != kNone;
    right += truth == (by_value ? values[i] > threshold() : predicted_class(values, i));
  }
  result.accuracy = static_cast<float>(right) / static_cast<float>(std::max<int64_t>(1, judged));
  result.judged = static_cast<float>(judged) / static_cast<float>(answers);
}

std::vector<float> StandardLoss::probabilities(const float* values, int64_t position) const {
  const Buffer row(formula_.layout.classes);
  for (int i = 0; i < formula_.layout.classes; ++i)
    row.data()[i] = values[formula_.layout.start(position) + i * formula_.layout.inner];
  if (formula_.loss == Loss::CrossEntropy) softmax(row.data(), formula_.beta, row.data(), formula_.layout.classes);
  if (formula_.loss == Loss::BinaryCrossEntropy) std::ranges::transform(row.span(), row.data(), logistic);
  return {row.span().begin(), row.span().end()};
}

Losses standard_losses(const Plan& plan) {
  Losses losses;
  for (const Objective* objective : objectives(plan.request))
    losses.push_back(std::make_shared<StandardLoss>(*objective, class_layout(plan, *objective)));
  return losses;
}

}  // namespace hone
