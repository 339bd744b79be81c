#include "engine/ops/node.h"

#include <algorithm>
#include <climits>
#include <cmath>

#include "engine/model/error.h"

namespace hone {

const Shape& Node::shape(size_t slot) const {
  require(has(slot), "input {} is missing", slot);
  note(slot, Demands::Use::Shape);
  return inputs[slot].shape;
}

const Shape& Node::shape(size_t slot, size_t rank) const {
  const Shape& found = shape(slot);
  require(found.size() == rank, "tensor \"{}\" has shape {}, where rank {} is needed", inputs[slot].tensor->name,
          to_string(found), rank);
  return found;
}

std::vector<float> Node::values(size_t slot) const {
  require(has(slot), "input {} is missing", slot);
  require(constant(slot), "tensor \"{}\" is known only while the model runs", inputs[slot].tensor->name);
  spend(static_cast<double>(size(slot)));
  note(slot, Demands::Use::Values);
  return inputs[slot].folded ? *inputs[slot].folded : real_values(*inputs[slot].stored);
}

std::vector<int> Node::integers(size_t slot) const {
  constexpr int64_t kMostIntegers = 1 << 16;
  const int64_t count = size(slot);
  require(count <= kMostIntegers, "tensor \"{}\" is too long for a list of sizes or axes",
          inputs[slot].tensor->name);
  std::vector<int> result;
  for (const double value : values(slot)) {
    result.push_back(std::isnan(value) ? 0 : static_cast<int>(std::clamp<double>(value, -INT_MAX, INT_MAX)));
  }
  return result;
}

std::vector<int> Node::integers(size_t slot, size_t count) const {
  std::vector<int> result = integers(slot);
  require(result.size() == count, "tensor \"{}\" has {} values, where {} are needed", inputs[slot].tensor->name,
          result.size(), count);
  return result;
}

int Node::positive(std::string_view option) const {
  const int64_t value = options().integer(option);
  require(value >= 1 && value <= 1 << 16, "its {} is {}", option, value);
  return static_cast<int>(value);
}

void Node::spend(double values) const {
  require(values <= static_cast<double>(demands.planning_left),
          "its constants and tables take the model past the limit of {} values computed while planning. Fold the "
          "constants when converting it",
          kMaxPlanningValues);
  demands.planning_left -= static_cast<int64_t>(values);
}

void Node::note(size_t slot, Demands::Use use) const {
  demands.inputs.resize(inputs.size());
  demands.inputs[slot] = std::max(demands.inputs[slot], use);
}

}  // namespace hone
