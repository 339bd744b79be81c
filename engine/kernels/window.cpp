#include "engine/kernels/window.h"

#include <algorithm>
#include <cstdlib>
#include <map>

namespace hone {
namespace {

/// A Region along one axis, in pixels.
struct Band {
  std::vector<int> taps;
  std::vector<int> shifts;
  std::vector<int> targets;
  std::vector<int> sources;
};

/// The input that a tap of an output reads, or -1.
int input_of(const WindowAxis& axis, int output, int tap) {
  const int64_t input = int64_t{output} * axis.stride + int64_t{tap} * axis.dilation - axis.padding;
  return input >= 0 && input < axis.input ? static_cast<int>(input) : -1;
}

/// The output that reads an input through a tap, or -1.
int output_of(const WindowAxis& axis, int input, int tap) {
  const int64_t reach = int64_t{input} + axis.padding - int64_t{tap} * axis.dilation;
  return reach >= 0 && reach % axis.stride == 0 && reach / axis.stride < axis.output
             ? static_cast<int>(reach / axis.stride)
             : -1;
}

std::vector<Band> bands(const WindowAxis& axis, int targets, int (*source_of)(const WindowAxis&, int, int)) {
  std::vector<Band> result;
  std::map<std::vector<int>, size_t> known;
  for (int target = 0; target < targets; ++target) {
    Band band;
    int first = 0;
    for (int tap = 0; tap < axis.taps; ++tap) {
      const int source = source_of(axis, target, tap);
      if (source < 0) continue;
      if (band.taps.empty()) first = source;
      band.taps.push_back(tap);
      band.shifts.push_back(source - first);
    }
    const size_t index = known.try_emplace(band.taps, result.size()).first->second;
    if (index == result.size()) result.push_back(band);
    result[index].targets.push_back(target);
    result[index].sources.push_back(first);
  }
  return result;
}

std::vector<Band> tap_bands(const WindowAxis& axis) {
  std::vector<Band> result;
  for (int tap = 0; tap < axis.taps; ++tap) {
    Band band{{tap}, {0}};
    for (int output = 0; output < axis.output; ++output) {
      if (input_of(axis, output, tap) < 0) continue;
      band.targets.push_back(output);
      band.sources.push_back(input_of(axis, output, tap));
    }
    result.push_back(band);
  }
  return result;
}

struct Image {
  int height, width, channels;

  int offset(int sample, int y, int x) const { return ((sample * height + y) * width + x) * channels; }
};

std::vector<Region> cross(const std::vector<Band>& rows, const std::vector<Band>& columns, int window_width,
                          const Image& target, const Image& source, int samples) {
  std::vector<Region> regions;
  for (const Band& y : rows) {
    for (const Band& x : columns) {
      Region& region = regions.emplace_back();
      region.pixels = static_cast<int>(y.targets.size() * x.targets.size());
      for (size_t i = 0; i < y.taps.size(); ++i) {
        for (size_t j = 0; j < x.taps.size(); ++j) {
          region.taps.push_back(y.taps[i] * window_width + x.taps[j]);
          region.shifts.push_back(source.offset(0, y.shifts[i], x.shifts[j]));
        }
      }
      for (int sample = 0; sample < samples; ++sample) {
        for (size_t i = 0; i < y.targets.size(); ++i) {
          for (size_t j = 0; j < x.targets.size(); ++j) {
            region.targets.push_back(target.offset(sample, y.targets[i], x.targets[j]));
            region.sources.push_back(source.offset(sample, y.sources[i], x.sources[j]));
          }
        }
      }
    }
  }
  return regions;
}

Image input_image(const Window& window, const Pixels& pixels) {
  return {window.y.input, window.x.input, pixels.input_channels};
}

Image output_image(const Window& window, const Pixels& pixels) {
  return {window.y.output, window.x.output, pixels.output_channels};
}

}  // namespace

Share rows_read(const WindowAxis& axis, const Share& rows) {
  const int64_t top = rows.begin * axis.stride - axis.padding;
  const int64_t bottom = (rows.end - 1) * axis.stride - axis.padding + int64_t{axis.taps - 1} * axis.dilation;
  return {std::clamp<int64_t>(top, 0, axis.input), std::min<int64_t>(bottom + 1, axis.input)};
}

Window strip_of(Window window, const Share& rows) {
  const Share read = rows_read(window.y, rows);
  window.y.padding += static_cast<int>(read.begin - rows.begin * window.y.stride);
  window.y.input = static_cast<int>(read.size());
  window.y.output = static_cast<int>(rows.size());
  return window;
}

std::vector<Region> forward_regions(const Window& window, const Pixels& pixels) {
  return cross(bands(window.y, window.y.output, input_of), bands(window.x, window.x.output, input_of),
               window.x.taps, output_image(window, pixels), input_image(window, pixels), pixels.samples);
}

std::vector<Region> backward_regions(const Window& window, const Pixels& pixels) {
  return cross(bands(window.y, window.y.input, output_of), bands(window.x, window.x.input, output_of),
               window.x.taps, input_image(window, pixels), output_image(window, pixels), pixels.samples);
}

std::vector<Region> tap_regions(const Window& window, const Pixels& pixels) {
  return cross(tap_bands(window.y), tap_bands(window.x), window.x.taps, output_image(window, pixels),
               input_image(window, pixels), pixels.samples);
}

}  // namespace hone
