#include <algorithm>
#include <set>

#include "engine/data/split.h"
#include "engine/edit/new_model.h"
#include "engine/edit/scaling.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/project/fitting.h"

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

void standardize(Task& task) {
  Examples& train = task.train;
  const Graph& graph = task.model.graph();
  const Operation& layer = graph.operations[weighted_operators(compile(graph, {})).front()];
  // A filter slides, so it can absorb only a scale for each channel, and an offset only without padding.
  if (layer.options.text("padding") == "SAME") return;
  const int columns = layer.type == "CONV_2D" ? graph.tensors[layer.inputs[1]].shape.back() : train.features;
  const Spread features = column_spread(*train.dataset->inputs, train.indices, columns);
  for (size_t column = 0; column < features.mean.size(); ++column) {
    train.normalization.scale.push_back(1 / features.deviation[column]);
    train.normalization.offset.push_back(-features.mean[column] / features.deviation[column]);
  }
  task.validation.normalization = train.normalization;
  task.scaled_features = true;
  task.scaled_targets = task.classes.empty() && task.model.graph().operations.back().type == "FULLY_CONNECTED" &&
                        !task.objective.classifies();
  if (task.scaled_targets) {
    Spread targets = column_spread(*train.targets, train.indices, elements(train.targets->shape()));
    append_output_scaling(task.model.graph(), std::move(targets.deviation), std::move(targets.mean));
    task.objective.output = task.objective.tensor = task.model.graph().outputs[0];
  }
  task.notes.push_back(
      fmt::format("Features{} are standardised for training. The exported file works with raw values.",
                  task.scaled_targets ? " and targets" : ""));
}

}  // namespace

void split_data(Task& task) {
  Examples& train = task.train;
  const Dataset& dataset = *train.dataset;
  const auto& edits = task.settings.edits;
  std::set<std::string> unknown;
  for (const auto& edit : edits) unknown.insert(edit.first);
  for (size_t sample = 0; !unknown.empty() && sample < dataset.size(); ++sample)
    unknown.erase(dataset.name(sample));
  for (const std::string& name : unknown)
    task.warnings.push_back(
        fmt::format("No sample is named \"{}\". Their names are like \"{}\".", name, dataset.name(0)));
  std::erase_if(train.indices, [&](int sample) {
    const auto edit = edits.empty() ? edits.end() : edits.find(dataset.name(sample));
    return edit != edits.end() && edit->second.empty();
  });
  const double fraction = task.validation_data ? 0 : task.settings.real("val-split").value_or(0.15);
  Split split =
      split_dataset(dataset, train.indices, train.classes, fraction, task.settings.integer("seed").value_or(0));
  train.indices = std::move(split.train);
  require(train.size() > 0, "no sample is left to train on. Lower --val-split, or exclude fewer");
  if (task.validation_data) {
    std::ranges::copy(check_overlap(dataset, *task.validation_data), std::back_inserter(split.warnings));
  } else {
    task.validation = train;
    task.validation.indices = std::move(split.validation);
    task.chosen.set("val-split", fmt::format("{:g}", fraction));
  }
  task.warnings.insert(task.warnings.end(), split.warnings.begin(), split.warnings.end());
  task.notes.push_back(
      fmt::format("{} samples to train on, {} to validate with.", train.size(), task.validation.size()));
  const bool table = dataset.kind == SampleKind::Rows || dataset.kind == SampleKind::Windows;
  if (table && untrained(task.original) && !train.reconstructs) standardize(task);
}

}  // namespace hone
