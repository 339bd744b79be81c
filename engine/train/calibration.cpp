#include "engine/train/calibration.h"

#include <Eigen/Core>

#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/train/feed.h"

namespace hone {

std::vector<Bounds> measure_ranges(const Graph& graph, const std::vector<int>& tensors, const Examples& examples,
                                   int threads, const Progress& progress) {
  Executor executor(compile(graph, {.batch = threads, .threads = threads, .outputs = tensors}));
  Batch batch(executor.plan(), true);
  std::vector<Bounds> ranges(tensors.size(), {0, 0});
  size_t done = 0;
  const auto widen = [&](std::span<const int> samples) {
    executor.forward(batch);
    const float* next = batch.outputs.data();
    for (size_t slot = 0; slot < samples.size() * tensors.size(); ++slot) {
      const int tensor = tensors[slot % tensors.size()];
      const Eigen::Map<const Eigen::ArrayXf> values(next, stored_floats(executor.plan(), tensor));
      next += values.size();
      if (values.size() == 0) continue;
      Bounds& range = ranges[slot % tensors.size()];
      range = {std::min(range.low, values.minCoeff()), std::max(range.high, values.maxCoeff())};
      require(std::isfinite(range.high - range.low),
              "tensor \"{}\" is infinite on the data, so it cannot be calibrated", graph.tensors[tensor].name);
    }
    if (progress) progress("Calibrating", done += samples.size(), examples.size());
  };
  run_with_threads(threads, [&] { Feed(examples).each_batch(batch, widen); });
  return ranges;
}

std::vector<Bounds> measure_columns(const Shape& input, const Examples& examples) {
  constexpr int kWidestRow = 256;
  const Dataset& dataset = *examples.dataset;
  const int64_t size = elements(dataset.inputs->shape());
  const bool rows =
      !dataset.feature_names.empty() || (!input.empty() && input.back() == size && size <= kWidestRow);
  if (!rows || input.empty() || size != elements(input) || dataset.form.pixels || dataset.sounds) return {};
  std::vector<Bounds> columns(input.back(), {INFINITY, -INFINITY});
  std::vector<float> values(size);
  for (const int sample : examples.indices) {
    examples.read(sample, std::nullopt, values);
    for (size_t i = 0; i < values.size(); ++i) {
      Bounds& column = columns[i % columns.size()];
      column = {std::min(column.low, values[i]), std::max(column.high, values[i])};
    }
  }
  const auto finite = [](const Bounds& column) { return std::isfinite(column.high - column.low); };
  return std::ranges::all_of(columns, finite) ? columns : std::vector<Bounds>();
}

}  // namespace hone
