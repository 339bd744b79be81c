#include "engine/data/split.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "engine/data/groups.h"
#include "engine/data/text.h"
#include "engine/model/error.h"
#include "engine/model/random.h"

namespace hone {
namespace {

using Indices = std::vector<int>;
using Counts = std::map<int, int>;

int class_of(const Indices& classes, int sample) { return classes.empty() ? 0 : classes[sample]; }

std::string class_name(const Dataset& dataset, const Indices& classes, int sample) {
  for (const Annotation& annotation : dataset.annotations) {
    if (!annotation.class_names.empty())
      return annotation.class_names[static_cast<size_t>(annotation.values->at(sample)[0])];
  }
  return std::to_string(classes[sample]);
}

bool overlap(const Dataset& dataset, int earlier, int later) {
  return dataset.rows[earlier].second > dataset.rows[later].first;
}

/// Takes the classes that have one recording out of `groups`, and sets the last windows of each aside.
void split_in_time(const Dataset& dataset, std::vector<Indices>& groups, const Indices& classes, double fraction,
                   Split& split) {
  Counts recordings;
  for (const Indices& group : groups) {
    for (const auto& [number, count] : count_classes(group, classes)) ++recordings[number];
  }
  std::map<int, Indices> alone;
  for (Indices& group : groups) {
    Indices rest;
    for (const int sample : group) {
      const int number = class_of(classes, sample);
      (recordings[number] == 1 ? alone[number] : rest).push_back(sample);
    }
    group = std::move(rest);
  }
  for (const auto& [number, windows] : alone) {
    const long count = std::ssize(windows);
    auto cut = windows.end() - std::min(count - 1, std::max(1L, std::lround(fraction * double(count))));
    while (cut != windows.end() && overlap(dataset, windows.front(), *cut)) ++cut;
    split.train.insert(split.train.end(), windows.begin(), cut);
    split.validation.insert(split.validation.end(), cut, windows.end());
  }
  if (split.validation.empty()) return;
  split.warnings.push_back(
      "Where there is only one recording to learn from, its end is set aside for validation. Expect a lower score "
      "on new recordings.");
}

/// A number from 0 to 1 for a group. It depends on the seed and the group's first sample, and on nothing else.
double draw_for(const Dataset& dataset, const Indices& group, uint64_t seed) {
  return Random(seed).fork(dataset.hashes[group.front()]).uniform();
}

/// Sets aside each group whose draw is below the fraction. Only a class that would then have no validation sample,
/// or far more than its share, departs from the draws.
void split_by_draw(const Dataset& dataset, std::vector<Indices> groups, const Indices& classes, double fraction,
                   uint64_t seed, Split& split) {
  std::erase(groups, Indices());
  std::ranges::stable_sort(groups, {}, [&](const Indices& group) { return draw_for(dataset, group, seed); });
  Sides sides(groups, classes, split);
  const double most = std::max(2 * fraction, fraction + 0.2);
  for (Indices& group : groups) {
    if (draw_for(dataset, group, seed) >= fraction) break;
    const auto fits = [&](const auto& one) {
      return sides.taken[one.first] + one.second <= most * sides.totals[one.first];
    };
    if (std::ranges::all_of(count_classes(group, classes), fits)) sides.set_aside(group);
  }
  std::ranges::stable_sort(groups, {}, &Indices::size);
  for (Indices& group : groups) {
    if (std::ranges::any_of(group, [&](int sample) { return sides.taken[class_of(classes, sample)] == 0; }))
      sides.set_aside(group);
    split.train.insert(split.train.end(), group.begin(), group.end());
  }
}

/// Leaves out validation samples that repeat a training sample, or share rows with one. Both lists are ascending.
void separate(const Dataset& dataset, Split& split) {
  std::unordered_set<uint64_t> trained;
  for (const int sample : split.train) trained.insert(dataset.hashes[sample]);
  size_t removed =
      std::erase_if(split.validation, [&](int sample) { return trained.contains(dataset.hashes[sample]); });
  if (!dataset.rows.empty()) {
    // Training gives way, as it has more windows to spare.
    removed += std::erase_if(split.train, [&](int sample) {
      const auto next = std::ranges::lower_bound(split.validation, sample);
      return (next != split.validation.end() && overlap(dataset, sample, *next)) ||
             (next != split.validation.begin() && overlap(dataset, *(next - 1), sample));
    });
  }
  if (removed == 0) return;
  split.warnings.push_back(
      fmt::format("Left out {} that training and validation would have shared, whole or in part.",
                  count_of(removed, "sample")));
}

void warn_of_duplicates(const Dataset& dataset, const Indices& samples, const Indices& classes, Split& split) {
  std::unordered_map<uint64_t, int> firsts;
  std::vector<std::pair<int, int>> repeats;
  std::vector<std::pair<int, int>> conflicts;
  for (const int sample : samples) {
    const int first = firsts.try_emplace(dataset.hashes[sample], sample).first->second;
    if (first == sample) continue;
    (class_of(classes, first) == class_of(classes, sample) ? repeats : conflicts).emplace_back(first, sample);
  }
  const auto warn = [&](const auto& pairs, std::string_view what, std::string_view outcome) {
    if (pairs.empty()) return;
    split.warnings.push_back(fmt::format("Found {}{}, such as {} and {}. {}", count_of(pairs.size(), "duplicate"),
                                         what, in_quotes(dataset.name(pairs[0].first)),
                                         in_quotes(dataset.name(pairs[0].second)), outcome));
  };
  warn(repeats, "", "Copies are never on both sides of the split.");
  warn(conflicts, " with conflicting labels", "Correct or remove them.");
}

void warn_of_small_classes(const Dataset& dataset, const Indices& samples, const Indices& classes, Split& split) {
  Counts seen = count_classes(split.validation, classes);
  std::vector<std::string> names;
  for (const int sample : samples) {
    if (seen[class_of(classes, sample)]++ == 0 && !classes.empty())
      names.push_back(class_name(dataset, classes, sample));
  }
  if (split.validation.empty()) {
    split.warnings.push_back("There are too few independent samples to set any aside for validation.");
  } else if (!names.empty()) {
    split.warnings.push_back(
        fmt::format("These classes have too few independent samples to validate: {}.", list_of(names)));
  }
}

}  // namespace

Counts count_classes(const Indices& samples, const Indices& classes) {
  Counts counts;
  for (const int sample : samples) ++counts[class_of(classes, sample)];
  return counts;
}

Sides::Sides(const std::vector<Indices>& groups, const Indices& classes, Split& split)
    : classes_(classes), split_(split) {
  for (const Indices& group : groups) {
    for (const int sample : group) ++totals[class_of(classes, sample)];
  }
}

void Sides::set_aside(Indices& group) {
  for (const auto& [number, count] : count_classes(group, classes_)) {
    if (taken[number] + count == totals[number]) return;
  }
  for (const int sample : group) ++taken[class_of(classes_, sample)];
  split_.validation.insert(split_.validation.end(), group.begin(), group.end());
  group.clear();
}

Split split_dataset(const Dataset& dataset, const Indices& samples, const Indices& classes, double fraction,
                    uint64_t seed) {
  return split_dataset(dataset, samples, classes, fraction, [&](std::vector<Indices> groups, Split& split) {
    split_by_draw(dataset, std::move(groups), classes, fraction, seed, split);
  });
}

Split split_dataset(const Dataset& dataset, const Indices& samples, const Indices& classes, double fraction,
                    const std::function<void(std::vector<Indices>, Split&)>& choose) {
  require(fraction >= 0 && fraction < 1, "the validation share is {}, but must be at least 0 and below 1",
          fraction);
  Indices ascending = samples;
  std::ranges::sort(ascending);
  Split split;
  warn_of_duplicates(dataset, ascending, classes, split);
  if (fraction == 0) {
    split.train = ascending;
    return split;
  }
  std::vector<Indices> groups = find_groups(dataset, ascending);
  if (!dataset.rows.empty()) split_in_time(dataset, groups, classes, fraction, split);
  choose(std::move(groups), split);
  std::ranges::sort(split.train);
  std::ranges::sort(split.validation);
  separate(dataset, split);
  warn_of_small_classes(dataset, ascending, classes, split);
  return split;
}

std::vector<int> some_of(std::vector<int> samples, size_t most) {
  Random(0).shuffle(samples);
  samples.resize(std::min(most, samples.size()));
  return samples;
}

std::vector<std::string> check_overlap(const Dataset& train, const Dataset& validation) {
  const std::unordered_set<uint64_t> trained(train.hashes.begin(), train.hashes.end());
  const auto repeated = [&](uint64_t hash) { return trained.contains(hash); };
  const auto first = std::ranges::find_if(validation.hashes, repeated);
  if (first == validation.hashes.end()) return {};
  return {
      fmt::format("The training data also holds {} of the {} for validation, such as {}, so the validation score "
                  "is too high. Remove them from one of the two.",
                  std::ranges::count_if(validation.hashes, repeated), count_of(validation.size(), "sample"),
                  in_quotes(validation.name(first - validation.hashes.begin())))};
}

}  // namespace hone
