// Changes of storage. Hone holds every tensor as real numbers, so little is left for them to do.
#include "engine/ops/registry.h"
#include "engine/ops/relu.h"
#include "engine/ops/view.h"

namespace hone {
namespace {

std::unique_ptr<Kernel> widen(const Node& node) { return std::make_unique<View>(node, node.shape(0), true); }

}  // namespace

Operators convert_operators() {
  return {{"DENSIFY", widen},
          {"DEQUANTIZE", widen},
          {"QUANTIZE", make<Clamp>, Category::Other, OutputScale::Calibrated, 1}};
}

}  // namespace hone
