// Shape rules that several operators share.
#pragma once

#include "engine/kernels/window.h"
#include "engine/ops/node.h"

namespace hone {

/// One axis of a window. SAME padding puts the odd cell at the end.
WindowAxis window_axis(int input, int taps, int stride, int dilation, bool same);

/// Notes among the node's demands the tables that kernels/window.h builds. A convolution's have an entry for each
/// channel, too.
void demand_tables(const Node& node, const Window& window, int images, int input_channels = 0,
                   int output_channels = 0);

/// The window of a convolution or pool over input 0, from its padding, stride and dilation options. Demands its
/// tables.
Window sliding_window(const Node& node, int height, int width);

/// Checks that the input in `slot` is a filter of this rank, and returns its shape.
const Shape& filter_shape(const Node& node, size_t slot, size_t rank);
/// Checks that the input in `slot` is absent, or has one value for each channel.
void check_bias(const Node& node, size_t slot, int channels);

/// The shape to which both broadcast.
Shape broadcast(const Shape& one, const Shape& other);
/// The strides of an array of `shape` along the dimensions of `full`: 0 where it is repeated.
std::vector<int64_t> broadcast_strides(const Shape& shape, const Shape& full);

/// The number of values in the dimensions from `begin` up to `end`.
int64_t extent(const Shape& shape, size_t begin, size_t end);

}  // namespace hone
