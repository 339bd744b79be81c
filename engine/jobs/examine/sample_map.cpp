#include "engine/jobs/examine/sample_map.h"

#include <algorithm>

#include "engine/data/csv_writer.h"
#include "engine/export/output_checks.h"
#include "engine/jobs/examine/projection.h"
#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/problems/classes.h"

namespace hone {
namespace {

/// Appends a row for each example.
void add_mapped_features(const Task& task, const Graph& graph, const Examples& examples, const Progress& progress,
                         std::vector<float>& rows) {
  constexpr int64_t kWidest = 4096, kMostValues = int64_t{1} << 24;
  const DetectorLayers* layers = task.layers();
  const int tensor = layers && layers->features != kNone ? layers->features : feature_tensor(graph);
  const Shape shape = compile(graph, {}).values[tensor].shape;
  const int64_t size = elements(shape);
  const int64_t width = std::min<int64_t>(kWidest, shape.size() > 3 || size > kWidest ? shape.back() : size);
  const bool measured = task.features && &graph == &task.model.graph() && task.features->width == size && !layers &&
                        task.features->covers(examples);
  const auto at_once = static_cast<size_t>(std::clamp<int64_t>(kMostValues / size, 1, 256));
  Examples part = examples;
  for (size_t done = 0; done < examples.size(); done += part.size()) {
    if (progress) progress("Running the model", done, examples.size());
    const std::span samples = std::span(examples.indices).subspan(done, std::min(at_once, examples.size() - done));
    part.indices.assign(samples.begin(), samples.end());
    const std::vector<float> values =
        measured ? std::vector<float>() : predict(graph, {tensor}, part, task.machine);
    for (size_t place = 0; place < part.size(); ++place) {
      const std::span<const float> own =
          measured ? task.features->of(samples[place]) : std::span(values).subspan(place * size, size);
      rows.resize(rows.size() + width);
      const std::span row = std::span(rows).last(width);
      for (int64_t at = 0; at < size; ++at) row[at % width] += own[at];
      // The root keeps a few large features from deciding all.
      for (float& value : row) value = std::copysign(std::sqrt(std::abs(value)), value);
    }
  }
}

}  // namespace

std::vector<MapPlace> map_samples(const Task& task, const Graph& graph, const Progress& progress) {
  const size_t all = task.train.size() + task.validation.size();
  require(all > 2, "a map needs three samples or more");
  std::vector<MapPlace> places;
  std::vector<float> rows;
  for (const Examples* whole : {&task.train, &task.validation}) {
    if (whole->size() == 0) continue;
    const Examples examples = whole->some(std::max<size_t>(1, kMostMapped * whole->size() / all));
    run_with_threads(task.machine.threads, [&] { add_mapped_features(task, graph, examples, progress, rows); });
    for (const int sample : examples.indices) places.push_back({sample, whole == &task.validation});
  }
  const auto points = project_to_plane(rows, static_cast<int>(rows.size() / places.size()), progress);
  for (size_t place = 0; place < places.size(); ++place) {
    places[place].x = points[place][0];
    places[place].y = points[place][1];
  }
  return places;
}

Remarks write_map(const Settings& settings, const Path& output, const Progress& progress) {
  require(extension_of(output) == ".csv", "the name {} must end in .csv", output.string());
  check_output(input_files(settings), output);
  Setup setup = set_up_scoring(settings, TargetUse::Ignored, progress);
  setup.validation = {};
  const Dataset& dataset = *setup.train.dataset;
  const Annotation* annotation = dataset.annotation(0);
  const std::vector<std::string> labels =
      annotation && !annotation->box_names && !stored_classes(*annotation).empty()
          ? class_of_samples(dataset, *annotation, {})
          : std::vector<std::string>(dataset.size());
  std::string text = "sample,class,x,y\n";
  for (const MapPlace& place : map_samples(setup, setup.model.graph(), progress))
    text += fmt::format("{},{},{:.4f},{:.4f}\n", csv_cell(dataset.name(place.sample)),
                        csv_cell(labels[place.sample]), place.x, place.y);
  write_file(output, to_bytes(text));
  if (setup.train.size() > kMostMapped)
    setup.remarks.note("The map has {} of the samples, drawn at random.", kMostMapped);
  return setup.remarks;
}

}  // namespace hone
