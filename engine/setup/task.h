#pragma once

#include "engine/setup/run_spec.h"
#include "engine/train/evaluation.h"
#include "engine/train/training.h"

namespace hone {

/// A spec with the model and the data that it is for: all that training, scoring and export need. It holds no
/// settings of the user's. Cheap to copy.
struct Task {
  RunSpec spec;
  Machine machine;
  Arithmetic arithmetic = Arithmetic::Float;  ///< For scoring: Integer runs a file as a runtime would.
  Path model_path;
  std::vector<Path> inputs;  ///< The files that were read, which an export must not replace.
  Model file;                ///< As read.
  bool new_names = false;  ///< For a model that is only converted: whether its export gets the spec's class names.

  bool new_front_end = false;  ///< Likewise for the front end.

  // assemble() makes these from the spec and the file.
  Model original;  ///< The file in focus: see focus.h.
  /// What is trained, before any training: the original with untied biases and perhaps a new head. Its operators
  /// keep their indices.
  Model model;
  std::shared_ptr<const Unrolled> unrolled;  ///< If the file calls subgraphs. Those two then have their copies.
  std::shared_ptr<const Streaming> stream;   ///< If the file streams. Those two then have its window.
  Problems problems;                         ///< One for each of the spec's outputs.
  std::vector<WeightStorage> storage;        ///< How the written file holds the filters, where that is in 8 bits.

  std::optional<Graph> start;                ///< The graph of `model` with an earlier run's weights, to start from.
  Examples train;                            ///< Its dataset is null if the task has no data.
  Examples validation;                       ///< May have no samples.
  Examples test;                             ///< Only for scoring the written file. Usually it has no samples.
  Examples old;                              ///< Old samples to replay, and
  Examples old_validation;                   ///< those that measure what was kept. Usually neither has samples.
  std::shared_ptr<const Features> features;  ///< Of `model` on all the data, if setting the task up measured them.

  /// Those of the first output: see Problem::classes().
  std::vector<std::string> classes() const {
    return problems.empty() ? std::vector<std::string>() : problems[0]->classes();
  }
  /// The metric that stands for a score of this task.
  std::string headline() const { return problems.empty() ? "loss" : problems[0]->headline(); }
  const DetectorLayers* layers() const { return problems.empty() ? nullptr : problems[0]->layers(); }
  Objective objective() const { return joint_objective(problems, spec.batch_loss == BatchLoss::Sum); }
  /// The examples that scores are measured on: the training samples only for a task that set none aside.
  const Examples& scored() const { return spec.split.validation_samples > 0 ? validation : train; }
  Training training() const;
};

/// Makes the members that follow from the spec and the file, and gives the examples their problems and
/// normalization. Throws if the spec does not fit the file.
void assemble(Task& task);

/// Gives a trigger without a cutoff the one that this score proposes.
void adopt_cutoff(Task& task, const Score& score);

/// All samples of other data, as the task's model takes them.
Examples unlabelled_examples(const Task& task, Dataset dataset);

/// The examples as the written file takes them: without the standardization that it has absorbed.
Examples for_written_file(const Task& task, Examples examples);

/// Scores the task's graph, untrained or trained, on some of its examples.
Evaluation evaluate(const Task& task, const Graph& graph, const Examples& examples, const Progress& progress = {});

/// What the task's model answers at one of its outputs, for each example.
std::vector<Prediction> answers_for(const Task& task, const Problem& problem, const Examples& examples,
                                    const Progress& progress = {});

/// Like select_operators() and describe_selection(), but a detector's "head" is its heads, and the constants of its
/// decoding train only where their indices are given.
std::vector<int> select_layers(const Task& task, const Plan& plan, std::string_view which);
std::string describe_layers(const Task& task, const Plan& plan, const std::vector<int>& operators);

/// The values of tensors of the task's model for each example, back to back.
std::vector<float> predict(const Task& task, const std::vector<int>& tensors, const Examples& examples,
                           const Progress& progress = {});

}  // namespace hone
