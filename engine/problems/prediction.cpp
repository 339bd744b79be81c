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

}  // namespace hone
