#include <QRegularExpression>
#include <algorithm>
#include <set>

#include "engine/data/split.h"
#include "engine/model/error.h"
#include "engine/setup/load_data.h"
#include "engine/setup/steps.h"

namespace hone {
namespace {

void warn_of_unknown_samples(const Edits& edits, const Dataset& dataset, Remarks& remarks) {
  std::set<std::string> unknown;
  for (const auto& edit : edits) unknown.insert(edit.first);
  for (size_t sample = 0; !unknown.empty() && sample < dataset.size(); ++sample)
    unknown.erase(dataset.name(sample));
  for (const std::string& name : unknown)
    remarks.warn("No sample is named \"{}\". Their names are like \"{}\".", name, dataset.name(0));
}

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
  remarks.note("{} puts {} of the {} samples into {} groups.", keys::group_pattern, matched, count, groups.size());
  return dataset;
}

void warn_of_changed_split(Draft& draft) {
  const RunSpec& before = draft.earlier->spec;
  const bool same_data = before.data.hash == draft.spec.data.hash;
  if (draft.spec.split.set_aside.empty() || (same_data && before.split.set_aside == draft.spec.split.set_aside))
    return;
  draft.decisions.warn(
      "The {} not that of the run in {}. Samples that it trained on may now validate this one, whose scores would "
      "then be too high. Give samples that neither has seen with {}.",
      same_data ? "split is" : "data is split anew, as it is", draft.earlier->folder.string(), keys::val);
}

/// Of a sample's input and of what it should give. It depends on no model, and not on the other samples.
uint64_t labelled_hash(const Dataset& dataset, const Edits& edits, int sample) {
  std::string text = std::to_string(dataset.hashes[sample]);
  for (const Annotation& annotation : dataset.annotations) {
    if (!annotation.values) continue;
    const std::vector<float> values = annotation.values->at(sample);
    text += annotation.class_names.empty() ? std::to_string(hash_of(values))
                                           : annotation.class_names[static_cast<size_t>(values[0])];
  }
  if (const auto edit = edits.find(dataset.name(sample)); edit != edits.end()) text += edit->second;
  return content_hash(to_bytes(text).span());
}

}  // namespace

bool is_excluded(const Edits& edits, const Dataset& dataset, int sample) {
  const auto edit = edits.empty() ? edits.end() : edits.find(dataset.name(sample));
  return edit != edits.end() && edit->second.empty();
}

void record_split(Task& task) {
  constexpr size_t kMostHashes = 100'000;
  SplitSpec& split = task.spec.split;
  split = {.separate = has_separate_validation(task),
           .train_samples = std::ssize(task.train),
           .validation_samples = std::ssize(task.validation)};
  if (!split.separate) split.set_aside = task.validation.indices;
  for (int sample = 0; sample < std::ssize(*task.train.dataset); ++sample) {
    if (!std::ranges::binary_search(task.train.indices, sample) &&
        !std::ranges::binary_search(split.set_aside, sample))
      split.left_out.push_back(sample);
  }
  for (const int sample : some_of(task.train.indices, 64))
    split.trained.push_back(task.train.dataset->hashes[sample]);
  const Examples& scored = task.scored();
  const Edits edits = split.separate ? Edits() : task.spec.data.edits;
  for (const int sample : scored.indices) split.scored_on += labelled_hash(*scored.dataset, edits, sample);
  for (const int sample : some_of(scored.indices, kMostHashes))
    split.scored.push_back(scored.dataset->hashes[sample]);
}

void split_data(Draft& draft) {
  Decisions& decisions = draft.decisions;
  Examples& train = draft.train;
  const Dataset& dataset = *train.dataset;
  const Edits& edits = draft.spec.data.edits;
  warn_of_unknown_samples(edits, dataset, decisions);
  std::erase_if(train.indices, [&](int sample) { return is_excluded(edits, dataset, sample); });
  const bool separate = has_separate_validation(draft);
  const double share = separate ? 0 : decisions.obey(keys::val_split, 0.15);
  const std::optional<std::string> pattern =
      share > 0 && !dataset.names.empty() ? decisions.obey(keys::group_pattern) : std::nullopt;
  Split split =
      split_dataset(pattern ? grouped_by_name(dataset, *pattern, decisions) : dataset, train.indices,
                    {train.classes().begin(), train.classes().end()}, share, decisions.obey(keys::seed, 0));
  train.indices = std::move(split.train);
  require(train.size() > 0, "no sample is left to train on. Lower {}, or exclude fewer", keys::val_split);
  decisions.append({.warnings = split.warnings});
  if (separate) {
    decisions.append({.warnings = check_overlap(dataset, *draft.validation.dataset)});
  } else {
    draft.validation = train;
    draft.validation.indices = std::move(split.validation);
  }
  record_split(draft);
  if (!draft.for_training) return decisions.note("Using the {} validation samples.", draft.validation.size());
  draft.spec.data.hash = data_hash(draft);
  decisions.note("{} samples to train on, {} to validate with.", train.size(), draft.validation.size());
  if (draft.earlier) warn_of_changed_split(draft);
}

}  // namespace hone
