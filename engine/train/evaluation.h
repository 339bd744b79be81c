// Running a graph over examples, without training it.
#pragma once

#include "engine/model/progress.h"
#include "engine/problems/course.h"
#include "engine/train/examples.h"
#include "engine/train/machine.h"
#include "engine/train/tally.h"

namespace hone {

class Feed;

struct Evaluation {
  size_t samples = 0;
  Score score;                        ///< The loss of all outputs together, with the first one's metrics.
  std::vector<OutputResult> outputs;  ///< One for each problem. Empty if there was nothing to score.
};

/// Puts the tally's loss and accuracy in front of the metrics that the scorer has gathered.
OutputResult finish_scoring(Scorer& scorer, const Tally& tally, std::vector<SampleResult> samples);

/// Scores batches that have been run with the problems' joint objective, and with their outputs kept.
class Evaluator {
 public:
  Evaluator(const Problems& problems, const Plan& plan, bool keep_samples);

  /// `samples` are the batch's, as indices into the dataset.
  void add(const Batch& batch, std::span<const int> samples);
  /// In place of that, for the outputs of one clip. `examples` has its target.
  void add(const Examples& examples, int sample, const Course& course);
  size_t samples() const { return total_.samples; }
  Evaluation finish();

 private:
  struct Output {
    std::shared_ptr<const Problem> problem;
    std::unique_ptr<Scorer> scorer;
    std::shared_ptr<const LossFunction> loss;
    int64_t values_at = 0;  ///< Where its part starts in a sample's outputs,
    int64_t target_at = 0;  ///< and in a sample's targets.
    Tally tally;
    std::vector<SampleResult> samples;
  };

  std::vector<Output> outputs_;
  Pooling pooling_;
  Tally total_;
  bool keep_samples_;
};

/// For examples that have courses: see clips.h. The plan has the problems' joint objective.
Evaluation evaluate_clips(const Plan& plan, const Examples& clips, const Feed& windows, const Progress& progress);

/// The examples' problems must have been made for this graph, or for one that differs only in its weights.
Evaluation evaluate(const Graph& graph, const Examples& examples, const Machine& machine,
                    const Progress& progress = {}, Arithmetic arithmetic = Arithmetic::Float);

/// The values of `tensors` for each example, back to back. Those of a clip are pooled. With `random`, the examples
/// are augmented.
std::vector<float> predict(const Graph& graph, const std::vector<int>& tensors, const Examples& examples,
                           const Machine& machine, const Progress& progress = {},
                           Arithmetic arithmetic = Arithmetic::Float, const std::optional<Random>& random = {});

/// The batch for passes without gradients: enough to keep every thread busy, within a bounded memory.
int inference_batch(const Graph& graph, size_t samples, int threads);

}  // namespace hone
