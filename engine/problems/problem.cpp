#include "engine/problems/problem.h"

#include <algorithm>

#include "engine/edit/head.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"

namespace hone {
namespace {

Objective objective_for(const OutputSpec& spec, const Plan& plan, int output) {
  Objective objective = choose_objective(plan, spec.loss, spec.class_axis, output);
  objective.label_smoothing = spec.label_smoothing;
  objective.weight = spec.weight;
  return objective;
}

}  // namespace

Problem::Problem(OutputSpec spec, const Plan& plan, int output, Answers answers)
    : spec_(std::move(spec)),
      objective_(objective_for(spec_, plan, output)),
      layout_(spec_.one_channel ? ClassLayout{.outer = stored_floats(plan, objective_.tensor)}
                                : class_layout(plan, objective_)),
      answers_(answers),
      unweighted_(objective_, layout_, answers),
      classes_(spec_.names) {
  name_classes(answers == Answers::None ? 0
                                        : std::max(answers == Answers::OnePerPosition ? 2 : 1, layout_.classes));
}

Problem::Problem(OutputSpec spec, const Plan& plan, Objective objective, size_t classes)
    : spec_(std::move(spec)),
      objective_(std::move(objective)),
      layout_{.outer = 0},
      answers_(Answers::None),
      unweighted_(objective_, layout_),
      classes_(spec_.names) {
  for (const int tensor : tensors()) layout_.outer += stored_floats(plan, tensor);
  name_classes(classes);
}

std::vector<int> Problem::tensors() const {
  std::vector<int> all{objective_.tensor};
  for (const Objective& joined : objective_.others) all.push_back(joined.tensor);
  return all;
}

void Problem::name_classes(size_t count) {
  require(classes_.empty() || classes_.size() == count, "there are {} class names for {} classes", classes_.size(),
          count);
  require(spec_.class_weights.empty() || spec_.class_weights.size() == count,
          "{} has {} numbers, but the model has {} classes", keys::class_weights, spec_.class_weights.size(),
          count);
  for (const auto& [name, place] : spec_.class_outputs)
    require(place >= 0 && static_cast<size_t>(place) < count, "class \"{}\" has no output among the model's {}",
            name, count);
  for (const int output : {spec_.silence, spec_.unknown})
    require(output == kNone || static_cast<size_t>(output) < count, "the model has no output {}", output);
  while (classes_.size() < count) classes_.push_back(std::to_string(classes_.size()));
}

const Annotation& Problem::annotation_in(const Dataset& dataset) const {
  require(dataset.annotation(spec_.index) != nullptr,
          "the data has no targets. Give them with {}, or put the files in a folder for each class", keys::targets);
  return *dataset.annotation(spec_.index);
}

void Problem::encode(std::span<const float> annotation, std::span<float> target) const {
  std::ranges::copy(annotation, target.begin());
}

std::shared_ptr<const LossFunction> Problem::loss(bool weighted) const {
  return std::make_shared<StandardLoss>(objective_, layout_, answers_,
                                        weighted ? spec_.class_weights : std::vector<float>());
}

std::vector<std::string> Problem::metadata_labels() const {
  return layout_.classes == 1 && classes_.size() == 2 ? std::vector{classes_.back()} : classes_;
}

Objective joint_objective(const Problems& problems, bool sum) {
  Objective objective = problems.front()->objective();
  objective.sum = sum;
  for (const auto& other : std::span(problems).subspan(1)) objective.others.push_back(other->objective());
  return objective;
}

Losses losses_of(const Problems& problems, bool weighted) {
  Losses losses;
  for (const auto& problem : problems) losses.push_back(problem->loss(weighted));
  return losses;
}

void replace_classifier_head(Model& model, const NewHead& head) {
  const std::optional<Head> old = find_head(model.graph());
  require(head.outputs > 0 && head.outputs <= kMostClasses && head.kept >= 0 && head.kept <= head.outputs &&
              (head.added || (old && head.kept <= old->classes)),
          "the model has no last layer that can be given {} outputs", head.outputs);
  if (head.added) return add_head(model, head.outputs);
  resize_head(model, *old, head.outputs, head.kept);
}

}  // namespace hone
