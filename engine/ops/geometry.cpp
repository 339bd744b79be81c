#include "engine/ops/geometry.h"

#include <algorithm>

#include "engine/kernels/buffer.h"
#include "engine/model/error.h"

namespace hone {

WindowAxis window_axis(int input, int taps, int stride, int dilation, bool same) {
  const int64_t reach = int64_t{taps - 1} * dilation + 1;
  require(taps >= 1 && input >= 1 && reach <= kMaxElements && (same || reach <= input),
          "its window of {} does not fit an input of {}", reach, input);
  const int64_t output = same ? (input - 1) / stride + 1 : (input - reach) / stride + 1;
  const int64_t padding = std::max<int64_t>(0, (output - 1) * stride + reach - input) / 2;
  return {input, static_cast<int>(output), taps, stride, dilation, static_cast<int>(padding)};
}

void demand_tables(const Node& node, const Window& window, int images, int input_channels, int output_channels) {
  constexpr double kEntryBytes = 2 * sizeof(int);
  // Along an axis, each place near an edge has its own list of taps.
  const auto forward = [](const WindowAxis& axis) {
    const bool edges =
        int64_t{axis.output - 1} * axis.stride + int64_t{axis.taps - 1} * axis.dilation >= axis.input;
    return (edges ? std::min(axis.output, axis.taps) : 1.0) * std::min(axis.input, axis.taps);
  };
  const auto backward = [](const WindowAxis& axis) {
    return 1.0 * std::min(axis.input, axis.taps) * std::min(axis.output, axis.taps);
  };
  const double outputs = 1.0 * images * window.y.output * window.x.output;
  const double taps = static_cast<double>(elements(Shape{window.y.taps, window.x.taps}));
  Demands& demands = node.demands;
  demands.tables = kEntryBytes * (outputs + forward(window.y) * forward(window.x) * (1 + input_channels));
  demands.input_tables = kEntryBytes * (1.0 * images * window.y.input * window.x.input +
                                        backward(window.y) * backward(window.x) * (1 + output_channels));
  // A filter's gradient lists the pixels for each tap, unless it has few inputs and goes like the forward step.
  const bool narrow = input_channels < 2 * kLine && input_channels < output_channels;
  if (input_channels > 0)
    demands.filter_tables = narrow ? demands.tables : taps * (kEntryBytes * outputs + sizeof(Region));
  // Finding the lists tries every tap at every place.
  demands.work = 1.0 * std::max(window.y.input, window.y.output) * window.y.taps +
                 1.0 * std::max(window.x.input, window.x.output) * window.x.taps;
}

Window sliding_window(const Node& node, int height, int width) {
  const Shape& input = node.shape(0, 4);
  const bool same = node.options().text("padding") == "SAME";
  const bool dilates = node.options().table != "Pool2DOptions";
  Window window{window_axis(input[1], height, node.positive("stride_h"),
                            dilates ? node.positive("dilation_h_factor") : 1, same),
                window_axis(input[2], width, node.positive("stride_w"),
                            dilates ? node.positive("dilation_w_factor") : 1, same)};
  const Border border = node.inputs[0].border;
  window.y.input -= border.top + border.bottom;
  window.y.padding += border.top;
  window.x.input -= border.left + border.right;
  window.x.padding += border.left;
  if (node.operation.type != "CONV_2D") {
    demand_tables(node, window, input[0]);
  } else if (height > 1 || width > 1 || window.y.stride > 1 || window.x.stride > 1) {
    demand_tables(node, window, input[0], node.shape(1)[3], node.shape(1)[0]);
  }
  return window;
}

const Shape& filter_shape(const Node& node, size_t slot, size_t rank) {
  const Shape& shape = node.shape(slot, rank);
  require(elements(shape) > 0, "its weights are empty");
  return shape;
}

void check_bias(const Node& node, size_t slot, int channels) {
  if (!node.has(slot)) return;
  require(node.size(slot) == channels, "its bias of {} does not fit {} channels", to_string(node.shape(slot)),
          channels);
}

Shape broadcast(const Shape& one, const Shape& other) {
  Shape full = one.size() >= other.size() ? one : other;
  const Shape& lower = one.size() >= other.size() ? other : one;
  for (size_t i = 0; i < lower.size(); ++i) {
    int& dimension = full[full.size() - lower.size() + i];
    require(dimension == lower[i] || dimension == 1 || lower[i] == 1, "shapes {} and {} do not broadcast",
            to_string(one), to_string(other));
    if (dimension == 1) dimension = lower[i];
  }
  elements(full);
  return full;
}

std::vector<int64_t> broadcast_strides(const Shape& shape, const Shape& full) {
  std::vector<int64_t> result = strides(shape);
  for (size_t i = 0; i < shape.size(); ++i) result[i] *= shape[i] != 1;
  result.insert(result.begin(), full.size() - shape.size(), 0);
  return result;
}

int64_t extent(const Shape& shape, size_t begin, size_t end) {
  return elements(std::span(shape).subspan(begin, end - begin));
}

}  // namespace hone
