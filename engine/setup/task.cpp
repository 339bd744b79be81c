#include "engine/setup/task.h"

#include "engine/edit/biases.h"
#include "engine/edit/scaling.h"
#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/setup/quantization.h"
#include "engine/train/holding.h"
#include "engine/train/made_up_sounds.h"

namespace hone {
namespace {

Model in_focus(Model model, const RunSpec& spec) {
  Graph& graph = model.graph();
  for (const int tensor : spec.focus.outputs)
    require(static_cast<size_t>(tensor) < graph.tensors.size(), "the model has no tensor {}", tensor);
  const std::vector<int> all = spec.focus.outputs.empty() ? graph.outputs : spec.focus.outputs;
  graph.outputs = spec.outputs.empty() ? all : std::vector<int>();
  for (const OutputSpec& output : spec.outputs) {
    require(static_cast<size_t>(output.index) < all.size(), "the model has no output {}", output.index);
    graph.outputs.push_back(all[output.index]);
  }
  return model;
}

void scale_targets(Graph& graph, const Normalization& scaling) {
  require(!graph.operations.empty() && graph.operations.back().type == "FULLY_CONNECTED" &&
              graph.operations.back().input(2) != kNone &&
              std::ssize(scaling.scale) == elements(graph.tensors[graph.operations.back().inputs[2]].shape),
          "the standardization of the targets does not fit the model's last layer");
  append_output_scaling(graph, scaling.scale, scaling.offset);
}

}  // namespace

void assemble(Task& task) {
  const RunSpec& spec = task.spec;
  const std::optional<Standardization>& standardization = spec.input.standardization;
  Model chosen = choose_graph(task.file, spec.focus);
  const bool unrolled_already = task.unrolled && task.unrolled->model.graphs == chosen.graphs;
  if (!unrolled_already) task.unrolled = spec.focus.unrolled ? unroll(chosen) : nullptr;
  if (task.unrolled) chosen.graph() = task.unrolled->graph;
  task.stream = take_window(chosen);
  task.model = task.original = in_focus(std::move(chosen), spec);
  if (spec.trains()) untie_biases(task.model.graph());
  if (const std::optional<NewHead> head = spec.outputs.empty() ? std::nullopt : spec.outputs.front().new_head)
    problem_kind(spec.outputs.front().problem).replace_head(task.model, *head);
  if (const auto adapt = spec.outputs.empty() ? nullptr : problem_kind(spec.outputs.front().problem).adapt)
    adapt(task.model, spec.outputs.front(), spec.trains());
  if (standardization && standardization->targets) scale_targets(task.model.graph(), *standardization->targets);
  task.problems = make_problems(spec.outputs, task.model.graph());
  require(!spec.recipe.tracks_agreement || task.problems.empty() || task.problems.front()->imitation(),
          "the run compares classes with the untouched model's, but has no classifier");
  require(spec.recipe.folds == 0 || task.problems.empty() || task.headline() == "accuracy" ||
              task.problems.front()->fires(),
          "the run has folds, but no classifier");
  if (spec.trains()) prepare_quantization(task);
  for (Examples* examples : {&task.train, &task.validation, &task.test, &task.old, &task.old_validation}) {
    examples->normalization = standardization ? standardization->features : spec.input.normalization;
    examples->stream = task.stream;
    examples->fires = !task.problems.empty() && task.problems.front()->fires();
    if (!examples->targets.empty()) examples->problems = task.problems;
  }
}

Training Task::training() const {
  Training training{
      start.value_or(model.graph()), objective(), train, validation, spec.recipe, storage, machine, old};
  training.train.turns = spec.split.turns;
  if (spec.recipe.clutter > 0)
    training.train = with_counterexamples(train, old, spec.recipe.clutter, spec.recipe.seed);
  if (spec.recipe.made_up > 0)
    training.train = with_made_up_sounds(training.train, spec.recipe.made_up, spec.recipe.seed);
  if (!start) training.features = features;
  if (!spec.recipe.tracks_agreement) return training;
  training.untouched = original.graph();
  const OutputSpec& first = spec.outputs.front();
  training.untouched_logits =
      choose_objective(compile(training.untouched, {}), first.loss, first.class_axis, training.untouched.outputs[0])
          .tensor;
  return training;
}

void adopt_cutoff(Task& task, const Score& score) {
  if (std::isnan(score["cutoff"]) || task.spec.outputs.empty() || task.spec.outputs.front().cutoff > 0) return;
  task.spec.outputs.front().cutoff = score["cutoff"];
  assemble(task);
}

Examples unlabelled_examples(const Task& task, Dataset dataset) {
  Examples examples = all_samples(std::make_shared<const Dataset>(std::move(dataset)));
  examples.normalization = task.train.normalization;
  examples.stream = task.stream;
  examples.fires = task.train.fires;
  return examples;
}

Examples for_written_file(const Task& task, Examples examples) {
  examples.normalization = task.spec.input.normalization;
  return examples;
}

Evaluation evaluate(const Task& task, const Graph& graph, const Examples& examples, const Progress& progress) {
  Evaluation evaluation;
  run_with_threads(task.machine.threads,
                   [&] { evaluation = evaluate(graph, examples, task.machine, progress, task.arithmetic); });
  return evaluation;
}

std::vector<Prediction> answers_for(const Task& task, const Problem& problem, const Examples& examples,
                                    const Progress& progress) {
  // In parts, since a detector's raw values are far larger than its answers.
  const size_t most = std::max<size_t>(task.machine.threads, (size_t{1} << 24) / problem.size());
  std::vector<Prediction> answers;
  for (Examples part = examples; answers.size() < examples.size();) {
    const size_t done = answers.size();
    const std::span samples = std::span(examples.indices).subspan(done, std::min(most, examples.size() - done));
    part.indices.assign(samples.begin(), samples.end());
    const auto overall = [&](std::string_view activity, size_t more, size_t) {
      if (progress) progress(activity, done + more, examples.size());
    };
    const std::vector<float> values = predict(task, problem.tensors(), part, overall);
    for (size_t first = 0; first < values.size(); first += problem.size())
      answers.push_back(problem.decode(&values[first]));
  }
  return answers;
}

std::vector<int> select_layers(const Task& task, const Plan& plan, std::string_view which) {
  const DetectorLayers* layers = task.layers();
  if (!layers || (which != "all" && which != "head" && !which.starts_with("last:")))
    return select_operators(plan, which);
  if (which == "head") return layers->heads;
  std::vector<int> all = select_operators(plan, "all");
  const size_t wanted = select_operators(plan, which).size();
  std::erase_if(all, [&](int index) { return std::ranges::count(layers->decoding, index) > 0; });
  return {all.end() - static_cast<ptrdiff_t>(std::min(wanted, all.size())), all.end()};
}

std::string describe_layers(const Task& task, const Plan& plan, const std::vector<int>& operators) {
  if (!task.layers() || operators.empty()) return describe_selection(plan, operators);
  for (const std::string& which :
       {std::string("all"), std::string("head"), fmt::format("last:{}", operators.size())}) {
    if (select_layers(task, plan, which) == operators) return which;
  }
  return fmt::format("{}", fmt::join(operators, ","));
}

std::vector<float> predict(const Task& task, const std::vector<int>& tensors, const Examples& examples,
                           const Progress& progress) {
  std::vector<float> values;
  run_with_threads(task.machine.threads, [&] {
    values = predict(task.model.graph(), tensors, examples, task.machine, progress, task.arithmetic);
  });
  return values;
}

}  // namespace hone
