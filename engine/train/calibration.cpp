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

}  // namespace hone
