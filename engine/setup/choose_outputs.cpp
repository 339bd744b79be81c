// Which outputs have targets, and which problem each of them is.
#include <algorithm>
#include "engine/data/text.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/problems/fitting.h"
#include "engine/setup/load_data.h"
#include "engine/setup/steps.h"

namespace hone {
namespace {

/// Places among the tensors that losses can attach to.
std::vector<int> outputs_to_fit(const Draft& draft, TargetUse use) {
  const Graph& graph = draft.original.graph();
  require(!graph.outputs.empty(), "the model has no output");
  std::vector<int> indices;
  for (int index = 0; index < std::ssize(graph.outputs); ++index) {
    if (use == TargetUse::Ignored || draft.train.dataset->annotation(index)) indices.push_back(index);
  }
  return indices.empty() ? std::vector{0} : indices;
}

Fitting::Given evidence_for(const Draft& draft, int position, int index, TargetUse use) {
  Fitting::Given given{.position = position, .index = index, .may_edit = draft.for_training && position == 0};
  given.photos = !draft.train.dataset || draft.train.dataset->form.photos;
  given.sounds = draft.train.dataset && draft.train.dataset->sounds;
  if (use == TargetUse::Ignored) return given;
  given.datasets = {draft.train.dataset.get()};
  if (has_separate_validation(draft)) {
    given.datasets.push_back(draft.validation.dataset.get());
    require(!draft.train.dataset->annotation(index) || draft.validation.dataset->annotation(index),
            "the validation data has no targets. Give them with {}, or put the files in a folder for each class",
            keys::val_targets);
  }
  if (draft.earlier && position < std::ssize(draft.earlier->spec.outputs))
    given.earlier = &draft.earlier->spec.outputs[position];
  given.run = [&draft](int tensor, const std::vector<int>& samples) {
    const Examples examples{.dataset = draft.train.dataset,
                            .indices = samples,
                            .normalization = draft.spec.input.normalization,
                            .stream = draft.stream};
    return predict(draft.original.graph(), {tensor}, examples, draft.machine);
  };
  return given;
}

void obey_loss_weights(Draft& draft) {
  std::vector<OutputSpec>& outputs = draft.spec.outputs;
  if (const auto weights = draft.decisions.obey(keys::loss_weights)) {
    require(weights->size() == outputs.size(), "{} has {} numbers, but {} outputs have targets", keys::loss_weights,
            weights->size(), outputs.size());
    require(std::ranges::max(*weights) > 0, "{} needs a number above 0", keys::loss_weights);
    for (size_t index = 0; index < outputs.size(); ++index) outputs[index].weight *= (*weights)[index];
  }
  for (size_t index = 1; index < outputs.size(); ++index) {
    const Graph& graph = draft.original.graph();
    draft.decisions.note("Output \"{}\" adds loss {} with weight {:g}.",
                         graph.tensors[graph.outputs[outputs[index].index]].name, name_of(outputs[index].loss),
                         outputs[index].weight);
  }
}

void require_distinct_outputs(const Task& task) {
  const Plan plan = compile(task.model.graph(), {});
  Objective distinct = task.problems.front()->objective();
  for (const auto& problem : task.problems) add_objective(plan, distinct, problem->objective());
  require(distinct.others.size() + 1 == task.problems.size(),
          "two outputs that have targets are the same values. Give targets for one");
}

}  // namespace

void choose_outputs(Draft& draft, const std::vector<KnownNames>& names, TargetUse use) {
  Decisions& decisions = draft.decisions;
  const auto has_values = [](const Annotation& annotation) { return annotation.values != nullptr; };
  if (use == TargetUse::IfPresent && std::ranges::none_of(draft.train.dataset->annotations, has_values))
    use = TargetUse::Ignored;
  const std::vector<int> indices = outputs_to_fit(draft, use);
  Model model = draft.model;
  model.graph().outputs.clear();
  for (const int index : indices) model.graph().outputs.push_back(draft.model.graph().outputs[index]);
  for (int position = 0; position < std::ssize(indices); ++position) {
    Fitting::Given given = evidence_for(draft, position, indices[position], use);
    given.names = names[indices[position]];
    // A later output gets the settings that no earlier one has obeyed.
    Decisions later(
        decisions.given().only([&](const Setting& setting) { return !decisions.chosen().has(setting); }));
    Fitting fitting(model, given, position == 0 ? decisions : later, draft.spec.data.edits);
    draft.spec.outputs.push_back(fit_problem(fitting));
    model = fitting.model();
    decisions.adopt(later.chosen().only([&](const Setting& setting) { return later.given().has(setting); }));
    decisions.append(later);
    if (!problem_kind(draft.spec.outputs.back().problem).whole_model) continue;
    draft.spec.focus.outputs.clear();
    break;
  }
  if (use == TargetUse::Ignored) return assemble(draft);
  obey_loss_weights(draft);
  if (draft.decisions.obey(keys::reduction) == BatchLoss::Sum) draft.spec.batch_loss = BatchLoss::Sum;
  assemble(draft);
  if (draft.problems.size() > 1) require_distinct_outputs(draft);
  bind_targets(draft, draft.train, draft.spec.data.edits);
  if (has_separate_validation(draft)) bind_targets(draft, draft.validation, {});
  const bool relabels =
      !std::ranges::all_of(draft.spec.data.edits, &std::string::empty, &Edits::value_type::second);
  const Targets& targets = draft.train.targets.front();
  require(!relabels || !targets.classes.empty() || targets.place == Targets::Place::Boxes,
          "a sample can be relabelled only where each has one class, or has boxes");
  if (const std::vector<int>& unlabelled = targets.unlabelled; !unlabelled.empty()) {
    decisions.warn(
        "No annotation covers {}, such as {}. They are left out. For a photo without objects, give one without "
        "boxes.",
        count_of(unlabelled.size(), "photo"), in_quotes(draft.train.dataset->name(unlabelled.front())));
  }
}

}  // namespace hone
