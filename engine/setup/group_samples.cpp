// Which samples are not independent: by the data's own groups, by their names, and by their looks.
#include <QRegularExpression>
#include <algorithm>
#include <set>

#include "engine/data/groups.h"
#include "engine/data/sound/speakers.h"
#include "engine/data/text.h"
#include "engine/edit/new_model.h"
#include "engine/model/error.h"
#include "engine/setup/look_alikes.h"
#include "engine/setup/steps.h"

namespace hone {
namespace {

/// A sample whose name does not match keeps the group that it had, or is one by itself.
Dataset grouped_by_name(Dataset dataset, const std::string& pattern, Remarks& remarks) {
  const QRegularExpression expression(QString::fromStdString(pattern));
  require(expression.captureCount() > 0, "{} needs a regular expression with a part in brackets, such as (.*)_\\d+",
          keys::group_pattern);
  const auto count = static_cast<int>(dataset.size());
  for (int sample = static_cast<int>(dataset.groups.size()); sample < count; ++sample)
    dataset.groups.push_back(sample);
  const int first = std::ranges::max(dataset.groups) + 1;
  std::map<QString, int> groups;
  int matched = 0;
  for (int sample = 0; sample < count; ++sample) {
    const QRegularExpressionMatch match = expression.match(QString::fromStdString(dataset.names[sample]));
    if (!match.hasMatch()) continue;
    dataset.groups[sample] =
        groups.try_emplace(match.captured(1), first + static_cast<int>(groups.size())).first->second;
    ++matched;
  }
  require(matched > 0, "{} matches no sample. Their names are like \"{}\"", keys::group_pattern,
          dataset.names.front());
  remarks.note("{} puts {} of the {} samples into {}.", keys::group_pattern, matched, count,
               count_of(groups.size(), "group"));
  return dataset;
}

void group_by_speaker(Dataset& dataset, const Examples& examples, Remarks& remarks) {
  dataset.groups = find_speakers(dataset.sounds->clips(), examples.classes());
  if (dataset.groups.empty()) {
    return remarks.warn(
        "The files' names show no speakers or recordings to keep apart. If one is on both sides of the "
        "split, the score is too high for new ones. {} names them.",
        keys::group_pattern);
  }
  remarks.note(
      "The files' names show {} speakers or recordings, and each stays on one side of the split. {} overrules "
      "that.",
      std::ranges::max(dataset.groups) + 1, keys::group_pattern);
}

size_t count_present_classes(const Examples& examples) {
  std::set<int> present;
  for (const int sample : examples.indices)
    present.insert(examples.classes().empty() ? 0 : examples.classes()[sample]);
  return present.size();
}

/// Only as many groups as samples make an interval true. It is far off where a few groups hold most samples.
int count_if_too_few(const Dataset& dataset, const Examples& examples, double fewest) {
  const double groups = effective_count(find_groups(dataset, examples.indices));
  const bool too_few = groups < fewest && 2 * groups <= static_cast<double>(examples.size());
  return too_few ? static_cast<int>(std::lround(groups)) : 0;
}

}  // namespace

const Features* frozen_features(Draft& draft) {
  const Examples all = [&] {
    Examples examples = all_samples(draft.train.dataset);
    examples.normalization = draft.train.normalization;
    examples.stream = draft.stream;
    return examples;
  }();
  const Graph& graph = draft.model.graph();
  if (draft.features || !features_fit(graph, all.size())) return draft.features.get();
  const Setup* lender = draft.lender;
  // As the head's stage will want them.
  const Arithmetic arithmetic = draft.storage.empty() ? Arithmetic::Float : Arithmetic::Rounded;
  const bool lent = lender && lender->features && lender->features->arithmetic == arithmetic &&
                    lender->train.dataset == all.dataset && lender->train.normalization == all.normalization &&
                    lender->machine.backend == draft.machine.backend &&
                    lender->original.graph() == draft.original.graph() &&
                    feature_tensor(lender->model.graph()) == feature_tensor(graph);
  draft.features = lent ? lender->features
                        : std::make_shared<const Features>(
                              measure_features(graph, all, draft.machine, draft.progress, arithmetic));
  return draft.features.get();
}

Grouping group_samples(Draft& draft) {
  constexpr double kFewestNamed = 10;
  constexpr double kFewestScenesInAClass = 20;
  Decisions& decisions = draft.decisions;
  const Examples& train = draft.train;
  Grouping grouping{*train.dataset};
  Dataset& dataset = grouping.dataset;
  if (const auto pattern = dataset.names.empty() ? std::nullopt : decisions.obey(keys::group_pattern))
    dataset = grouped_by_name(std::move(dataset), *pattern, decisions);
  if (dataset.sounds && dataset.groups.empty()) group_by_speaker(dataset, train, decisions);
  // A table's windows have warnings of their own.
  if (!dataset.groups.empty() && dataset.rows.empty())
    grouping.too_few = count_if_too_few(dataset, train, kFewestNamed);
  const Features* features = dataset.form.photos && !train.classes().empty() && !untrained(draft.original)
                                 ? frozen_features(draft)
                                 : nullptr;
  const std::vector<std::pair<int, int>> pairs =
      features ? find_look_alikes(*features, train, draft.spec.known_classes(1) > 0)
               : std::vector<std::pair<int, int>>();
  if (pairs.empty()) return grouping;
  Dataset joined = join_groups(dataset, pairs);
  const std::vector<std::vector<int>> groups = find_groups(joined, train.indices);
  decisions.note("Photos that look alike to this model, such as \"{}\" and \"{}\", stay on one side of the split.",
                 dataset.name(pairs.front().first), dataset.name(pairs.front().second));
  if (!draft.for_training)
    decisions.warn(
        "Another model finds other look-alikes, so a few of these samples may have trained a tuned one.");
  const size_t classes = count_present_classes(train);
  grouping.too_few = std::max(
      grouping.too_few, count_if_too_few(joined, train, kFewestScenesInAClass * static_cast<double>(classes)));
  // A class that is all one scene could be either trained on or scored, but not both. It keeps the groups it had.
  std::map<int, int> scenes;
  for (const std::vector<int>& group : groups) {
    if (!group.empty()) ++scenes[train.classes()[group.front()]];
  }
  std::vector<std::pair<int, int>> usable;
  std::ranges::copy_if(pairs, std::back_inserter(usable),
                       [&](const auto& pair) { return scenes[train.classes()[pair.first]] > 1; });
  dataset = join_groups(std::move(dataset), usable);
  return grouping;
}

}  // namespace hone
