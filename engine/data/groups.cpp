#include "engine/data/groups.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "engine/model/random.h"

namespace hone {

std::vector<std::vector<int>> find_groups(const Dataset& dataset, const std::vector<int>& samples) {
  const auto count = static_cast<int>(dataset.size());
  std::unordered_map<int, uint64_t> contents;
  if (!dataset.groups.empty()) {
    for (int sample = 0; sample < count; ++sample)
      contents[dataset.groups[sample]] += Random(dataset.hashes[sample]).next();
  }
  std::unordered_map<uint64_t, size_t> places;
  std::vector<std::vector<int>> groups;
  for (int sample = 0; sample < count; ++sample) {
    const uint64_t key = dataset.groups.empty() ? dataset.hashes[sample] : contents[dataset.groups[sample]];
    const size_t place = places.try_emplace(key, groups.size()).first->second;
    if (place == groups.size()) groups.emplace_back();
    if (std::ranges::binary_search(samples, sample)) groups[place].push_back(sample);
  }
  return groups;
}

double effective_count(const std::vector<std::vector<int>>& groups) {
  double sum = 0;
  double squares = 0;
  for (const std::vector<int>& group : groups) {
    sum += static_cast<double>(group.size());
    squares += static_cast<double>(group.size() * group.size());
  }
  return sum > 0 ? sum * sum / squares : 0;
}

Dataset join_groups(Dataset dataset, const std::vector<std::pair<int, int>>& pairs) {
  std::vector<int> leaders(dataset.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  for (const std::vector<int>& group : find_groups(dataset, leaders)) {
    for (const int sample : group) leaders[sample] = group.front();
  }
  const auto leader_of = [&](int sample) {
    while (leaders[sample] != sample) sample = leaders[sample] = leaders[leaders[sample]];
    return sample;
  };
  for (const auto& [one, other] : pairs) {
    const int leader = leader_of(one);
    leaders[leader_of(other)] = leader;
  }
  dataset.groups.clear();
  for (int sample = 0; sample < std::ssize(leaders); ++sample) dataset.groups.push_back(leader_of(sample));
  return dataset;
}

std::vector<int> deal_turns(const Dataset& dataset, const std::vector<int>& samples,
                            const std::vector<int>& classes, uint64_t seed) {
  constexpr int kRound = 60;
  std::vector<std::vector<int>> groups = find_groups(dataset, samples);
  std::erase(groups, std::vector<int>());
  Random(seed).shuffle(groups);
  std::ranges::stable_sort(groups, {}, [&](const std::vector<int>& group) {
    return std::pair(classes.empty() ? 0 : classes[group.front()], -std::ssize(group));
  });
  std::vector<int> turns(dataset.size());
  for (size_t turn = 0; turn < groups.size(); ++turn) {
    for (const int sample : groups[turn]) turns[sample] = static_cast<int>(turn % kRound);
  }
  return turns;
}

}  // namespace hone
