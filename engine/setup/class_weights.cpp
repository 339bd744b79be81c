#include <algorithm>
#include <numeric>

#include "engine/model/error.h"
#include "engine/setup/steps.h"

namespace hone {
namespace {

void report_classes(const std::vector<std::string>& classes, const std::vector<int64_t>& counts,
                    Decisions& decisions) {
  std::vector<std::string> listed;
  int64_t fewest = std::ranges::max(counts);
  for (size_t output = 0; output < counts.size(); ++output) {
    if (counts[output] == 0) continue;
    listed.push_back(fmt::format("{} {}", classes[output], counts[output]));
    fewest = std::min(fewest, counts[output]);
  }
  if (listed.size() <= 20) decisions.note("Training samples by class: {}.", fmt::join(listed, ", "));
  if (listed.size() < counts.size()) {
    decisions.warn("{} of the model's {} classes have no training sample, so it will unlearn them.",
                   counts.size() - listed.size(), counts.size());
  }
  if (!decisions.given().has(keys::class_weights) && std::ranges::max(counts) >= 5 * fewest) {
    decisions.warn("The classes are unbalanced, from {} to {} samples. Judge by each class's recall, and try {}.",
                   fewest, std::ranges::max(counts), keys::class_weights.with("balanced"));
  }
}

/// Each class that occurs then has the same share of the loss.
std::vector<float> balancing_weights(const std::vector<int64_t>& counts) {
  const int64_t total = std::reduce(counts.begin(), counts.end());
  const int64_t present = std::ssize(counts) - std::ranges::count(counts, 0);
  std::vector<float> weights;
  for (const int64_t count : counts)
    weights.push_back(static_cast<float>(total) / static_cast<float>(present * std::max<int64_t>(1, count)));
  return weights;
}

}  // namespace

void choose_class_weights(Draft& draft) {
  const auto found =
      std::ranges::find_if(draft.problems, [](const auto& problem) { return !problem->classes().empty(); });
  if (found == draft.problems.end()) return;
  const Problem& problem = **found;
  const size_t position = found - draft.problems.begin();
  const Targets& targets = draft.train.targets[position];
  const ClassWeights wanted = draft.decisions.obey(keys::class_weights).value_or(ClassWeights());
  // Counting the pixels of masks means reading them all, so it is done only on demand.
  const std::vector<int64_t> counts = wanted.balanced || !targets.classes.empty()
                                          ? problem.count_classes(targets, draft.train.indices)
                                          : std::vector<int64_t>();
  require(!wanted.balanced || !counts.empty(), "{} needs one class for each sample or pixel",
          keys::class_weights.with("balanced"));
  require(wanted.numbers.empty() || std::ranges::max(wanted.numbers) > 0, "{} needs a number above 0",
          keys::class_weights);
  if (!targets.classes.empty()) report_classes(problem.classes(), counts, draft.decisions);
  draft.spec.outputs[position].class_weights = wanted.balanced ? balancing_weights(counts) : wanted.numbers;
}

}  // namespace hone
