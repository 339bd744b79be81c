// The seam for what a model's outputs mean. Training, scoring, predicting and the window all go through a Problem,
// so they cannot disagree. docs/architecture.md shows how to add one.
#pragma once

#include "engine/data/dataset.h"
#include "engine/model/model.h"
#include "engine/problems/loss.h"
#include "engine/problems/output_spec.h"
#include "engine/problems/results.h"

namespace hone {

/// A dataset's annotation for one output, in the model's terms.
struct Targets {
  /// How a target depends on where things are in a picture.
  enum class Place {
    Nowhere,  ///< It stays as it is when the picture moves.
    Mask,     ///< It is height x width class numbers, which transforms move with the picture.
    Boxes,    ///< It is packed boxes, which transforms move likewise.
    Unknown,
  };

  std::shared_ptr<const Samples> values;  ///< For Problem::encode(). Null if the target is the input.
  /// For each sample of the dataset, the output of its class, or kNone for a class that has none. Empty unless each
  /// sample has one class.
  std::vector<int> classes;
  Place place = Place::Unknown;
  std::vector<int> unlabelled;  ///< The samples that have no target yet, and are left out. Ascending.
  int64_t size = 0;             ///< The number of values in one sample of the annotation. Not for a Problem to set.
};

/// Gathers a problem's metrics over a set of samples.
class Scorer {
 public:
  virtual ~Scorer() = default;
  /// Returns the sample's SampleResult::merit.
  virtual float add(const Prediction& truth, const Prediction& predicted) = 0;
  /// All but the samples, and the loss and the accuracy, which come from the loss function.
  virtual OutputResult finish() = 0;
};

/// What a default recipe should know of a problem on some data.
struct Habits {
  std::vector<std::string> augmentation;
  std::vector<std::string>
      strong_augmentation;  ///< In its place where batch norm is restored, and learning is fast.
  /// Whether a new head soon fits the samples perfectly. Its labels are then smoothed, and its loss picks the
  /// epoch.
  bool head_overfits = false;
  std::vector<std::string> thorough_augmentation;  ///< What the thorough recipe adds to the strong one.
};

/// The parts of a model that answers at many places, in several heads. The lists are of operators.
struct DetectorLayers {
  std::vector<int> heads;        ///< Ascending.
  std::vector<int> class_heads;  ///< Those of them that give the classes. Ascending.
  std::vector<int> decoding;     ///< All after the heads. Their constants are no weights.
  bool separable = false;        ///< Whether each class has weights there that change nothing else.
  int features = kNone;          ///< A tensor that describes each place in the picture.
};

struct Course;

/// One cell of a CSV file.
struct Cell {
  std::string column;
  std::variant<std::string, float> value;
};

/// One output of one graph, and what its values mean. Immutable, and safe to use from several threads.
class Problem {
 public:
  virtual ~Problem() = default;

  const OutputSpec& spec() const { return spec_; }
  const Objective& objective() const { return objective_; }
  /// The tensors that the loss and decode() read, back to back,
  std::vector<int> tensors() const;
  /// and the number of their values.
  int64_t size() const { return layout_.size(); }
  int64_t target_size() const { return objective_.target_floats > 0 ? objective_.target_floats : size(); }
  /// The name of each class or label, or its number where it has no name. Empty if the problem has neither.
  const std::vector<std::string>& classes() const { return classes_; }

  /// Whether the data says anything of this output.
  virtual bool has_targets_in(const Dataset& dataset) const {
    return spec_.reconstructs || dataset.annotation(spec_.index);
  }
  /// Throws if the annotation does not have the form that this problem was fitted to.
  virtual Targets bind(const Dataset& dataset, const Edits& edits) const = 0;
  /// From one sample of Targets::values to what the loss compares with. Throws for a class without an output.
  virtual void encode(std::span<const float> annotation, std::span<float> target) const;
  /// With `weighted`, the loss that trains; without, the one that is reported.
  virtual std::shared_ptr<const LossFunction> loss(bool weighted) const;

  /// The loss whose target is what the untouched model gives in place of `values`, and kNoAnswer for outputs that
  /// it lacks. Its accuracy is the agreement of the two. Null if the problem has none.
  virtual std::shared_ptr<const LossFunction> imitation() const { return nullptr; }
  static constexpr float kNoAnswer = -1e30F;

  /// Adds to a target the values that the untouched model gave, for the loss to hold what the target says nothing
  /// of.
  virtual void hold(std::span<const float> /*untouched*/, float /*strength*/, std::span<float> /*target*/) const {}
  /// Counts, by class, the untouched model's answers and those of them that the tuned one gives too.
  virtual void count_agreement(const Prediction& /*untouched*/, const Prediction& /*tuned*/,
                               OutputResult& /*counts*/) const {}

  virtual Prediction decode(const float* values) const = 0;
  /// For a clip, whose windows or calls have been pooled into those values.
  virtual Prediction decode_course(const Course& /*course*/, const float* pooled) const { return decode(pooled); }
  /// Whether the output marks a moment, so that its peak stands for a clip, and not its mean.
  virtual bool fires() const { return false; }
  virtual Prediction decode_target(const float* target) const = 0;
  virtual std::unique_ptr<Scorer> scorer() const = 0;
  /// The metric that picks the best epoch and stands for a run: "loss", or a share of which more is better.
  virtual std::string headline() const = 0;

  /// For `hone predict`. The first cell goes before the model's raw outputs, and any others after them.
  virtual std::vector<Cell> answer_cells(const Prediction& /*prediction*/) const { return {}; }
  /// For `hone eval --samples`.
  virtual std::vector<Cell> result_cells(const SampleResult& result) const = 0;
  /// For the model's metadata, where runtimes insist on one name for each value of the output.
  virtual std::vector<std::string> metadata_labels() const;

  virtual Habits habits(const Dataset& /*dataset*/) const { return {}; }
  /// Null where the head is simply the last layer on each path.
  virtual const DetectorLayers* layers() const { return nullptr; }
  /// How often each class occurs among these samples. Empty if classes cannot be balanced by their counts.
  virtual std::vector<int64_t> count_classes(const Targets& /*targets*/, std::span<const int> /*samples*/) const {
    return {};
  }

 protected:
  /// Throws if the spec does not fit that tensor of the plan.
  Problem(OutputSpec spec, const Plan& plan, int output, Answers answers);
  /// For a problem with a loss of its own.
  Problem(OutputSpec spec, const Plan& plan, Objective objective, size_t classes);

  /// The annotation for this output. Throws if there is none.
  const Annotation& annotation_in(const Dataset& dataset) const;

  OutputSpec spec_;
  Objective objective_;
  ClassLayout layout_;
  Answers answers_;
  StandardLoss unweighted_;
  std::vector<std::string> classes_;

 private:
  void name_classes(size_t count);
};

using Problems = std::vector<std::shared_ptr<const Problem>>;

/// The problems' objectives as one: the first, with the rest as its others. `sum` is Objective::sum.
Objective joint_objective(const Problems& problems, bool sum = false);
Losses losses_of(const Problems& problems, bool weighted);

class Fitting;

/// Gives the first output of the model a classifier's new last layer. Throws if the model has no place for it.
void replace_classifier_head(Model& model, const NewHead& head);

struct ProblemKind {
  std::string_view name;
  /// Whether this is the problem, going by the model and by the data's annotation, if there is one.
  bool (*recognises)(const Fitting& fitting);
  /// Decides the rest of the spec, and obeys the settings that concern it. Throws if the data does not fit.
  void (*fit)(Fitting& fitting, OutputSpec& spec);
  std::shared_ptr<const Problem> (*make)(const OutputSpec& spec, const Plan& plan, int output);
  void (*replace_head)(Model& model, const NewHead& head) = replace_classifier_head;
  /// Makes any other changes that the spec asks of the model. May be null.
  void (*adapt)(Model& model, const OutputSpec& spec, bool trains) = nullptr;
  /// Whether it finds its own tensors in the graph, and is then the model's only problem.
  bool whole_model = false;
};

template <class Kind>
std::shared_ptr<const Problem> make_problem_of(const OutputSpec& spec, const Plan& plan, int output) {
  return std::make_shared<Kind>(spec, plan, output);
}

/// Throws if there is none.
const ProblemKind& problem_kind(std::string_view name);
/// Fits the first kind that recognises itself.
OutputSpec fit_problem(Fitting& fitting);
/// One problem for each spec, on the output of the graph that has its place.
Problems make_problems(const std::vector<OutputSpec>& specs, const Graph& graph);

}  // namespace hone
