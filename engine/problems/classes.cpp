#include "engine/problems/classes.h"

#include <algorithm>
#include <map>

#include "engine/data/labels.h"
#include "engine/model/error.h"
#include "engine/problems/class_outputs.h"
#include "engine/problems/imitation.h"
#include "engine/problems/no_word.h"

namespace hone {
namespace {

class ClassScorer : public Scorer {
 public:
  explicit ClassScorer(size_t classes) { result_.classes.resize(classes); }

  float add(const Prediction& truth, const Prediction& predicted) override {
    result_.count(std::get<OneClass>(truth).index, std::get<OneClass>(predicted).index);
    return std::get<OneClass>(truth).index == std::get<OneClass>(predicted).index ? 1 : 0;
  }

  OutputResult finish() override {
    result_.score.metrics = {{"mean_recall", mean_over(result_.classes, &ClassResult::recall)}};
    return std::move(result_);
  }

 private:
  OutputResult result_;
};

bool is_one_hot(std::span<const float> target) {
  return std::ranges::count(target, 1.0F) == 1 && std::ranges::count(target, 0.0F) + 1 == std::ssize(target);
}

bool recognise_classes(const Fitting& fitting) {
  const Annotation* annotation = fitting.annotation();
  const Loss loss = fitting.expected_loss();
  const bool single = fitting.size() == 1;
  if (!annotation) {
    if (!fitting.flat()) return false;
    if (loss == Loss::CrossEntropy || loss == Loss::BinaryCrossEntropy) return loss == Loss::CrossEntropy || single;
    // Names tell logits from other values. A single stored name may also be that of a quantity.
    return !fitting.given().names.for_outputs(std::max<int>(2, static_cast<int>(fitting.size()))).empty();
  }
  if (!annotation->class_names.empty()) return true;
  if (elements(annotation->values->shape()) == 1) {
    if (!single) return true;
    if (loss == Loss::BinaryCrossEntropy) return !stored_classes(*annotation).empty();
    return fitting.targets_are_binary() && fitting.gives_logits();
  }
  return fitting.targets_have_outputs_shape() &&
         (loss == Loss::CrossEntropy ||
          (fitting.flat() && fitting.every_target(is_one_hot) && fitting.gives_logits()));
}

/// The window names a class as the model's labels do, also where the data numbers it or spells it otherwise.
void respell_edits(Fitting& fitting, int outputs) {
  const std::vector<std::string>& names = fitting.annotation()->class_names;
  const OutputSpec* earlier = fitting.given().earlier;
  const std::vector<std::string> labels = earlier ? earlier->names : fitting.given().names.for_classes(outputs);
  for (auto& [sample, name] : fitting.edits) {
    const int found = name.empty() ? kNone : find_label(names.empty() ? labels : names, name);
    if (found != kNone) name = names.empty() ? std::to_string(found) : names[found];
  }
}

void fit_named_classes(Fitting& fitting, int outputs, OutputSpec& spec) {
  const Annotation& first = *fitting.annotation();
  if (stored_classes(first).empty()) {
    fail(
        "the targets are not one whole class number for each sample, and their shape {} is not the model's output "
        "{}",
        to_string(first.values->shape()), to_string(fitting.shape()));
  }
  respell_edits(fitting, outputs);
  // Each spelling in the data, with the place among `names` of the class that it means.
  std::vector<std::string> names = first.class_names;
  std::map<std::string, size_t> meanings;
  for (size_t index = 0; index < names.size(); ++index) meanings[names[index]] = index;
  for (const Dataset* dataset : fitting.given().datasets) {
    const bool training = dataset == fitting.given().datasets.front();
    const Annotation& annotation = *dataset->annotation(spec.index);
    require(first.class_names.empty() || !annotation.class_names.empty(),
            "the training data names its classes, and the validation data numbers them. Give both the same way");
    for (const std::string& name : class_of_samples(*dataset, annotation, training ? fitting.edits : Edits())) {
      if (meanings.contains(name)) continue;
      const int alike = training ? kNone : find_label(names, name);
      meanings[name] = alike == kNone ? names.size() : alike;
      if (alike == kNone) names.push_back(name);
    }
  }
  fit_class_outputs(fitting, names, outputs, spec);
  for (const auto& [spelling, meaning] : meanings)
    spec.class_outputs[spelling] = spec.class_outputs.at(names[meaning]);
}

void fit_classes(Fitting& fitting, OutputSpec& spec) {
  const int outputs = outputs_for_one_answer(fitting);
  if (fitting.annotation() && elements(fitting.annotation()->values->shape()) == 1) {
    fit_named_classes(fitting, outputs, spec);
  } else {
    name_class_outputs(fitting, outputs, spec);
  }
  if (fitting.given().sounds && fitting.given().may_edit) choose_made_up_classes(fitting, spec);
  fitting.choose_loss(spec, fitting.size() > 1 ? Loss::CrossEntropy : Loss::BinaryCrossEntropy);
}

}  // namespace

std::vector<std::string> class_of_samples(const Dataset& dataset, const Annotation& annotation,
                                          const Edits& edits) {
  const std::vector<int> stored = stored_classes(annotation);
  require(!stored.empty(), "the targets are not one whole class number for each sample");
  std::vector<std::string> names;
  for (size_t sample = 0; sample < stored.size(); ++sample) {
    const int number = stored[sample];
    require(number >= 0, "the class number of {} is {}, but they count from 0", dataset.name(sample), number);
    const auto edit = edits.empty() ? edits.end() : edits.find(dataset.name(sample));
    names.push_back(edit != edits.end() && !edit->second.empty() ? edit->second
                    : annotation.class_names.empty()             ? std::to_string(number)
                                                                 : annotation.class_names[number]);
  }
  return names;
}

ClassProblem::ClassProblem(const OutputSpec& spec, const Plan& plan, int output)
    : Problem(spec, plan, output, Answers::OnePerPosition) {
  require(layout_.positions() == 1, "the data has one class for each sample, but the model's output is {}",
          to_string(plan.values[output].shape));
}

Targets ClassProblem::bind(const Dataset& dataset, const Edits& edits) const {
  const Annotation& annotation = annotation_in(dataset);
  Targets targets{annotation.values, {}, Targets::Place::Nowhere};
  if (size() > 1 && elements(annotation.values->shape()) == size()) {
    targets.classes = likeliest_classes(dataset, *annotation.values);
    if (std::ranges::all_of(edits, &std::string::empty, &Edits::value_type::second)) return targets;
    fail("samples cannot be relabelled where each target is a row of probabilities. Give class numbers");
  }
  std::map<std::string, int> outputs;
  for (const std::string& name : class_of_samples(dataset, annotation, edits)) {
    const auto [place, added] = outputs.try_emplace(name);
    if (added) place->second = output_for(name);
    targets.classes.push_back(place->second);
  }
  targets.values = samples_in_memory({}, {targets.classes.begin(), targets.classes.end()});
  return targets;
}

void ClassProblem::encode(std::span<const float> annotation, std::span<float> target) const {
  require(annotation[0] >= 0, "a sample has a class that the model has no output for");
  if (annotation.size() == target.size()) return Problem::encode(annotation, target);
  std::ranges::fill(target, 0.0F);
  target[static_cast<size_t>(annotation[0])] = 1;
}

std::shared_ptr<const LossFunction> ClassProblem::imitation() const {
  return objective_.loss == Loss::CrossEntropy ? distillation_loss(objective_, layout_) : nullptr;
}

void ClassProblem::count_agreement(const Prediction& untouched, const Prediction& tuned,
                                   OutputResult& counts) const {
  counts.count(std::get<OneClass>(untouched).index, std::get<OneClass>(tuned).index);
}

Prediction ClassProblem::decode(const float* values) const {
  OneClass answer{unweighted_.predicted_class(values, 0), 1, unweighted_.probabilities(values, 0)};
  if (size() == 1) answer.probabilities.insert(answer.probabilities.begin(), 1 - answer.probabilities[0]);
  answer.confidence = answer.probabilities[answer.index];
  return answer;
}
Prediction ClassProblem::decode_target(const float* target) const {
  return OneClass{unweighted_.true_class(target, 0)};
}

std::unique_ptr<Scorer> ClassProblem::scorer() const { return std::make_unique<ClassScorer>(classes_.size()); }
std::string ClassProblem::headline() const { return "accuracy"; }

std::vector<Cell> ClassProblem::answer_cells(const Prediction& prediction) const {
  return {{"class", classes_[std::get<OneClass>(prediction).index]}};
}
std::vector<Cell> ClassProblem::result_cells(const SampleResult& result) const {
  const auto& predicted = std::get<OneClass>(result.predicted);
  return {{"truth", classes_[std::get<OneClass>(result.truth).index]},
          {"predicted", classes_[predicted.index]},
          {"confidence", predicted.confidence}};
}

/// A mirrored colour photo shows the same thing. A mirrored digit or spectrogram does not, and those are grey or
/// arrays.
Habits ClassProblem::habits(const Dataset& dataset) const {
  if (dataset.sounds) {
    const std::vector<std::string> all{"shift", "speed", "gain", "noise", "mask"};
    return {all, all, true};
  }
  const bool colour_photos = dataset.form.photos && dataset.form.picture->channels == 3;
  return colour_photos ? Habits{{"flip", "crop"}, {"flip", "zoom", "colour"}, true, {"rotate", "erase"}} : Habits();
}

std::vector<int64_t> ClassProblem::count_classes(const Targets& targets, std::span<const int> samples) const {
  std::vector<int64_t> counts(classes_.size());
  for (const int sample : samples) ++counts[targets.classes[sample]];
  return counts;
}

std::vector<int> ClassProblem::likeliest_classes(const Dataset& dataset, const Samples& rows) const {
  std::vector<int> likeliest;
  for (size_t sample = 0; sample < rows.size(); ++sample) {
    const std::vector<float> row = rows.at(sample);
    if (std::ranges::min(row) < 0) {
      fail(
          "the target of {} has a value below 0, which no probability has. Use {}, or a model without a final "
          "SOFTMAX",
          dataset.name(sample), keys::loss.with("mse"));
    }
    likeliest.push_back(unweighted_.true_class(row.data(), 0));
  }
  return likeliest;
}

int ClassProblem::output_for(const std::string& name) const {
  return output_for_class(spec_, name, classes_.size());
}

ProblemKind classes_problem() { return {"classes", recognise_classes, fit_classes, make_problem_of<ClassProblem>}; }

}  // namespace hone
