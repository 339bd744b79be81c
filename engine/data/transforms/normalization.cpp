#include "engine/data/transforms/normalization.h"

namespace hone {

Normalization from_range(std::pair<float, float> range) {
  return {{(range.second - range.first) / 255}, {range.first}};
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

}  // namespace hone
