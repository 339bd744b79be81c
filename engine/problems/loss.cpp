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

int ClassLayout::choice(const float* values, int64_t position, float threshold) const {
  const float* first = values + start(position);
  if (classes == 1) return *first > threshold;
  int best = 0;
  float largest = *first;
  for (int index = 1; index < classes; ++index) {
    if (!(first[index * inner] > largest)) continue;
    best = index;
    largest = first[index * inner];
  }
  return best;
}

ClassLayout class_layout(const Plan& plan, const Objective& objective) {
  const Shape& shape = plan.values[objective.tensor].shape;
  if (shape.empty()) return {.outer = elements(shape)};
  const size_t axis = objective.on_logits() ? objective.class_axis : shape.size() - 1;
  return {extent(shape, 0, axis), shape[axis], extent(shape, axis + 1, shape.size())};
}

StandardLoss::StandardLoss(Objective objective, const ClassLayout& layout, Answers answers,
                           std::vector<float> class_weights)
    : objective_(std::move(objective)),
      layout_(layout),
      answers_(answers),
      class_weights_(std::move(class_weights)) {}

SampleLoss StandardLoss::operator()(const float* values, const float* target, float* gradient, float scale,
                                    float* scratch) const {
  SampleLoss result{objective_.loss == Loss::CrossEntropy ? cross_entropy(values, target, gradient, scale, scratch)
                                                          : elementwise(values, target, gradient, scale)};
  if (answers_ != Answers::None) judge(values, target, result);
  return result;
}

float StandardLoss::weight_at(const float* target, int64_t position) const {
  if (answers_ != Answers::OnePerPosition || (class_weights_.empty() && layout_.positions() == 1)) return 1;
  const int truth = true_class(target, position);
  return truth == kNone ? 0 : class_weights_.empty() ? 1 : class_weights_[truth];
}

float StandardLoss::cross_entropy(const float* logits, const float* target, float* gradient, float scale,
                                  float* scratch) const {
  const int classes = layout_.classes;
  const float beta = objective_.beta;
  const float kept = 1 - objective_.label_smoothing;
  const float spread = objective_.label_smoothing / static_cast<float>(classes);
  double total = 0;
  for (int64_t position = 0; position < layout_.positions(); ++position) {
    const auto at = [start = layout_.start(position), inner = layout_.inner](int index) {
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
  const bool by_value = answers_ == Answers::OnePerValue && !class_weights_.empty();
  if (!by_value && (answers_ != Answers::OnePerPosition || layout_.positions() == 1)) {
    const float weight = weight_at(target, 0);
    return weight * mean_of(layout_.size(), values, target, gradient, weight * scale, term);
  }
  const float share = 1 / static_cast<float>(layout_.size());
  double total = 0;
  for (int64_t position = 0; position < layout_.positions(); ++position) {
    const float weight = weight_at(target, position);
    for (int64_t index = 0, at = layout_.start(position); index < layout_.classes; ++index, at += layout_.inner) {
      const float factor = share * (by_value ? class_weights_[index] : weight);
      const auto [loss, slope] = term(values[at], target[at]);
      total += factor * loss;
      if (gradient) gradient[at] = scale * factor * slope;
    }
  }
  return static_cast<float>(total);
}

float StandardLoss::elementwise(const float* values, const float* target, float* gradient, float scale) const {
  const auto mean = [&](auto term) { return weighted_mean(values, target, gradient, scale, term); };
  switch (objective_.loss) {
    case Loss::BinaryCrossEntropy:
      return mean([smoothing = objective_.label_smoothing](float logit, float label) {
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
  const int chosen = layout_.choice(target, position, 0.5F);
  const float first = target[layout_.start(position)];
  const bool blank = layout_.positions() > 1 && chosen == 0 && (layout_.classes == 1 ? first < 0 : first == 0);
  return blank ? kNone : chosen;
}

int StandardLoss::predicted_class(const float* values, int64_t position) const {
  return layout_.choice(values, position, threshold());
}

void StandardLoss::judge(const float* values, const float* target, SampleLoss& result) const {
  const bool by_value = answers_ == Answers::OnePerValue;
  const int64_t answers = by_value ? layout_.size() : layout_.positions();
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
  const Buffer row(layout_.classes);
  for (int i = 0; i < layout_.classes; ++i) row.data()[i] = values[layout_.start(position) + i * layout_.inner];
  if (objective_.loss == Loss::CrossEntropy) softmax(row.data(), objective_.beta, row.data(), layout_.classes);
  if (objective_.loss == Loss::BinaryCrossEntropy) std::ranges::transform(row.span(), row.data(), logistic);
  return {row.span().begin(), row.span().end()};
}

Losses standard_losses(const Plan& plan) {
  Losses losses;
  for (const Objective* objective : objectives(plan.request))
    losses.push_back(std::make_shared<StandardLoss>(*objective, class_layout(plan, *objective)));
  return losses;
}

}  // namespace hone
