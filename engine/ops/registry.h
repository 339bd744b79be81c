#pragma once

#include "engine/ops/kernel.h"
#include "engine/ops/support.h"

namespace hone {

/// How TFLite's 8-bit scheme quantizes an operator's output.
enum class OutputScale {
  Calibrated,   ///< From the values that it takes.
  SameAsInput,  ///< It only moves or selects values, so all its real inputs and outputs share their parameters.
  Probability,  ///< Fixed at 1/256, from 0.
  Signed,       ///< Fixed at 1/128, from -1.
  Logarithm,    ///< Fixed at 1/16, up to 0.
  FloatOnly,    ///< It has no integer form, or none that Hone writes.
};

/// The two halves of an operator. Each throws a clause for the user if the node does not fit.
struct Implementation {
  Meaning (*describe)(const Node&);
  std::unique_ptr<Kernel> (*make_kernel)(const Node&) = nullptr;  ///< Null for a view.
};

struct Operator {
  std::string_view type;
  Implementation implementation;
  Category category = Category::Other;
  OutputScale scale = OutputScale::FloatOnly;
  Support support = Support::Train;
};

/// From a function that gives a node's meaning, and the class of its kernel. The kernel is constructed from that
/// meaning and, if it takes one, the node.
template <auto kDescribe, class Code = void>
Implementation implement() {
  Implementation result{[](const Node& node) -> Meaning { return kDescribe(node); }};
  if constexpr (!std::is_void_v<Code>) {
    result.make_kernel = [](const Node& node) -> std::unique_ptr<Kernel> {
      if constexpr (requires { Code(kDescribe(node), node); }) {
        return std::make_unique<Code>(kDescribe(node), node);
      } else {
        return std::make_unique<Code>(kDescribe(node));
      }
    };
  }
  return result;
}

template <class Geometry>
Geometry construct(const Node& node) {
  return Geometry(node);
}

/// The same, from a meaning that is constructed from the node alone.
template <class Geometry, class Code>
Implementation implement() {
  return implement<construct<Geometry>, Code>();
}

using Operators = std::vector<Operator>;

/// Sorted by type.
const Operators& all_operators();
/// Null for one that Hone cannot run.
const Operator* find_operator(std::string_view type);

}  // namespace hone
