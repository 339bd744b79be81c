// Each output says by itself whether its label holds, so a sample may have several labels, or none.
#include <algorithm>

#include "engine/model/error.h"
#include "engine/problems/fitting.h"

namespace hone {
namespace {

class LabelScorer : public Scorer {
 public:
  explicit LabelScorer(const ClassLayout& layout) : layout_(layout) { result_.classes.resize(layout.classes); }

  float add(const Prediction& truth, const Prediction& predicted) override {
    const std::vector<int>& wanted = std::get<Labels>(truth).present;
    const std::vector<int>& found = std::get<Labels>(predicted).present;
    std::vector<int> both;
    std::ranges::set_intersection(wanted, found, std::back_inserter(both));
    for (const int place : wanted) ++label_at(place).count;
    for (const int place : found) ++label_at(place).predicted;
    for (const int place : both) ++label_at(place).right;
    ++samples_;
    exact_ += wanted == found;
    return wanted == found
               ? 1
               : static_cast<float>(ClassResult{std::ssize(wanted), std::ssize(found), std::ssize(both)}.f1());
  }

  OutputResult finish() override {
    const ClassResult all = sum_of(result_.classes);
    result_.score.metrics = {{"f1", all.occurs() ? all.f1() : 1},
                             {"mean_f1", mean_over(result_.classes, &ClassResult::f1)},
                             {"exact_match", exact_ / samples_}};
    return std::move(result_);
  }

 private:
  ClassResult& label_at(int place) { return result_.classes[place / layout_.inner % layout_.classes]; }

  ClassLayout layout_;
  OutputResult result_;
  double samples_ = 0;
  double exact_ = 0;
};

class LabelProblem : public Problem {
 public:
  LabelProblem(const OutputSpec& spec, const Plan& plan, int output)
      : Problem(spec, plan, output, Answers::OnePerValue) {}

  Targets bind(const Dataset& dataset, const Edits& /*edits*/) const override {
    const Annotation& annotation = annotation_in(dataset);
    require(elements(annotation.values->shape()) == size(), "each target has shape {}, but the model has {} labels",
            to_string(annotation.values->shape()), size());
    return {annotation.values, {}, layout_.positions() == 1 ? Targets::Place::Nowhere : Targets::Place::Unknown};
  }

  Prediction decode(const float* values) const override {
    return Labels{above(unweighted_.threshold(), values),
                  layout_.positions() == 1 ? unweighted_.probabilities(values, 0) : std::vector<float>()};
  }
  Prediction decode_target(const float* target) const override { return Labels{above(0.5F, target)}; }

  std::unique_ptr<Scorer> scorer() const override { return std::make_unique<LabelScorer>(layout_); }
  /// Accuracy would reward a model that names no label, where labels are rare.
  std::string headline() const override { return "f1"; }

  std::vector<Cell> answer_cells(const Prediction& prediction) const override {
    const std::vector<float>& shares = std::get<Labels>(prediction).probabilities;
    if (shares.empty()) return {};
    return {{"class", classes_[std::ranges::max_element(shares) - shares.begin()]}, {"labels", listed(prediction)}};
  }
  std::vector<Cell> result_cells(const SampleResult& result) const override {
    if (layout_.positions() > 1) return {{"f1", result.merit}};
    return {{"truth", listed(result.truth)}, {"predicted", listed(result.predicted)}, {"f1", result.merit}};
  }

 private:
  std::vector<int> above(float threshold, const float* values) const {
    std::vector<int> places;
    for (int place = 0; place < size(); ++place) {
      if (values[place] > threshold) places.push_back(place);
    }
    return places;
  }

  std::string listed(const Prediction& prediction) const {
    std::string text;
    for (const int label : std::get<Labels>(prediction).present)
      text += (text.empty() ? "" : "|") + classes_[label];
    return text;
  }
};

bool recognise_labels(const Fitting& fitting) {
  const bool sigmoids = fitting.expected_loss() == Loss::BinaryCrossEntropy;
  if (!fitting.annotation()) return fitting.given().datasets.empty() && sigmoids && fitting.flat();
  return fitting.targets_have_outputs_shape() && fitting.targets_are_binary() &&
         (sigmoids || fitting.joins_sigmoids() || fitting.gives_logits());
}

void fit_labels(Fitting& fitting, OutputSpec& spec) {
  fitting.choose_loss(spec, fitting.joins_sigmoids() ? Loss::MeanSquared : Loss::BinaryCrossEntropy);
  require(!fitting.joins_sigmoids() || !Objective{spec.loss}.on_logits(),
          "{} needs logits, and this output joins heads that each give probabilities already. Leave it out",
          keys::loss.with(name_of(spec.loss)));
  const int count = LabelProblem(spec, fitting.plan(), fitting.output()).classes().size();
  spec.names = fitting.given().names.for_outputs(count);
  if (fitting.given().names.given) fitting.decisions.mark_obeyed(keys::labels);
  require(spec.names.empty() || std::ssize(spec.names) == count,
          "{} has {} names, but the model has {} outputs. Give a name for each", keys::labels, spec.names.size(),
          count);
  if (!fitting.annotation()) return;
  const std::vector<std::string>& columns = fitting.given().datasets.front()->target_names;
  if (spec.names.empty() && std::ssize(columns) == count) spec.names = columns;
  fitting.decisions.note("Each of the {} outputs is a label that may hold by itself.", count);
}

}  // namespace

ProblemKind labels_problem() { return {"labels", recognise_labels, fit_labels, make_problem_of<LabelProblem>}; }

}  // namespace hone
