#include <algorithm>
#include <set>

#include "engine/data/groups.h"
#include "engine/data/split.h"
#include "engine/model/error.h"
#include "engine/setup/load_data.h"
#include "engine/setup/steps.h"

namespace hone {

void warn_of_unknown_samples(const Edits& edits, const Dataset& dataset, Remarks& remarks) {
  std::set<std::string> unknown;
  for (const auto& edit : edits) unknown.insert(edit.first);
  for (size_t sample = 0; !unknown.empty() && sample < dataset.size(); ++sample)
    unknown.erase(dataset.name(sample));
  for (const std::string& name : unknown)
    remarks.warn("No sample is named \"{}\". Their names are like \"{}\".", name, dataset.name(0));
}

namespace {

/// Whether the weights that the run starts from have trained on some of its samples, and set none aside.
bool starts_from_own_samples(const Draft& draft) {
  if (!draft.earlier || draft.earlier->spec.recipe.folds == 0) return false;
  const std::set<uint64_t> trained(draft.earlier->spec.split.scored.begin(),
                                   draft.earlier->spec.split.scored.end());
  return std::ranges::any_of(draft.train.indices,
                             [&](int sample) { return trained.contains(draft.train.dataset->hashes[sample]); });
}

/// 0 unless the samples are so few, or so alike, that a share of them could neither be spared nor tell much.
int count_folds(const Draft& draft, const Grouping& grouping, const std::vector<int>& classes) {
  constexpr size_t kEnoughSamples = 250;
  const Examples& train = draft.train;
  // The samples that an earlier run set aside are the only ones that its weights have not seen.
  if (draft.earlier && draft.earlier->spec.recipe.folds == 0) return 0;
  const Settings& given = draft.decisions.given();
  // Patience would end the run's stages at other epochs than those of the folds.
  if (given.has(keys::val_split) || given[keys::patience] > 0 || train.classes().empty() ||
      draft.problems.size() > 1 || !train.dataset->rows.empty() ||
      (train.size() >= kEnoughSamples && grouping.too_few == 0))
    return 0;
  std::vector<std::vector<int>> groups = find_groups(grouping.dataset, train.indices);
  std::erase(groups, std::vector<int>());
  // The fold that holds a class's only group cannot know that class.
  std::map<int, std::vector<int>> sizes;
  for (const std::vector<int>& group : groups) {
    for (const auto& [number, count] : count_classes(group, classes)) sizes[number].push_back(count);
  }
  size_t unscorable = 0;
  for (const auto& [number, counts] : sizes) unscorable += counts.size() == 1 ? counts.front() : 0;
  if (4 * unscorable > train.size()) return 0;
  // Each fold is a whole run, so where the samples are many there are only two.
  // Each further speaker teaches much, though, so a few of them are held out one at a time.
  const bool few_speakers = train.dataset->sounds && grouping.too_few > 0;
  const int folds = few_speakers                    ? std::clamp(static_cast<int>(groups.size()), 2, 4)
                    : train.size() < kEnoughSamples ? 3
                                                    : 2;
  return std::ssize(groups) >= folds ? folds : 0;
}

/// Throws unless the run can have the folds that the user has asked for: all of them or, with `one`, just one.
void check_folds(const Draft& draft, const Grouping& grouping, int folds, bool one) {
  const Examples& train = draft.train;
  require(one || (!train.classes().empty() && draft.problems.size() == 1),
          "a single run cross-validates only a classifier. Leave out {}, or make it a search of one trial",
          keys::folds);
  require(one || draft.decisions.given()[keys::patience].value_or(0) == 0,
          "{} would end each fold at another epoch. Leave it out, or leave out {}", keys::patience, keys::folds);
  require(train.dataset->rows.empty() || !train.dataset->groups.empty(),
          "folds of one recording's windows would overlap. Name the recordings' column with {}", keys::group);
  std::vector<std::vector<int>> groups = find_groups(grouping.dataset, train.indices);
  std::erase(groups, std::vector<int>());
  require(std::ssize(groups) >= folds, "the samples make only {} groups that can be held out. Lower {}",
          groups.size(), keys::folds);
}

Split split_at_fold(const std::vector<int>& samples, const std::vector<int>& turns, int folds, int fold) {
  Split split;
  for (const int sample : samples)
    (turns[sample] % folds + 1 == fold ? split.validation : split.train).push_back(sample);
  return split;
}

/// Leaves out the test photos of data that comes with a split. Returns its own sides, unless the user chose others.
std::optional<Split> own_split(Draft& draft) {
  Examples& train = draft.train;
  const std::vector<DataPart>& parts = train.dataset->parts;
  if (parts.empty()) return std::nullopt;
  if (std::erase_if(train.indices, [&](int sample) { return parts[sample] == DataPart::Test; }) > 0)
    draft.decisions.note("The test photos are left out. Give their folder with {} to score the file on them.",
                         keys::test);
  Split split;
  for (const int sample : train.indices)
    (parts[sample] == DataPart::Validation ? split.validation : split.train).push_back(sample);
  const Settings& given = draft.decisions.given();
  const bool overruled = has_separate_validation(draft) || given.has(keys::val_split) || given.has(keys::folds) ||
                         given.has(keys::fold);
  return overruled || split.validation.empty() ? std::nullopt : std::optional(split);
}

void warn_of_changed_split(Draft& draft) {
  const RunSpec& before = draft.earlier->spec;
  const bool same_data = before.data.hash == draft.spec.data.hash;
  if (draft.spec.recipe.folds == 0 &&
      (draft.spec.split.set_aside.empty() || (same_data && before.split.set_aside == draft.spec.split.set_aside)))
    return;
  draft.decisions.warn(
      "Samples that the run in {} trained on may now validate this one, whose scores would then be too high. Give "
      "samples that neither has seen with {}.",
      draft.earlier->folder.string(), keys::val);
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

std::string describe_split(const RunSpec& spec) {
  if (spec.recipe.folds == 0)
    return fmt::format("{} samples to train on, {} to validate with.", spec.split.train_samples,
                       spec.split.validation_samples);
  return fmt::format(
      "{} samples to train on. Cross-validation in {} folds scores the run, so that all of them can train.",
      spec.split.train_samples, spec.recipe.folds);
}

std::string describe_few_groups(const RunSpec& spec) {
  if (spec.split.few_groups == 0) return "";
  return fmt::format(
      "The samples amount to only {} independent {}, too few for an honest estimate: the score on new data is "
      "likely to fall outside the interval. Collect each class on other days, in other places and from other "
      "subjects, or give such samples with {}.",
      spec.split.few_groups, spec.split.few_groups == 1 ? "scene or subject" : "scenes or subjects", keys::test);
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
  const std::optional<Split> own = own_split(draft);
  const bool separate = has_separate_validation(draft);
  const bool all_seen = !separate && !decisions.given().has(keys::val_split) && starts_from_own_samples(draft);
  if (all_seen) {
    decisions.warn(
        "The run in {} trained on these samples, so none of them can validate this one. Give others with {}.",
        draft.earlier->folder.string(), keys::val);
  }
  const bool splits = !separate && !own && !all_seen && decisions.given()[keys::val_split] != 0;
  const Grouping grouping = splits ? group_samples(draft) : Grouping{dataset};
  const std::vector<int> classes(train.classes().begin(), train.classes().end());
  draft.usual_folds = draft.for_training && splits ? count_folds(draft, grouping, classes) : 0;
  const bool may_fold = draft.for_training && splits && !decisions.given().has(keys::val_split);
  const int asked = may_fold ? decisions.obey(keys::folds).value_or(0) : 0;
  const int fold = may_fold ? decisions.obey(keys::fold).value_or(kNone) : kNone;
  require(fold <= asked, "{} needs {} of at least as many", keys::fold, keys::folds);
  if (asked > 0) check_folds(draft, grouping, asked, fold != kNone);
  const int folds = fold != kNone ? 0 : asked > 0 ? asked : draft.usual_folds;
  const bool sets_aside = !separate && !own && !all_seen && fold == kNone && folds == 0;
  const double share = sets_aside ? decisions.obey(keys::val_split, 0.15) : 0;
  const uint64_t seed = decisions.obey(keys::seed, 0);
  Split split = own ? *own : split_dataset(grouping.dataset, train.indices, classes, share, seed);
  if (fold > 0) {
    Split held = split_at_fold(split.train, deal_turns(grouping.dataset, split.train, classes, seed), asked, fold);
    std::tie(split.train, split.validation) = std::tie(held.train, held.validation);
  }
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
  draft.spec.recipe.folds = folds;
  draft.spec.split.few_groups = grouping.too_few;
  draft.spec.split.turns = deal_turns(grouping.dataset, train.indices, classes, seed);
  decisions.note("{}", describe_split(draft.spec));
  if (grouping.too_few > 0) decisions.warn("{}", describe_few_groups(draft.spec));
  if (draft.earlier) warn_of_changed_split(draft);
}

}  // namespace hone
