// Changes of storage. Hone holds every tensor as real numbers, so little is left for them to do.
#include "engine/ops/registry.h"
#include "engine/ops/relu.h"
#include "engine/ops/view.h"

namespace hone {
namespace {

View widen(const Node& node) { return {node, node.shape(0), true}; }

}  // namespace

Operators convert_operators() {
  return {{"DENSIFY", implement<widen>()},
          {"DEQUANTIZE", implement<widen>()},
          {"QUANTIZE", implement<Clamp, ClampKernel>(), Category::Other, OutputScale::Calibrated}};
}

}  // namespace hone
