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
  FloatOnly,    ///< Hone does not quantize it.
};

struct Operator {
  std::string_view type;
  std::unique_ptr<Kernel> (*make)(const Node&);
  Category category = Category::Other;
  OutputScale scale = OutputScale::FloatOnly;
  int int8_version = 2;  ///< The operator's version in a file where it takes int8.
  Support support = Support::Train;
};

template <class Implementation>
std::unique_ptr<Kernel> make(const Node& node) {
  return std::make_unique<Implementation>(node);
}

using Operators = std::vector<Operator>;

/// Sorted by type.
const Operators& all_operators();
/// Null for one that Hone cannot run.
const Operator* find_operator(std::string_view type);

}  // namespace hone
