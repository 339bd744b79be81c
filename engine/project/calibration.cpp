#include "engine/project/calibration.h"

#include <algorithm>
#include <map>

#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/train/evaluation.h"
#include "engine/train/feed.h"

namespace hone {

std::vector<Bounds> measure_ranges(const Task& task, const Graph& graph, const std::vector<int>& tensors,
                                   const Progress& progress) {
  require(task.train.dataset != nullptr, "int8 needs samples to calibrate on. Give some with --data");
  Examples examples = task.train.some(300);
  if (task.scaled_features) examples.normalization = {};
  Executor executor(compile(graph, {.batch = task.threads(), .threads = task.threads(), .outputs = tensors}));
  Batch batch(executor.plan(), true);
  std::vector<Bounds> ranges(tensors.size(), {0, 0});
  size_t done = 0;
  run_with_threads(task.threads(), [&] {
    Feed(examples).each_batch(batch, [&](std::span<const int> samples) {
      executor.forward(batch);
      const float* values = batch.outputs.data();
      for (size_t slot = 0; slot < samples.size() * tensors.size(); ++slot) {
        Bounds range = ranges[slot % tensors.size()];
        for (const float* end = values + stored_floats(executor.plan(), tensors[slot % tensors.size()]);
             values != end; ++values) {
          range = {std::min(range.low, *values), std::max(range.high, *values)};
        }
        require(std::isfinite(range.high - range.low),
                "tensor \"{}\" is infinite on the data, so it cannot be calibrated",
                graph.tensors[tensors[slot % tensors.size()]].name);
        ranges[slot % tensors.size()] = range;
      }
      if (progress) progress("Calibrating", done += samples.size(), examples.size());
    });
  });
  return ranges;
}

std::vector<LayerError> measure_layer_errors(const Task& task, const Graph& trained, const Graph& written,
                                             Examples examples) {
  const Plan plan = compile(trained, {});
  const Plan other = compile(written, {});
  std::map<std::string, int> named;
  for (const int index : other.forward)
    named[written.tensors[written.operations[index].outputs[0]].name] = written.operations[index].outputs[0];
  std::vector<LayerError> layers;
  std::vector<int> wanted;
  std::vector<int> found;
  for (const int index : plan.forward) {
    const int output = trained.operations[index].outputs[0];
    const auto match = named.find(trained.tensors[output].name);
    if (std::ranges::count(written.tensors, trained.tensors[output].name, &Tensor::name) != 1) continue;
    if (plan.steps[index].view || match == named.end() ||
        other.values[match->second].shape != plan.values[output].shape)
      continue;
    if (task.scaled_targets && index + 3 >= std::ssize(plan.steps)) continue;
    layers.push_back({index, trained.operations[index].type});
    wanted.push_back(output);
    found.push_back(match->second);
  }
  if (layers.empty()) return {};
  examples = examples.some(plan.macs > 50'000'000 ? 2 : 8);
  const std::vector<float> exact = predict(trained, wanted, examples, 1);
  if (task.scaled_features) examples.normalization = {};
  const std::vector<float> stored = predict(written, found, examples, 1, {}, Arithmetic::Integer);
  std::vector<double> differences(layers.size()), sizes(layers.size());
  for (size_t at = 0, slot = 0; at < exact.size(); slot = (slot + 1) % layers.size()) {
    for (const size_t end = at + stored_floats(plan, wanted[slot]); at < end; ++at) {
      differences[slot] += std::pow(stored[at] - exact[at], 2);
      sizes[slot] += std::pow(exact[at], 2);
    }
  }
  for (size_t slot = 0; slot < layers.size(); ++slot)
    layers[slot].error = sizes[slot] > 0 ? static_cast<float>(std::sqrt(differences[slot] / sizes[slot])) : 0;
  return layers;
}

}  // namespace hone
