#include "engine/edit/versions.h"

#include <algorithm>

#include "engine/ops/registry.h"

namespace hone {

int operator_version(const Graph& graph, const Operation& operation, DataType type) {
  const Operator* rule = find_operator(operation.type);
  const Options& options = operation.options;
  int version = rule && type == DataType::Int8 ? rule->int8_version : 1;
  const auto since = [&](int first, bool uses) { version = uses ? std::max(version, first) : version; };
  since(2, options.table == "DepthwiseConv2DOptions" &&
               options.integer("dilation_h_factor") * options.integer("dilation_w_factor") > 1);
  since(3, options.flag("half_pixel_centers") ||
               (options.table == "ResizeNearestNeighborOptions" && options.flag("align_corners")));
  since(2, operation.type == "BROADCAST_TO");
  since(5, options.flag("keep_num_dims"));
  since(6, options.table == "FullyConnectedOptions" && operation.inputs.size() == 2);
  since(3, options.table == "TransposeConvOptions" && operation.input(3) != kNone);
  if (operation.type == "CONV_2D") {
    const Shape& input = graph.tensors[operation.inputs[0]].shape;
    const Shape& filter = graph.tensors[operation.inputs[1]].shape;
    since(6, !input.empty() && !filter.empty() && input.back() != filter.back());
  }
  return version;
}

}  // namespace hone
