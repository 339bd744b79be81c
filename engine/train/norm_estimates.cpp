#include "engine/train/norm_estimates.h"

#include <Eigen/Core>

#include "engine/edit/restore_norm.h"
#include "engine/train/feed.h"

namespace hone {

void measure_estimates(Graph& graph, const Examples& examples, const std::optional<Random>& random, int threads,
                       const Progress& progress) {
  constexpr size_t kMostSamples = 128;
  const std::vector<int> norms = restored_operators(graph);
  if (norms.empty()) return;
  PlanRequest request{.batch = threads, .threads = threads};
  // For each batch norm, a column of the channels' means and one of their mean squares, summed over the samples.
  std::vector<Eigen::ArrayX2d> sums;
  for (const int index : norms) {
    request.outputs.push_back(graph.operations[index].inputs[0]);
    sums.emplace_back(Eigen::ArrayX2d::Zero(graph.tensors[request.outputs.back()].shape.back(), 2));
  }
  Executor executor(compile(graph, request));
  Batch batch(executor.plan(), true);
  const Feed feed(examples.some(kMostSamples));
  size_t done = 0;
  const auto add = [&](std::span<const int> samples) {
    executor.forward(batch);
    const float* next = batch.outputs.data();
    for (size_t slot = 0; slot < samples.size() * norms.size(); ++slot) {
      Eigen::ArrayX2d& sum = sums[slot % norms.size()];
      const int64_t positions = stored_floats(executor.plan(), request.outputs[slot % norms.size()]) / sum.rows();
      const Eigen::Map<const Eigen::ArrayXXf> values(next, sum.rows(), positions);
      next += values.size();
      sum.col(0) += values.cast<double>().rowwise().mean();
      sum.col(1) += values.cast<double>().square().rowwise().mean();
    }
    done += samples.size();
    if (progress) progress("Restoring batch norm", done, feed.examples().size());
  };
  feed.each_batch(batch, add, random);
  for (size_t slot = 0; slot < norms.size(); ++slot) {
    Eigen::ArrayX2d moments = sums[slot] / static_cast<double>(done);
    moments.col(1) = (moments.col(1) - moments.col(0).square()).max(0);
    set_estimates(graph, norms[slot], {moments.data(), moments.data() + moments.size()});
  }
}

}  // namespace hone
