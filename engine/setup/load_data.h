#pragma once

#include "engine/data/readers/reader.h"
#include "engine/setup/setup.h"

namespace hone {

/// What a file must fit to be data for the task, and how its spec says to read it. The path is left open.
DataRequest data_request(const Task& task);

/// Reads the paths as one dataset. There is one of `targets` for each path, or the last serves them all.
std::shared_ptr<const Dataset> read_paths(DataRequest request, const std::vector<Path>& paths,
                                          std::span<const std::string> targets, const Progress& progress);

/// Reads the data that the decisions name into `train`, and any separate validation data into `validation`, with
/// all their samples and no targets. Where the spec has readers or features already, the data must suit them.
void load_data(Setup& setup, Decisions& decisions, const Progress& progress, const Setup* lender);

/// Gives the examples the task's problems and their targets. Throws if the data does not fit them.
void bind_targets(const Task& task, Examples& examples, const Edits& edits);

/// Whether the examples' validation data is a dataset of its own.
inline bool has_separate_validation(const Task& task) {
  return task.validation.dataset && task.validation.dataset != task.train.dataset;
}

/// A hash of all the task's samples and targets. Runs store it, so its formula must stay.
uint64_t data_hash(const Task& task);

/// Whether the user's edits leave that sample out.
bool is_excluded(const Edits& edits, const Dataset& dataset, int sample);

void warn_of_unknown_samples(const Edits& edits, const Dataset& dataset, Remarks& remarks);

/// In a sentence, how many samples train and how the run is scored.
std::string describe_split(const RunSpec& spec);

/// The warning to show beside the scores of a run that has too few independent samples. Otherwise empty.
std::string describe_few_groups(const RunSpec& spec);

/// Fills in the parts of the spec's split that follow from the task's examples.
void record_split(Task& task);

}  // namespace hone
