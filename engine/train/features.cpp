#include "engine/train/features.h"

#include "engine/edit/head.h"
#include "engine/train/evaluation.h"

namespace hone {

int feature_tensor(const Graph& graph) {
  const std::optional<Head> head = find_head(graph);
  return head ? graph.operations[head->operation].inputs[0] : graph.outputs[0];
}

bool features_fit(const Graph& graph, size_t samples) {
  constexpr int64_t kMostValues = int64_t{1} << 24;
  return stored_floats(compile(graph, {}), feature_tensor(graph)) * static_cast<int64_t>(samples) <= kMostValues;
}

Features measure_features(const Graph& graph, const Examples& examples, const Machine& machine,
                          const Progress& progress, Arithmetic arithmetic, const std::optional<Random>& random) {
  const auto renamed = [&](std::string_view, size_t done, size_t total) {
    if (progress) progress("Running the frozen layers", done, total);
  };
  Features features{
      .values = predict(graph, {feature_tensor(graph)}, examples, machine, renamed, arithmetic, random),
      .starts = std::vector<int64_t>(examples.dataset->size()),
      .arithmetic = arithmetic,
      .pooled = examples.dataset->has_clips()};
  features.width = std::ssize(features.values) / std::ssize(examples);
  for (int place = 0; place < std::ssize(examples); ++place)
    features.starts[examples.indices[place]] = place * features.width;
  return features;
}

}  // namespace hone
