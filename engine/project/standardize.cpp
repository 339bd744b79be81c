#include <cmath>

#include "engine/edit/new_model.h"
#include "engine/edit/scaling.h"
#include "engine/plan/selection.h"
#include "engine/project/fitting.h"
#include "engine/project/run_folder.h"

namespace hone {
namespace {

struct Spread {
  std::vector<float> mean;
  std::vector<float> deviation;  ///< 1 for a column that never varies.
};

Spread column_spread(const Samples& samples, const std::vector<int>& indices, size_t columns) {
  std::vector<double> means(columns), squares(columns);
  std::vector<float> values(elements(samples.shape()));
  double rows = 0;
  for (const int index : indices) {
    samples.read(index, values);
    for (size_t i = 0; i < values.size(); ++i) {
      rows += i % columns == 0;
      const double change = values[i] - means[i % columns];
      means[i % columns] += change / rows;
      squares[i % columns] += change * (values[i] - means[i % columns]);
    }
  }
  Spread spread{{means.begin(), means.end()}};
  for (const double square : squares)
    spread.deviation.push_back(square > 0 ? static_cast<float>(std::sqrt(square / rows)) : 1);
  return spread;
}

}  // namespace

void standardize(Task& task, const Path& run) {
  Examples& train = task.train;
  const bool table = train.dataset->kind == SampleKind::Rows || train.dataset->kind == SampleKind::Windows;
  if (!table || !untrained(task.original) || train.reconstructs) return;
  Graph& graph = task.model.graph();
  const Operation& layer = graph.operations[weighted_operators(compile(graph, {})).front()];
  // A filter slides, so it can absorb only a scale for each channel, and an offset only without padding.
  if (layer.options.text("padding") == "SAME") return;
  const int columns = layer.type == "CONV_2D" ? graph.tensors[layer.inputs[1]].shape.back() : train.features;
  const Spread features = column_spread(*train.dataset->inputs, train.indices, columns);
  for (size_t column = 0; column < features.mean.size(); ++column) {
    train.normalization.scale.push_back(1 / features.deviation[column]);
    train.normalization.offset.push_back(-features.mean[column] / features.deviation[column]);
  }
  task.scaled_features = true;
  task.scaled_targets =
      task.classes.empty() && graph.operations.back().type == "FULLY_CONNECTED" && !task.objective.on_logits();
  if (task.scaled_targets) {
    Spread targets = column_spread(*train.targets, train.indices, elements(train.targets->shape()));
    task.target_scaling = {std::move(targets.deviation), std::move(targets.mean)};
  }
  if (!run.empty()) adopt_standardization(run, task);
  task.validation.normalization = train.normalization;
  if (task.scaled_targets) {
    append_output_scaling(graph, task.target_scaling.scale, task.target_scaling.offset);
    task.objective.output = task.objective.tensor = graph.outputs[0];
  }
  task.notes.push_back(
      fmt::format("Features{} are standardised for training. The exported file works with raw values.",
                  task.scaled_targets ? " and targets" : ""));
}

}  // namespace hone
