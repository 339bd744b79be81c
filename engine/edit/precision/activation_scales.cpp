#include "engine/edit/precision/activation_scales.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "engine/edit/precision/weight_storage.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

OutputScale rule_of(const Operation& operation) {
  const Operator* rule = find_operator(operation.type);
  return rule ? rule->scale : OutputScale::FloatOnly;
}

/// The integer tensors, in groups that must share their parameters.
std::vector<std::vector<int>> sharing_groups(const Graph& graph, const std::vector<DataType>& types) {
  std::vector<int> leader(types.size());
  std::iota(leader.begin(), leader.end(), 0);
  const auto find = [&](int tensor) {
    while (leader[tensor] != tensor) tensor = leader[tensor] = leader[leader[tensor]];
    return tensor;
  };
  const auto narrow = [&](int tensor) {
    return tensor != kNone && graph.tensors[tensor].real() && types[tensor] != DataType::Float32;
  };
  for (const Operation& operation : graph.operations) {
    if (rule_of(operation) != OutputScale::SameAsInput || operation.outputs.empty() ||
        !narrow(operation.outputs[0]))
      continue;
    for (const auto* tensors : {&operation.inputs, &operation.outputs}) {
      for (const int tensor : *tensors) {
        if (narrow(tensor)) leader[find(tensor)] = find(operation.outputs[0]);
      }
    }
  }
  std::map<int, std::vector<int>> groups;
  for (int tensor = 0; tensor < std::ssize(types); ++tensor) {
    if (narrow(tensor)) groups[find(tensor)].push_back(tensor);
  }
  std::vector<std::vector<int>> result;
  for (auto& entry : groups) result.push_back(std::move(entry.second));
  return result;
}

/// The range that a tensor must have whatever the data, if there is one.
std::optional<Bounds> fixed_range(const Graph& graph, const std::vector<int>& producer,
                                  const std::vector<DataType>& types, int tensor) {
  if (producer[tensor] == kNone) return std::nullopt;
  const Operation& operation = graph.operations[producer[tensor]];
  if (rule_of(operation) == OutputScale::Probability) return Bounds{0, 255.0F / 256};
  if (rule_of(operation) == OutputScale::Signed) return Bounds{-1, 127.0F / 128};
  if (rule_of(operation) == OutputScale::Logarithm) return Bounds{-255.0F / 16, 0};
  const int input = operation.input(0);
  if (input == kNone || producer[input] >= producer[tensor]) return std::nullopt;
  // A QUANTIZE within one type is there to change the range.
  const bool passes = operation.type == "QUANTIZE"
                          ? types[input] != types[tensor] && types[input] != DataType::Float32
                          : (operation.type == "RESHAPE" || operation.type == "SQUEEZE");
  return passes ? fixed_range(graph, producer, types, input) : std::nullopt;
}

void assign(Graph& graph, const std::vector<int>& group, DataType type, const Quantization& quantization) {
  for (const int index : group) {
    Tensor& tensor = graph.tensors[index];
    if (tensor.constant()) store_quantized(tensor, type, quantization);
    tensor.type = type;
    tensor.quantization = quantization;
  }
}

}  // namespace

void quantize_activations(Graph& graph, const std::vector<DataType>& types, const std::vector<bool>& moved,
                          const Calibrate& calibrate) {
  const std::vector<int> producer = producers(graph);
  const auto quantized = [&](int tensor) { return graph.tensors[tensor].quantized(); };
  const auto pinned = [&](int tensor) {
    return quantized(tensor) && (!moved[tensor] || std::ranges::count(graph.outputs, tensor) > 0);
  };
  std::vector<std::pair<std::vector<int>, Quantization>> decided;
  std::vector<std::vector<int>> open;
  std::vector<int> measured;
  for (std::vector<int>& group : sharing_groups(graph, types)) {
    std::optional<Bounds> fixed;
    for (const int tensor : group) fixed = fixed ? fixed : fixed_range(graph, producer, types, tensor);
    const auto model = std::ranges::find_if(group, pinned);
    if (!fixed && model == group.end()) {
      measured.insert(measured.end(), group.begin(), group.end());
      open.push_back(group);
      continue;
    }
    const Quantization quantization = model != group.end() ? graph.tensors[*model].quantization
                                      : types[group[0]] == DataType::Int16
                                          ? Quantization{{0x1p-15F}, {0}}
                                          : span_range(fixed->low, fixed->high, types[group[0]]);
    std::erase_if(group, quantized);
    if (!group.empty()) decided.emplace_back(group, quantization);
  }

  const std::vector<Bounds> ranges = measured.empty() ? std::vector<Bounds>() : calibrate(measured);
  auto range = ranges.begin();
  for (const std::vector<int>& group : open) {
    Bounds seen{0, 0};
    for (const auto end = range + std::ssize(group); range != end; ++range)
      seen = {std::min(seen.low, range->low), std::max(seen.high, range->high)};
    const auto old = std::ranges::all_of(group, quantized) ? real_range(graph.tensors[group[0]]) : std::nullopt;
    if (!old) {
      decided.emplace_back(group, span_range(seen.low, seen.high, types[group[0]]));
    } else if (2 * (seen.high - seen.low) < old->second - old->first) {
      // Training kept the values to the old range, so that is part of the function, and a new one must lie within
      // it.
      constexpr float kMargin = 1.25F;
      decided.emplace_back(group, span_range(std::max(old->first, kMargin * seen.low),
                                             std::min(old->second, kMargin * seen.high), types[group[0]]));
    }
  }
  for (const auto& [group, quantization] : decided) assign(graph, group, types[group[0]], quantization);
}

}  // namespace hone
