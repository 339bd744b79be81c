#include "engine/train/features.h"

#include <algorithm>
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

bool Features::covers(const Examples& examples) const {
  return examples.dataset == dataset &&
         std::ranges::none_of(examples.indices, [&](int sample) { return starts[sample] == kNone; });
}

Arithmetic frozen_arithmetic(const Graph& graph, const Machine& machine, Arithmetic arithmetic) {
  const bool integers = arithmetic == Arithmetic::Rounded && !machine.backend &&
                        compile(graph, {.arithmetic = Arithmetic::Integer}).obstacle.empty();
  return integers ? Arithmetic::Integer : arithmetic;
}

Features measure_features(const Graph& graph, const Examples& examples, const Machine& machine,
                          const Progress& progress, Arithmetic arithmetic, const std::optional<Random>& random) {
  const auto renamed = [&](std::string_view, size_t done, size_t total) {
    if (progress) progress("Running the frozen layers", done, total);
  };
  Features features{.values = predict(graph, {feature_tensor(graph)}, examples, machine, renamed,
                                      frozen_arithmetic(graph, machine, arithmetic), random),
                    .starts = std::vector<int64_t>(examples.dataset->size(), kNone),
                    .arithmetic = arithmetic,
                    .pooled = examples.dataset->has_clips(),
                    .dataset = examples.dataset};
  features.width = std::ssize(features.values) / std::ssize(examples);
  for (int place = 0; place < std::ssize(examples); ++place)
    features.starts[examples.indices[place]] = place * features.width;
  return features;
}

}  // namespace hone
