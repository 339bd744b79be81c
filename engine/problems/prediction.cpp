#include "engine/problems/prediction.h"

#include <algorithm>

namespace hone {
namespace {

template <class T>
std::vector<T> first_of(const std::vector<T>& values, ptrdiff_t most) {
  return {values.begin(), values.begin() + std::min(most, std::ssize(values))};
}

struct Abridge {
  Prediction operator()(const OneClass& one) const {
    return OneClass{one.index, one.confidence, {}, one.seconds, one.repeats};
  }
  Prediction operator()(const Labels& labels) const { return Labels{first_of(labels.present, 4096)}; }
  Prediction operator()(const Values& values) const { return Values{first_of(values.values, 32)}; }
  Prediction operator()(const Mask& mask) const { return Mask{mask.shape}; }
  Prediction operator()(const Boxes& boxes) const { return boxes; }
};

}  // namespace

Prediction abridged(const Prediction& prediction) { return std::visit(Abridge(), prediction); }

std::vector<Chance> likeliest(const Prediction& prediction) {
  constexpr ptrdiff_t kUsual = 16, kMost = 4096;
  const auto* one = std::get_if<OneClass>(&prediction);
  const auto* labels = std::get_if<Labels>(&prediction);
  if (!one && !labels) return {};
  std::vector<Chance> all;
  for (const float probability : one ? one->probabilities : labels->probabilities)
    all.push_back({static_cast<int>(all.size()), probability > 0 ? std::min(probability, 1.0F) : 0});
  const ptrdiff_t likely =
      one ? 0 : std::ranges::count_if(all, [](const Chance& chance) { return chance.probability >= 0.01F; });
  const ptrdiff_t kept = std::clamp(likely, kUsual, kMost);
  std::partial_sort(all.begin(), all.begin() + std::min(kept, std::ssize(all)), all.end(),
                    [](const Chance& a, const Chance& b) { return a.probability > b.probability; });
  return first_of(all, kept);
}

}  // namespace hone
