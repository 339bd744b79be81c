#include "engine/export/finish_model.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/data/labels.h"
#include "engine/edit/new_model.h"
#include "engine/edit/precision/versions.h"
#include "engine/edit/scaling.h"
#include "engine/edit/temperature.h"
#include "engine/export/float_layers.h"
#include "engine/export/precision.h"
#include "engine/format/front_end_entry.h"
#include "engine/format/metadata.h"
#include "engine/model/error.h"
#include "engine/setup/names.h"

namespace hone {
namespace {

bool same_structure(const Graph& one, const Graph& other) {
  const auto layout = [](const Tensor& tensor) { return std::pair(tensor.type, tensor.shape); };
  return one.operations == other.operations && std::ranges::equal(one.tensors, other.tensors, {}, layout, layout);
}

std::set<std::pair<std::string, int>> operator_kinds(const Graph& graph) {
  std::set<std::pair<std::string, int>> kinds;
  for (const Operation& operation : graph.operations) kinds.emplace(operation.type, operation.version);
  return kinds;
}

/// Empty if the metadata has them already, or is to have none.
Bytes labels_to_describe(const Task& task, const Description& before, bool rebuilt) {
  if (task.problems.empty() || !has_metadata_labels(task, task.original.graph().outputs[0])) return {};
  const std::vector<std::string> labels = task.problems.front()->metadata_labels();
  const bool named = !task.spec.outputs.front().names.empty();
  // A detector's metadata must say much more than its labels to be of use, so Hone begins none.
  const bool wanted =
      before.labels.empty() ? named && rebuilt && !task.layers() : named || task.spec.has_new_head();
  const std::vector<std::string> old = parse_labels(before.labels);
  return wanted && old != labels && without_numbers(old) != labels ? labels_text(labels) : Bytes();
}

/// The input's mean and deviation, or nothing if the metadata has them already.
Description range_to_describe(const Normalization& normalization, const Description& before) {
  Description now;
  bool differs = false;
  for (size_t channel = 0; channel < std::max(normalization.scale.size(), before.mean.size()); ++channel) {
    const auto at = [&](const std::vector<float>& values) {
      return values.empty() ? NAN : values[channel % values.size()];
    };
    now.deviation.push_back(1 / at(normalization.scale));
    now.mean.push_back(0 - at(normalization.offset) / at(normalization.scale));
    differs |=
        !(std::abs(now.mean.back() - at(before.mean)) + std::abs(now.deviation.back() - at(before.deviation)) <
          1e-3F);
  }
  return differs ? now : Description();
}

}  // namespace

Model finish_model(const Task& task, const Graph& graph, Precision precision, Calibration& calibration,
                   const Progress& progress) {
  const Model file = choose_graph(task.file, task.spec.focus);
  const Graph& original = file.graph();
  const std::vector<int> float_layers = float_layers_of(task, graph, precision, calibration, progress);
  Model model = task.model;
  model.graph() = graph;
  if (const std::optional<Standardization>& standardization = task.spec.input.standardization) {
    if (standardization->targets) fold_output_scaling(model.graph());
    fold_input_scaling(model.graph(), standardization->features.scale, standardization->features.offset);
  }
  // The first output in focus may have gained a head.
  std::vector<int> outputs = original.outputs;
  if (!outputs.empty()) std::ranges::replace(outputs, task.original.graph().outputs[0], model.graph().outputs[0]);
  model.graph().outputs = outputs;
  store_at_precision(model, file, {task, precision, float_layers, calibration, progress});
  fold_temperature(model.graph(), task.spec.delivery.temperature.value_or(1));
  if (!std::ranges::equal(model.graphs, file.graphs, same_structure)) {
    // These list tensors or operators by index.
    std::erase_if(model.metadata, [](const NamedBytes& item) {
      return item.name == "OfflineMemoryAllocation" || item.name == "ONE_op_table";
    });
  }
  if (!std::ranges::equal(model.graphs, file.graphs, {}, operator_kinds, operator_kinds))
    update_runtime_version(model);
  if (untrained(model) && (graph != task.model.graph() || task.spec.has_new_head())) mark_trained(model);
  restore_graph(model, task.file, task.spec.focus);
  return model;
}

Settings listening_of(const Task& task) {
  Settings settings = front_end_of(task.spec.data);
  const Normalization& scaling = task.spec.input.normalization;
  if (settings.has(keys::front_end) && !scaling.scale.empty()) {
    const Description moments = range_to_describe(scaling, {});
    settings.set(keys::input_mean, fmt::format("{}", fmt::join(moments.mean, ",")));
    settings.set(keys::input_std, fmt::format("{}", fmt::join(moments.deviation, ",")));
  }
  if (task.problems.empty() || !task.problems.front()->fires()) return settings;
  const OutputSpec& spec = task.spec.outputs.front();
  if (!spec.names.empty()) settings.set(keys::positive, spec.names.back());
  if (spec.cutoff > 0) settings.set(keys::cutoff, fmt::format("{:.2f}", spec.cutoff));
  return settings;
}

void describe_model(Model& model, const Task& task, bool for_firmware) {
  const RunSpec& spec = task.spec;
  const Description before = read_description(task.original);
  // MediaPipe takes a classifier of photos only with metadata.
  const bool sorts_photos = !for_firmware && spec.input.pixels && !task.classes().empty() &&
                            task.headline() == "accuracy" && std::ranges::count(spec.data.readers, "arrays") == 0;
  const bool rebuilt = spec.trains() && (spec.has_new_head() || untrained(task.original) || sorts_photos) &&
                       task.file.format == FileFormat::TfLite;
  if (spec.trains()) drop_score_calibration(model);
  const bool states_range =
      spec.input.pixels && spec.input.in_metadata && (rebuilt || !spec.trains() || !before.mean.empty());
  Description now = states_range ? range_to_describe(spec.input.normalization, before) : Description();
  if (spec.trains() || task.new_names) now.labels = labels_to_describe(task, before, rebuilt);
  const Settings front_end = listening_of(task);
  now.sound = front_end.has(keys::front_end);
  if (front_end[keys::front_end] == FrontEndKind::Waveform)
    now.sample_rate = front_end[keys::sample_rate].value_or(0);
  write_description(model, now);
  if (spec.delivery.ports) describe_stored_input(model);
  if (!front_end.given().empty() && (spec.trains() || task.new_front_end)) write_front_end_entry(model, front_end);
}

void choose_self_test(const Task& task, Calibration& calibration) {
  if (!calibration.self_test.empty() || !task.train.dataset) return;
  const Examples examples = for_written_file(task, task.train);
  const int64_t size = elements(examples.dataset->inputs->shape());
  const size_t count = size > 16384 ? 1 : 3;
  for (size_t sample = 0; sample < count; ++sample)
    examples.read(examples.indices[sample * examples.size() / count], std::nullopt,
                  calibration.self_test.emplace_back(size));
}

void complete_calibration(const Task& task, const Graph& graph, Calibration& calibration,
                          const Progress& progress) {
  choose_self_test(task, calibration);
  for (const Precision precision : {Precision::Same, Precision::Float32, Precision::Int8, Precision::Int16x8}) {
    try {
      finish_model(task, graph, precision, calibration, progress);
    } catch (const Error&) {
      // An export at this precision will say why it cannot be written.
    }
  }
}

}  // namespace hone
