#include <algorithm>
#include <set>

#include "engine/data/split.h"
#include "engine/model/error.h"
#include "engine/project/fitting.h"

namespace hone {

void split_data(Task& task) {
  Examples& train = task.train;
  const Dataset& dataset = *train.dataset;
  const auto& edits = task.settings.edits;
  std::set<std::string> unknown;
  for (const auto& edit : edits) unknown.insert(edit.first);
  for (size_t sample = 0; !unknown.empty() && sample < dataset.size(); ++sample)
    unknown.erase(dataset.name(sample));
  for (const std::string& name : unknown)
    task.warnings.push_back(
        fmt::format("No sample is named \"{}\". Their names are like \"{}\".", name, dataset.name(0)));
  std::erase_if(train.indices, [&](int sample) {
    const auto edit = edits.empty() ? edits.end() : edits.find(dataset.name(sample));
    return edit != edits.end() && edit->second.empty();
  });
  const double fraction = task.validation_data ? 0 : task.settings.real("val-split").value_or(0.15);
  Split split =
      split_dataset(dataset, train.indices, train.classes, fraction, task.settings.integer("seed").value_or(0));
  train.indices = std::move(split.train);
  require(train.size() > 0, "no sample is left to train on. Lower --val-split, or exclude fewer");
  if (task.validation_data) {
    std::ranges::copy(check_overlap(dataset, *task.validation_data), std::back_inserter(split.warnings));
  } else {
    task.validation = train;
    task.validation.indices = std::move(split.validation);
    task.chosen.set("val-split", fmt::format("{:g}", fraction));
  }
  task.warnings.insert(task.warnings.end(), split.warnings.begin(), split.warnings.end());
  task.notes.push_back(
      fmt::format("{} samples to train on, {} to validate with.", train.size(), task.validation.size()));
}

}  // namespace hone
