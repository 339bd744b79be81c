#include "engine/problems/prediction.h"

#include <algorithm>

namespace hone {
namespace {

template <class T>
std::vector<T> first_few(const std::vector<T>& values) {
  constexpr ptrdiff_t kMostKept = 32;
  return {values.begin(), values.begin() + std::min(kMostKept, std::ssize(values))};
}

struct Abridge {
  Prediction operator()(const OneClass& one) const { return OneClass{one.index, one.confidence}; }
  Prediction operator()(const Labels& labels) const { return Labels{first_few(labels.present)}; }
  Prediction operator()(const Values& values) const { return Values{first_few(values.values)}; }
  Prediction operator()(const Mask& mask) const { return Mask{mask.shape}; }
};

}  // namespace

Prediction abridged(const Prediction& prediction) { return std::visit(Abridge(), prediction); }

}  // namespace hone
