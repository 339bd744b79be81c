#include "engine/setup/further_data.h"

#include <algorithm>
#include <unordered_set>

#include "engine/data/split.h"
#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/setup/load_data.h"

namespace hone {
namespace {

void warn_of_seen_samples(Setup& setup, const Dataset& test) {
  std::unordered_set<uint64_t> seen;
  for (const Examples* examples : {&setup.train, &setup.validation, &setup.old}) {
    for (const int sample : examples->indices) seen.insert(examples->dataset->hashes[sample]);
  }
  const auto repeated = std::ranges::count_if(test.hashes, [&](uint64_t hash) { return seen.contains(hash); });
  if (repeated > 0)
    setup.remarks.warn("{} of the {} test samples also train or validate, so the test score is too high.", repeated,
                       test.size());
}

/// Data beside the training data, which must be of its kind.
struct FurtherData {
  std::string_view name;
  const Key<std::vector<Path>>& paths;
  const Key<keys::Words>& targets;
  Examples Task::*examples;
};

/// The examples have targets if the data has any.
Examples read_further(Setup& setup, const FurtherData& kind, const Progress& progress, const Setup* lender) {
  const Settings& settings = setup.settings;
  const DataRequest request = data_request(setup);
  // A table's target columns serve for every file.
  const bool columns = !setup.spec.data.features.empty() && !settings.has(kind.targets) &&
                       !is_regular_file(Path(settings.text(keys::targets)));
  Examples examples;
  run_with_threads(setup.machine.threads, [&] {
    const bool lent = lender && (lender->*kind.examples).dataset && lender->data_key == setup.data_key;
    examples = all_samples(lent ? (lender->*kind.examples).dataset
                                : read_paths(request, settings[kind.paths].value_or(std::vector<Path>()),
                                             settings.texts(columns ? keys::targets : kind.targets), progress));
  });
  const Dataset& dataset = *examples.dataset;
  require(!setup.train.dataset || dataset.form.pixels == setup.train.dataset->form.pixels,
          "one of {} and {} holds pixels of 0 to 255, and the other does not. Store both the same way", keys::data,
          kind.paths);
  if (setup.problems.front()->has_targets_in(dataset)) bind_targets(setup, examples, {});
  const auto unknown = std::ranges::find(examples.classes(), kNone);
  if (unknown != examples.classes().end())
    fail("in the {} data, {} has a class that the model has no output for", kind.name,
         dataset.name(unknown - examples.classes().begin()));
  if (!dataset.skipped.empty())
    setup.remarks.warn("Skipped {} of the {} data, such as {}: {}", dataset.skipped.size(), kind.name,
                       dataset.skipped[0].name, dataset.skipped[0].reason);
  return examples;
}

OldDataSpec split_old_data(const Examples& old, const Recipe& recipe) {
  // Of fewer samples, replay needs them all, and a share would measure little.
  const size_t fewest = old.targets.empty() && recipe.clutter == 0 ? 1000 : 50;
  const double share = old.size() < fewest ? 0 : 0.2;
  return {fingerprint(*old.dataset),
          split_dataset(*old.dataset, old.indices, {old.classes().begin(), old.classes().end()}, share, recipe.seed)
              .validation};
}

}  // namespace

void load_test_data(Setup& setup, const Progress& progress, const Setup* lender) {
  if (!setup.settings.has(keys::test)) return;
  Examples test = read_further(setup, {"test", keys::test, keys::test_targets, &Task::test}, progress, lender);
  require(!test.targets.empty(),
          "the test data has no targets. Give them with {}, or put the files in a folder for each class",
          keys::test_targets);
  warn_of_seen_samples(setup, *test.dataset);
  setup.test = std::move(test);
  assemble(setup);
}

void load_old_data(Setup& setup, const Progress& progress, const Setup* lender) {
  if (!setup.settings.has(keys::keep_data)) return;
  Examples old = read_further(setup, {"old", keys::keep_data, keys::keep_targets, &Task::old}, progress, lender);
  require(old.size() > 0, "the old data has no samples");
  const OldDataSpec spec = setup.spec.old_data ? *setup.spec.old_data : split_old_data(old, setup.spec.recipe);
  require(spec.hash == fingerprint(*old.dataset), "the old data has changed since the run started");
  setup.spec.old_data = spec;
  const auto set_aside = [&](int sample) { return std::ranges::binary_search(spec.set_aside, sample); };
  const std::unordered_set<uint64_t> replayed(old.dataset->hashes.begin(), old.dataset->hashes.end());
  const Examples& scored = setup.scored();
  if (const auto repeated = std::ranges::count_if(
          scored.indices, [&](int sample) { return replayed.contains(scored.dataset->hashes[sample]); }))
    setup.remarks.warn("{} of the samples that score the run are also in the old data, so the score is too high.",
                       repeated);
  setup.old = setup.old_validation = old;
  std::erase_if(setup.old.indices, set_aside);
  std::erase_if(setup.old_validation.indices, std::not_fn(set_aside));
  setup.remarks.note("{} old samples to replay, {} to measure what is kept.", setup.old.size(),
                     setup.old_validation.size());
  assemble(setup);
}

void reload_old_data(Setup& setup, const Settings& given, const Progress& progress) {
  try {
    if (setup.train.dataset) load_old_data(setup, progress);
  } catch (const Error& error) {
    if (given.has(keys::keep_data)) throw;
    setup.remarks.warn("There is no score on old samples: {}.", error.what());
  }
}

void reload_test_data(Setup& setup, const Settings& given, const Progress& progress) {
  require(setup.settings.has(keys::test) || !given.has(keys::test_targets), "{} needs {}", keys::test_targets,
          keys::test);
  try {
    load_test_data(setup, progress);
  } catch (const Error& error) {
    if (given.has(keys::test) || given.has(keys::test_targets)) throw;
    setup.remarks.warn("There is no test score: {}.", error.what());
  }
}

}  // namespace hone
