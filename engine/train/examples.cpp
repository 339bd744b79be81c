#include "engine/train/examples.h"

#include <numeric>

#include "engine/data/readers/reading.h"
#include "engine/data/split.h"

namespace hone {

Examples all_samples(std::shared_ptr<const Dataset> dataset) {
  std::vector<int> indices(dataset->size());
  std::iota(indices.begin(), indices.end(), 0);
  return {std::move(dataset), std::move(indices)};
}

Examples Examples::some(size_t most) const {
  Examples examples = *this;
  examples.indices = some_of(indices, most);
  return examples;
}

void Examples::read_plain(int index, const std::optional<Random>& random, std::span<float> input) const {
  dataset->inputs->read(index, input);
  if (random) augmentation.apply({input}, *random);
}

Prediction Examples::truth(size_t output, int index, const std::optional<Random>& random) const {
  std::vector<int64_t> starts{0};
  for (const auto& problem : problems) starts.push_back(starts.back() + problem->size());
  std::vector<float> input(random ? elements(dataset->inputs->shape()) : 0);
  std::vector<float> target(starts.back());
  read(index, random, input, target);
  return problems.at(output)->decode_target(target.data() + starts[output]);
}

void Examples::read(int index, const std::optional<Random>& random, std::span<float> input,
                    std::span<float> target) const {
  // Kept between calls, so that a step allocates nothing.
  thread_local std::vector<std::vector<float>> annotations;
  thread_local std::vector<MaskView> masks;
  const size_t outputs = target.empty() ? 0 : problems.size();
  annotations.resize(std::max(annotations.size(), outputs));
  masks.clear();
  for (size_t output = 0; output < outputs; ++output) {
    const Targets& given = targets[output];
    std::vector<float>& annotation = annotations[output];
    annotation.resize(given.size);
    (given.values ? given.values : dataset->inputs)->read(index, annotation);
    if (!given.values) normalize(normalization, annotation);
    if (!random || given.place != Targets::Place::Mask) continue;
    const Shape shape = squeezed(given.values->shape());
    masks.push_back({annotation, shape[0], shape[1]});
  }
  if (!input.empty()) {
    dataset->inputs->read(index, input);
    if (random) augmentation.apply({input, masks}, *random);
    normalize(normalization, input);
  }
  for (size_t output = 0; output < outputs; ++output) {
    problems[output]->encode(annotations[output], target.first(problems[output]->size()));
    target = target.subspan(problems[output]->size());
  }
}

}  // namespace hone
