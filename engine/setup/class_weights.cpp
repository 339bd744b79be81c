#include <algorithm>
#include <numeric>

#include "engine/edit/new_model.h"
#include "engine/model/error.h"
#include "engine/setup/steps.h"
#include "engine/train/convex_head.h"

namespace hone {
namespace {

void report_classes(std::string_view what, const std::vector<std::string>& classes,
                    const std::vector<int64_t>& counts, Decisions& decisions) {
  std::vector<std::string> listed;
  for (size_t output = 0; output < counts.size(); ++output) {
    if (counts[output] > 0) listed.push_back(fmt::format("{} {}", classes[output], counts[output]));
  }
  if (!listed.empty() && listed.size() <= 20)
    decisions.note("Training {} by class: {}.", what, fmt::join(listed, ", "));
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

bool balances_by_default(Draft& draft, const std::vector<int64_t>& counts) {
  const int64_t most = std::ranges::max(counts);
  int64_t fewest = most;
  for (const int64_t count : counts) fewest = count > 0 ? std::min(fewest, count) : fewest;
  if (most < 2 * fewest) return false;
  const bool balances =
      !sets_optimizer(draft.decisions.given()) && try_head(draft, balancing_weights(counts)) > try_head(draft, {});
  if (balances) {
    draft.decisions.record(keys::class_weights, "balanced");
    draft.decisions.note(
        "The classes are uneven, from {} to {} samples. They are balanced, which raised the mean recall of a "
        "trial. {} overrules that.",
        fewest, most, keys::class_weights.with("none"));
  } else if (most >= 5 * fewest) {
    draft.decisions.warn(
        "The classes are unbalanced, from {} to {} samples. Judge by each class's recall, and try {}.", fewest,
        most, keys::class_weights.with("balanced"));
  }
  return balances;
}

}  // namespace

double try_head(Draft& draft, const std::vector<float>& class_weights) {
  const Graph& graph = draft.model.graph();
  if (untrained(draft.original) || !can_solve_head(graph, draft.problems, draft.train.size())) return NAN;
  const Features* features = frozen_features(draft);
  if (!features) return NAN;
  OutputSpec spec = draft.spec.outputs.front();
  spec.class_weights = class_weights;
  Examples examples = draft.train;
  examples.turns = draft.spec.split.turns;
  const auto loss = make_problems({spec}, graph).front()->loss(true);
  return solve_head({features, 1}, examples, *loss, draft.progress).held_out.score["mean_recall"];
}

void choose_class_weights(Draft& draft) {
  const auto found =
      std::ranges::find_if(draft.problems, [](const auto& problem) { return !problem->classes().empty(); });
  if (found == draft.problems.end()) return;
  const Problem& problem = **found;
  const size_t position = found - draft.problems.begin();
  const Targets& targets = draft.train.targets[position];
  const ClassWeights wanted = draft.decisions.obey(keys::class_weights).value_or(ClassWeights());
  // Counting the pixels of masks means reading them all, so it is done only on demand.
  std::vector<int64_t> counts =
      wanted.balanced || !targets.classes.empty() || targets.place == Targets::Place::Boxes
          ? problem.count_classes(targets, draft.train.indices)
          : std::vector<int64_t>();
  require(!wanted.balanced || !counts.empty(), "{} needs one class for each sample or pixel",
          keys::class_weights.with("balanced"));
  require(wanted.numbers.empty() || std::ranges::max(wanted.numbers) > 0, "{} needs a number above 0",
          keys::class_weights);
  const bool boxes = targets.place == Targets::Place::Boxes;
  if (!targets.classes.empty() || boxes)
    report_classes(boxes ? "boxes" : "samples", problem.classes(), counts, draft.decisions);
  // Steps are taken on windows, of which a long clip has many.
  if (draft.train.dataset->has_clips() && !counts.empty()) {
    const Examples windows = draft.train.by_window();
    counts = problem.count_classes(windows.targets[position], windows.indices);
  }
  const bool balanced = wanted.balanced || (!problem.fires() && !draft.decisions.given().has(keys::class_weights) &&
                                            !targets.classes.empty() && balances_by_default(draft, counts));
  draft.spec.outputs[position].class_weights = balanced ? balancing_weights(counts) : wanted.numbers;
  // Made-up samples are about as many as a class should have.
  for (const int output : {problem.spec().silence, problem.spec().unknown}) {
    if (balanced && output != kNone && counts[output] == 0) draft.spec.outputs[position].class_weights[output] = 1;
  }
}

}  // namespace hone
