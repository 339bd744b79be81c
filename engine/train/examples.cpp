#include "engine/train/examples.h"

#include <numeric>

#include "engine/data/boxes.h"
#include "engine/data/readers/reading.h"
#include "engine/data/sound/sounds.h"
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

int64_t Examples::window_count() const {
  if (!dataset || !dataset->has_clips()) return std::ssize(indices);
  int64_t count = 0;
  for (const int clip : indices) count += dataset->sounds->window_count(clip);
  return count;
}

Examples Examples::by_window() const {
  if (!dataset || !dataset->has_clips()) return *this;
  const Sounds& sounds = *dataset->sounds;
  Examples windows = *this;
  windows.dataset = std::make_shared<const Dataset>(windows_of(*dataset));
  windows.augmentation = Augmentation(augmentation.names(), *windows.dataset);
  windows.indices.clear();
  for (const int clip : indices) {
    for (int window = sounds.first_window(clip); window < sounds.first_window(clip + 1); ++window)
      windows.indices.push_back(window);
  }
  std::vector<int> owners;
  for (const ClipWindow& window : sounds.windows()) owners.push_back(window.clip);
  const auto spread = [&](const std::vector<int>& by_clip) {
    std::vector<int> by_window(by_clip.empty() ? 0 : owners.size());
    for (size_t window = 0; window < by_window.size(); ++window) by_window[window] = by_clip[owners[window]];
    return by_window;
  };
  windows.turns = spread(turns);
  for (Targets& own : windows.targets) {
    own.classes = spread(own.classes);
    if (own.values) own.values = pick_samples(own.values, owners);
  }
  return windows;
}

void Examples::augment(int index, Sample sample, const Random& random) const {
  sample.index = index;
  sample.anywhere = fires && !classes().empty() && classes()[index] == 0;
  if (lasting) sample.lasting = lasting->fork(index);
  sample.another = [this](Random& stream, std::span<float> input) {
    const int other = indices[stream.next() % indices.size()];
    dataset->inputs->read(other, input);
    const bool boxed = !targets.empty() && targets.front().place == Targets::Place::Boxes;
    return boxed ? unpack_boxes(targets.front().values->at(other).data()) : Boxes();
  };
  augmentation.apply(sample, random);
}

void Examples::read_plain(int index, const std::optional<Random>& random, std::span<float> input) const {
  if (!random || !augmentation.remakes()) dataset->inputs->read(index, input);
  if (random) augment(index, {input}, *random);
}

Prediction Examples::truth(size_t output, int index, const std::optional<Random>& random) const {
  std::vector<int64_t> starts{0};
  for (const auto& problem : problems) starts.push_back(starts.back() + problem->target_size());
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
    if (!random || !augmentation.remakes()) dataset->inputs->read(index, input);
    const bool boxed = random && outputs > 0 && targets.front().place == Targets::Place::Boxes;
    Boxes boxes = boxed ? unpack_boxes(annotations.front().data()) : Boxes();
    if (random) augment(index, {input, masks, boxed ? &boxes : nullptr}, *random);
    if (boxed) pack_boxes(boxes, annotations.front());
    normalize(normalization, input);
  }
  for (size_t output = 0; output < outputs; ++output) {
    problems[output]->encode(annotations[output], target.first(problems[output]->target_size()));
    target = target.subspan(problems[output]->target_size());
  }
}

}  // namespace hone
