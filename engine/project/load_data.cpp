#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/model/error.h"
#include "engine/project/fitting.h"
#include "engine/project/name_files.h"
#include "engine/project/named_arrays.h"

namespace hone {
namespace {

/// The input as a picture, with a height of 0 if it is none.
PictureLayout picture_layout(const DataShapes& shapes) {
  Shape shape = shapes.input;
  if (shape.size() > 2 && shape.front() == 1 && (shape.size() == 4 || shape.back() > 4)) shape.erase(shape.begin());
  if (shape.size() == 2 && shape.front() > 1) return {shape[0], shape[1], 1};
  if (shape.size() != 3) return {};
  return shapes.channels_first ? PictureLayout{shape[1], shape[2], shape[0], true}
                               : PictureLayout{shape[0], shape[1], shape[2]};
}

std::string data_key(const Task& task, const DataShapes& shapes) {
  std::string key = fmt::format("{} {} {} {}", to_string(shapes.input), to_string(shapes.input_type),
                                to_string(shapes.output), shapes.channels_first);
  for (const char* name : {"data", "targets", "val", "val-targets", "features", "group", "window", "stride",
                           "decimal", "resize", "colour", "cache-mb", "signature", "loss-at"}) {
    key += fmt::format("\n{} {}", task.settings.text(name), task.stamps.contains(name) ? task.stamps.at(name) : 0);
  }
  return key;
}

Examples examples_of(std::shared_ptr<const Dataset> dataset, const DataShapes& shapes, Task& task) {
  task.notes.insert(task.notes.end(), dataset->notes.begin(), dataset->notes.end());
  constexpr size_t kMostListed = 20;
  for (size_t i = 0; i < std::min(kMostListed, dataset->skipped.size()); ++i) {
    task.warnings.push_back(fmt::format("Skipped {}: {}", dataset->skipped[i].name, dataset->skipped[i].reason));
  }
  if (dataset->skipped.size() > kMostListed)
    task.warnings.push_back(fmt::format("Skipped {} more.", dataset->skipped.size() - kMostListed));
  require(dataset->size() > 0, "the data has no samples");

  Examples examples{.dataset = std::move(dataset)};
  examples.indices.resize(examples.dataset->size());
  std::iota(examples.indices.begin(), examples.indices.end(), 0);
  if (examples.dataset->holds_pixels()) examples.picture = picture_layout(shapes);
  const auto last =
      std::find_if(shapes.input.rbegin(), shapes.input.rend(), [](int dimension) { return dimension > 1; });
  examples.features = last == shapes.input.rend() ? 1 : *last;
  if (!examples.dataset->feature_names.empty())
    examples.features = static_cast<int>(examples.dataset->feature_names.size());
  return examples;
}

/// For an .npz with several inputs or outputs, returns its keys. Only the outputs that have targets stay in focus.
std::optional<ArrayKeys> keep_outputs_with_targets(Task& task) {
  Graph& graph = task.original.graph();
  const bool named =
      extension_of(task.settings.text("data")) == ".npz" && graph.inputs.size() + graph.outputs.size() > 2;
  require(named || graph.inputs.size() <= 1,
          "the model has {} inputs, so the data must be an .npz with the arrays x0, x1 and so on",
          graph.inputs.size());
  if (!named) return std::nullopt;
  ArrayKeys keys = find_array_keys(task.original, task.settings.text("data"));
  std::vector<int> outputs;
  for (size_t index = 0; index < keys.outputs.size(); ++index) {
    if (!keys.outputs[index].empty()) outputs.push_back(graph.outputs[index]);
  }
  if (outputs.empty()) return keys;
  std::erase(keys.outputs, "");
  task.model.graph().outputs = graph.outputs = outputs;
  return keys;
}

}  // namespace

DataShapes data_shapes(const Model& model, const Settings& settings) {
  const Graph& graph = model.graph();
  require(!graph.inputs.empty() && !graph.outputs.empty(), "the model has no input or no output");
  const Tensor& input = graph.tensors[graph.inputs[0]];
  const Shape& shape = input.shape;
  const bool looks_first = shape.size() == 4 && (shape[1] == 1 || shape[1] == 3) && shape[3] > 4 && shape[2] > 4;
  return {shape, input.type, compile(graph, {}).values[graph.outputs[0]].shape,
          graph.tensors[graph.outputs[0]].type,
          settings.has("layout") ? settings.text("layout") == "channels-first" : looks_first};
}

DataRequest data_request(const Settings& settings, const Path& path, const std::string& targets) {
  const std::string resize = settings.text("resize");
  const std::string colour = settings.text("colour");
  return {.path = path,
          .targets = targets,
          .features = settings.list("features"),
          .group = settings.text("group"),
          .window = settings.integer("window").value_or(0),
          .stride = settings.integer("stride").value_or(0),
          .decimal = settings.has("decimal") ? std::optional(settings.text("decimal") == "comma" ? ',' : '.')
                                             : std::nullopt,
          .resize = resize == "crop"  ? Resize::Crop
                    : resize == "pad" ? Resize::Pad
                                      : Resize::Squash,
          .colour = colour == "rgb"    ? Colour::Rgb
                    : colour == "bgr"  ? Colour::Bgr
                    : colour == "grey" ? Colour::Grey
                                       : Colour::Model,
          .cache_bytes = cache_share(settings) / (settings.has("val") ? 2 : 1)};
}

size_t cache_share(const Settings& settings) {
  return static_cast<size_t>(settings.integer("cache-mb").value_or(1024)) << 19;
}

void load_data(Task& task, const Progress& progress, const Task* earlier) {
  const Settings& settings = task.settings;
  require(settings.has("data"), "there is no data. Choose some with --data");
  require(settings.has("val") || !settings.has("val-targets"), "--val-targets needs --val");
  const std::optional<ArrayKeys> keys = keep_outputs_with_targets(task);
  const DataShapes shapes = data_shapes(task.model, settings);
  const std::vector<std::string> features = known_features(settings.model);
  task.data_key = fmt::format("{}\n{}", data_key(task, shapes), fmt::join(features, "\n"));
  const bool lent = earlier && earlier->data_key == task.data_key;
  const auto open = [&](const Path& path, const std::string& targets) {
    DataRequest request = data_request(settings, path, targets);
    request.preferred = task.train.dataset ? task.train.dataset->feature_names : features;
    return std::make_shared<const Dataset>(keys ? open_named_arrays(task.model.graph(), *keys, request, progress)
                                                : open_dataset(request, shapes, progress));
  };
  task.train = examples_of(lent ? earlier->train.dataset : open(settings.text("data"), settings.text("targets")),
                           shapes, task);
  if (!settings.has("val")) return;
  // A table's target columns serve for both files.
  const bool columns = !task.train.dataset->target_names.empty() && !settings.has("val-targets");
  task.validation_data = lent ? earlier->validation_data
                              : open(settings.text("val"), settings.text(columns ? "targets" : "val-targets"));
  task.validation = examples_of(task.validation_data, shapes, task);
}

}  // namespace hone
