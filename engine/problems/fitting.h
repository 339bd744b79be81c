#pragma once

#include "engine/problems/known_names.h"
#include "engine/problems/problem.h"
#include "engine/settings/decisions.h"

namespace hone {

/// One output of a model on its way to an OutputSpec: the evidence that a ProblemKind goes by, and the steps that
/// several kinds share.
class Fitting {
 public:
  struct Given {
    int position = 0;  ///< Of the output, among those of the model's graph.
    int index = 0;     ///< Its OutputSpec::index.
    /// The training data, and then any separate validation data. Empty where targets play no part.
    std::vector<const Dataset*> datasets;
    KnownNames names;
    bool photos = true;  ///< False if the samples are known not to be photos, also where targets play no part.
    bool sounds = false;
    bool may_edit = false;                ///< Whether the model may get a new head.
    const OutputSpec* earlier = nullptr;  ///< That of the run whose weights training starts from.
    /// A tensor's values in the untouched model, for these samples of the training data, back to back.
    std::function<std::vector<float>(int tensor, const std::vector<int>& samples)> run;
  };

  /// A kind may respell the new classes in `edits` as the data spells them.
  Fitting(Model model, Given given, Decisions& decisions, Edits& edits);

  const Given& given() const { return given_; }
  const Model& model() const { return model_; }
  const Plan& plan() const { return plan_; }
  int output() const { return model_.graph().outputs[given_.position]; }
  const Shape& shape() const { return plan_.values[output()].shape; }
  int64_t size() const { return elements(shape()); }
  /// Whether the output is one row of values.
  bool flat() const { return !shape().empty() && shape().back() == size(); }

  /// Null where there are no targets.
  const Annotation* annotation() const;
  /// Whether each target is one value for each of the output's, in an order that cannot be mistaken.
  bool targets_have_outputs_shape() const;
  /// Whether `holds` is true of every sample's target. A large dataset is judged by its first samples.
  bool every_target(const std::function<bool(std::span<const float>)>& holds) const;
  bool targets_are_binary() const;

  /// The objective that the model's last operator implies: see choose_objective().
  Objective natural() const;
  /// The loss that the user gave, or else the natural one.
  Loss expected_loss() const;
  /// Whether the output joins several heads that each end in a LOGISTIC. No one tensor then has all the logits.
  bool joins_sigmoids() const;
  /// For targets of 0 and 1: whether an output without a final activation gives logits, and not estimates of those
  /// targets. The user's loss decides, or else what the untouched model gives.
  bool gives_logits() const;

  /// Sets the loss, the class axis and the smoothing. `otherwise` is the loss if neither the user nor the model's
  /// last operator names one.
  void choose_loss(OutputSpec& spec, Loss otherwise);
  /// Sets the spec's new head, and goes on with a model that has it.
  void replace_head(OutputSpec& spec, const NewHead& head);
  /// Throws, with both shapes.
  [[noreturn]] void refuse_targets() const;

  Decisions& decisions;
  Edits& edits;

 private:
  Model model_;
  Given given_;
  Plan plan_;
};

}  // namespace hone
