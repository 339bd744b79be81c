#include "engine/project/finish_model.h"

#include <algorithm>

#include "engine/data/labels.h"
#include "engine/edit/biases.h"
#include "engine/edit/clamps.h"
#include "engine/edit/new_model.h"
#include "engine/edit/quantize.h"
#include "engine/edit/scaling.h"
#include "engine/edit/tidy.h"
#include "engine/edit/widen.h"
#include "engine/format/metadata.h"
#include "engine/model/error.h"
#include "engine/project/calibration.h"
#include "engine/project/fitting.h"
#include "engine/project/focus.h"
#include "engine/project/name_files.h"

namespace hone {
namespace {

bool same_structure(const Graph& one, const Graph& other) {
  const auto layout = [](const Tensor& tensor) { return std::pair(tensor.type, tensor.shape); };
  return one.operations == other.operations && std::ranges::equal(one.tensors, other.tensors, {}, layout, layout);
}

void store_at_precision(Model& model, const Task& task, const Graph& original, std::string_view precision,
                        const Progress& progress) {
  const Calibrate calibrate = [&](const std::vector<int>& tensors) {
    return measure_ranges(task, model.graph(), tensors, progress);
  };
  if (precision == "same" || (precision == "int8" && has_int8_activations(original)))
    return store_like(model, original, calibrate);
  const Graph trained = model.graph();
  widen_to_float(model);
  if (precision != "int8" && task.train.dataset) clamp_to_ranges(model.graph(), trained, calibrate);
  if (precision == "float16") store_as_float16(model.graph());
  if (precision == "int8") store_as_int8(model, calibrate);
}

/// A model that says nothing of itself is left so, unless it is rebuilt anyway.
void describe(Model& model, const Task& task) {
  const Description before = read_description(task.original);
  const bool rebuilt = (task.new_outputs || untrained(task.original)) && model.format == FileFormat::TfLite;
  Description now;
  if (task.named_classes && (rebuilt || !before.labels.empty()) && parse_labels(before.labels) != task.classes)
    now.labels = names_text(task.classes);
  if (task.new_outputs && !before.labels.empty()) now.labels = names_text(task.classes);
  if (!focuses_on_first_output(task)) now.labels = {};
  const bool pixels = task.train.dataset->holds_pixels();
  const Normalization& normalization = task.train.normalization;
  bool differs = false;
  for (size_t channel = 0; pixels && channel < std::max(normalization.scale.size(), before.mean.size());
       ++channel) {
    const auto at = [&](const std::vector<float>& values) {
      return values.empty() ? NAN : values[channel % values.size()];
    };
    now.deviation.push_back(1 / at(normalization.scale));
    now.mean.push_back(0 - at(normalization.offset) / at(normalization.scale));
    differs |=
        !(std::abs(now.mean.back() - at(before.mean)) + std::abs(now.deviation.back() - at(before.deviation)) <
          1e-3F);
  }
  if (!differs || (!rebuilt && before.mean.empty())) now.mean = now.deviation = {};
  if (now != Description()) write_description(model, now);
}

}  // namespace

Model finish_model(const Task& task, const Graph& graph, std::string_view precision, const Progress& progress) {
  const Graph original = choose_graph(task.file, task.settings).graph();
  Model model = task.model;
  model.graph() = graph;
  if (task.scaled_targets) fold_output_scaling(model.graph());
  if (task.scaled_features)
    fold_input_scaling(model.graph(), task.train.normalization.scale, task.train.normalization.offset);
  // The first output in focus may have gained a head.
  std::vector<int> outputs = original.outputs;
  if (!outputs.empty()) std::ranges::replace(outputs, task.original.graph().outputs[0], model.graph().outputs[0]);
  model.graph().outputs = outputs;
  retie_biases(model.graph(), original);
  const bool changed = graph != task.untrained || task.new_outputs;
  store_at_precision(model, task, original, precision, progress);
  remove_unused(model, original);
  if (!same_structure(model.graph(), original)) {
    // These list tensors or operators by index.
    std::erase_if(model.metadata, [](const NamedBytes& item) {
      return item.name == "OfflineMemoryAllocation" || item.name == "ONE_op_table";
    });
  }
  if (!task.recipe.stages.empty()) describe(model, task);
  if (untrained(model) && changed) mark_trained(model);
  restore_graph(model, task.file, task.settings);
  return model;
}

}  // namespace hone
