#include "engine/train/examples.h"

#include <algorithm>

namespace hone {

Normalization from_range(std::pair<float, float> range) {
  return {{(range.second - range.first) / 255}, {range.first}};
}

Examples Examples::some(size_t most) const {
  Examples examples = *this;
  Random(0).shuffle(examples.indices);
  examples.indices.resize(std::min(most, size()));
  return examples;
}

void normalize(const Normalization& normalization, std::span<float> values) {
  const size_t channels = normalization.scale.size();
  if (channels == 0) return;
  const size_t run = channels == 1 ? values.size() : normalization.run;
  for (size_t start = 0, channel = 0; start < values.size();
       start += run, channel = channel + 1 == channels ? 0 : channel + 1) {
    const float scale = normalization.scale[channel];
    const float offset = normalization.offset[channel];
    for (float& value : values.subspan(start, run)) value = value * scale + offset;
  }
}

void Examples::read_plain(int index, const std::optional<Random>& random, std::span<float> values) const {
  dataset->inputs->read(index, values);
  if (!random) return;
  if (augmentation.for_pictures()) augment_picture(augmentation, picture, *random, values);
  if (augmentation.for_signals()) augment_signal(augmentation, features, *random, values);
}

void Examples::read(int index, const std::optional<Random>& random, std::span<float> values) const {
  read_plain(index, random, values);
  normalize(normalization, values);
}

}  // namespace hone
