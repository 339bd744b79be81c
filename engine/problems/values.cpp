// The outputs are quantities: a regression, or an autoencoder's reconstruction.
#include <Eigen/Core>

#include "engine/model/error.h"
#include "engine/problems/fitting.h"

namespace hone {
namespace {

/// The mean absolute error, and R squared against each output's own mean.
class ValueScorer : public Scorer {
 public:
  explicit ValueScorer(int64_t outputs) : means_(Eigen::ArrayXd::Zero(outputs)) {}

  float add(const Prediction& truth, const Prediction& predicted) override {
    const auto as_array = [](const Prediction& prediction) {
      const std::vector<float>& values = std::get<Values>(prediction).values;
      return Eigen::Map<const Eigen::ArrayXf>(values.data(), std::ssize(values)).cast<double>().eval();
    };
    const Eigen::ArrayXd wanted = as_array(truth);
    const Eigen::ArrayXd errors = as_array(predicted) - wanted;
    absolute_ += errors.abs().mean();
    squared_ += errors.square().sum();
    // Welford's update, which keeps its digits where the mean is far from 0.
    const Eigen::ArrayXd deviations = wanted - means_;
    means_ += deviations / ++samples_;
    variation_ += (deviations * (wanted - means_)).sum();
    return NAN;
  }

  OutputResult finish() override {
    return {{.metrics = {{"mae", absolute_ / samples_}, {"r2", variation_ > 0 ? 1 - squared_ / variation_ : NAN}}}};
  }

 private:
  Eigen::ArrayXd means_;
  double samples_ = 0, absolute_ = 0, squared_ = 0, variation_ = 0;
};

class ValueProblem : public Problem {
 public:
  /// Shares from 0 to 1 behind a sigmoid also get an accuracy: how often they are on the target's side of a half.
  ValueProblem(const OutputSpec& spec, const Plan& plan, int output)
      : Problem(spec, plan, output, spec.loss == Loss::BinaryCrossEntropy ? Answers::OnePerValue : Answers::None) {
    classes_.clear();
  }

  Targets bind(const Dataset& dataset, const Edits& /*edits*/) const override {
    const Samples& given = spec_.reconstructs ? *dataset.inputs : *annotation_in(dataset).values;
    require(elements(given.shape()) == size(), "each target has shape {}, but the model gives {} values",
            to_string(given.shape()), size());
    return {spec_.reconstructs ? nullptr : annotation_in(dataset).values};
  }

  Prediction decode(const float* values) const override {
    Values result{{values, values + size()}};
    for (int64_t position = 0; objective_.on_logits() && position < layout_.positions(); ++position) {
      const std::vector<float> shares = unweighted_.probabilities(values, position);
      for (int index = 0; index < layout_.classes; ++index)
        result.values[layout_.start(position) + index * layout_.inner] = shares[index];
    }
    return result;
  }
  Prediction decode_target(const float* target) const override { return Values{{target, target + size()}}; }

  std::unique_ptr<Scorer> scorer() const override { return std::make_unique<ValueScorer>(size()); }
  std::string headline() const override { return "loss"; }

  std::vector<Cell> result_cells(const SampleResult& result) const override {
    return {{"target", std::get<Values>(result.truth).values.front()},
            {"predicted", std::get<Values>(result.predicted).values.front()}};
  }
};

void fit_values(Fitting& fitting, OutputSpec& spec) {
  fitting.choose_loss(spec, Loss::MeanSquared);
  if (fitting.given().datasets.empty()) return;
  if (!fitting.annotation()) {
    spec.reconstructs =
        fitting.size() > 1 && elements(fitting.given().datasets.front()->inputs->shape()) == fitting.size();
    if (spec.reconstructs)
      fitting.decisions.note(
          "The data has no targets and the output is as large as the input, so the target is the input.");
    return;
  }
  if (!fitting.targets_have_outputs_shape()) fitting.refuse_targets();
  if (!fitting.decisions.given().has(keys::loss) && !fitting.natural().on_logits() &&
      fitting.targets_are_binary()) {
    fitting.decisions.note(
        "The targets are all 0 or 1, and the outputs are taken as estimates of them. If they are logits, give {}.",
        keys::loss.with("bce"));
  }
}

}  // namespace

ProblemKind values_problem() {
  return {"values", [](const Fitting&) { return true; }, fit_values, make_problem_of<ValueProblem>};
}

}  // namespace hone
