#include "engine/runs/version_1_split.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/model/random.h"

namespace hone::version_1 {

Split split_again(const Dataset& dataset, const std::vector<int>& samples, const std::vector<int>& classes,
                  double fraction, uint64_t seed) {
  const auto choose = [&](std::vector<std::vector<int>> groups, Split& split) {
    Sides sides(groups, classes, split);
    const auto offer = [&](std::vector<int>& group, const auto& gain_of) {
      double gain = 0;
      for (const auto& [number, count] : count_classes(group, classes)) gain += gain_of(number, count);
      if (gain > 0) sides.set_aside(group);
    };
    Random(seed).shuffle(groups);
    for (std::vector<int>& group : groups) {
      offer(group, [&](int number, int count) {
        const double missing = fraction * sides.totals[number] - sides.taken[number];
        return (std::abs(missing) - std::abs(missing - count)) / sides.totals[number];
      });
    }
    std::ranges::stable_sort(groups, {}, &std::vector<int>::size);
    for (std::vector<int>& group : groups) {
      offer(group, [&](int number, int) { return sides.taken[number] == 0 ? 1 : 0; });
      split.train.insert(split.train.end(), group.begin(), group.end());
    }
  };
  return split_dataset(dataset, samples, classes, fraction, choose);
}

}  // namespace hone::version_1
