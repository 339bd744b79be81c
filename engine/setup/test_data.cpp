#include "engine/setup/test_data.h"

#include <algorithm>
#include <unordered_set>

#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/setup/load_data.h"

namespace hone {
namespace {

void warn_of_seen_samples(Setup& setup, const Dataset& test) {
  std::unordered_set<uint64_t> seen;
  for (const Examples* examples : {&setup.train, &setup.validation}) {
    for (const int sample : examples->indices) seen.insert(examples->dataset->hashes[sample]);
  }
  const auto repeated = std::ranges::count_if(test.hashes, [&](uint64_t hash) { return seen.contains(hash); });
  if (repeated > 0)
    setup.remarks.warn("{} of the {} test samples also train or validate, so the test score is too high.", repeated,
                       test.size());
}

}  // namespace

void load_test_data(Setup& setup, const Progress& progress, const Setup* lender) {
  const Settings& settings = setup.settings;
  const std::optional<std::vector<Path>> paths = settings[keys::test];
  if (!paths) return;
  DataRequest request = data_request(setup);
  // A table's target columns serve for every file.
  const bool columns = !setup.spec.data.features.empty() && !settings.has(keys::test_targets) &&
                       !is_regular_file(Path(settings.text(keys::targets)));
  Examples test;
  run_with_threads(setup.machine.threads, [&] {
    const bool lent = lender && lender->test.dataset && lender->data_key == setup.data_key;
    test = all_samples(
        lent ? lender->test.dataset
             : read_paths(request, *paths, settings.texts(columns ? keys::targets : keys::test_targets), progress));
  });
  const Dataset& dataset = *test.dataset;
  require(!setup.train.dataset || dataset.form.pixels == setup.train.dataset->form.pixels,
          "one of {} and {} holds pixels of 0 to 255, and the other does not. Store both the same way", keys::data,
          keys::test);
  const OutputSpec& first = setup.spec.outputs.front();
  require(first.reconstructs || dataset.annotation(first.index),
          "the test data has no targets. Give them with {}, or put the photos in a folder for each class",
          keys::test_targets);
  bind_targets(setup, test, {});
  const auto unknown = std::ranges::find(test.classes(), kNone);
  if (unknown != test.classes().end())
    fail("the test sample {} has a class that the model has no output for",
         dataset.name(unknown - test.classes().begin()));
  if (!dataset.skipped.empty())
    setup.remarks.warn("Skipped {} of the test data, such as {}: {}", dataset.skipped.size(),
                       dataset.skipped[0].name, dataset.skipped[0].reason);
  warn_of_seen_samples(setup, dataset);
  setup.test = std::move(test);
  assemble(setup);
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
