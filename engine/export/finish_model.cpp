#include "engine/export/finish_model.h"

#include <algorithm>
#include <cmath>

#include "engine/data/labels.h"
#include "engine/edit/biases.h"
#include "engine/edit/clamps.h"
#include "engine/edit/new_model.h"
#include "engine/edit/quantize.h"
#include "engine/edit/scaling.h"
#include "engine/edit/tidy.h"
#include "engine/edit/widen.h"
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

/// The ranges of tensors of `graph`, which takes raw values: from `known`, or else from the task's data.
std::vector<Bounds> ranges_of(const std::vector<int>& tensors, const Graph& graph, const Task& task,
                              std::map<int, Bounds>& known, const Progress& progress) {
  constexpr size_t kMostSamples = 300;
  if (!std::ranges::all_of(tensors, [&](int tensor) { return known.contains(tensor); })) {
    require(task.train.dataset != nullptr, "8-bit activations need samples to calibrate on. Give some with {}",
            keys::data);
    const std::vector<Bounds> measured =
        measure_ranges(graph, tensors, for_written_file(task, task.train.by_window().some(kMostSamples)),
                       task.machine.threads, progress);
    for (size_t index = 0; index < tensors.size(); ++index) known[tensors[index]] = measured[index];
  }
  std::vector<Bounds> ranges;
  for (const int tensor : tensors) ranges.push_back(known.at(tensor));
  return ranges;
}

void store_at_precision(Model& model, const Task& task, const Graph& original, Precision precision,
                        Calibration& calibration, const Progress& progress) {
  using enum Precision;
  if (precision == Int8 && has_int8_activations(original)) precision = Same;
  std::map<int, Bounds>& known = calibration.ranges[precision == Float16 ? Float32 : precision];
  const Calibrate calibrate = [&](const std::vector<int>& tensors) {
    std::vector<Bounds> ranges = ranges_of(tensors, model.graph(), task, known, progress);
    // The data does not show how high the classes that it lacks go.
    for (size_t index = 0; precision == Same && task.spec.keeps_classes() && index < tensors.size(); ++index) {
      const int origin = model.graph().tensors[tensors[index]].origin;
      if (const auto old = origin == kNone ? std::nullopt : real_range(original.tensors[origin]))
        ranges[index] = {std::min(ranges[index].low, old->first), std::max(ranges[index].high, old->second)};
    }
    return ranges;
  };
  if (precision == Same) return store_like(model, original, calibrate);
  const Graph trained = model.graph();
  widen_to_float(model);
  if (precision != Int8 && (task.train.dataset || !known.empty()))
    clamp_to_ranges(model.graph(), trained, calibrate);
  if (precision == Float16) store_as_float16(model.graph());
  if (precision == Int8) store_as_int8(model, calibrate);
}

/// The same for the window of a streaming model, which then streams again. Only the window can be calibrated.
void store_as_stream(Model& model, const Task& task, const Graph& original, Precision precision,
                     Calibration& calibration, const Progress& progress) {
  Graph& graph = model.graph();
  if (precision != Precision::Same && !(precision == Precision::Int8 && has_int8_activations(original))) {
    graph = task.stream->restore(graph);
    return store_at_precision(model, task, original, precision, calibration, progress);
  }
  const std::vector<int> outputs = graph.outputs;
  // An output keeps its scale, as a variable's values must.
  for (const Streaming::Variable& variable : task.stream->variables) graph.outputs.push_back(variable.written);
  store_at_precision(model, task, original, precision, calibration, progress);
  graph.outputs = outputs;
  graph = task.stream->restore(graph);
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
  const Graph original = choose_graph(task.file, task.spec.focus).graph();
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
  retie_biases(model.graph(), original);
  task.stream ? store_as_stream(model, task, original, precision, calibration, progress)
              : store_at_precision(model, task, original, precision, calibration, progress);
  remove_unused(model, original);
  if (!same_structure(model.graph(), original)) {
    // These list tensors or operators by index.
    std::erase_if(model.metadata, [](const NamedBytes& item) {
      return item.name == "OfflineMemoryAllocation" || item.name == "ONE_op_table";
    });
  }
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

void describe_model(Model& model, const Task& task) {
  const RunSpec& spec = task.spec;
  const Description before = read_description(task.original);
  const bool rebuilt =
      spec.trains() && (spec.has_new_head() || untrained(task.original)) && task.file.format == FileFormat::TfLite;
  const bool states_range =
      spec.input.pixels && spec.input.in_metadata && (rebuilt || !spec.trains() || !before.mean.empty());
  Description now = states_range ? range_to_describe(spec.input.normalization, before) : Description();
  if (spec.trains() || task.new_names) now.labels = labels_to_describe(task, before, rebuilt);
  const Settings front_end = listening_of(task);
  now.sound = front_end.has(keys::front_end);
  if (front_end[keys::front_end] == FrontEndKind::Waveform)
    now.sample_rate = front_end[keys::sample_rate].value_or(0);
  write_description(model, now);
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
  for (const Precision precision : {Precision::Same, Precision::Float32, Precision::Int8}) {
    try {
      finish_model(task, graph, precision, calibration, progress);
    } catch (const Error&) {
      // An export at this precision will say why it cannot be written.
    }
  }
}

}  // namespace hone
