#include "engine/export/micro_arena.h"

#include <algorithm>
#include <climits>

#include "engine/kernels/buffer.h"
#include "engine/plan/arena.h"
#include "engine/plan/plan.h"

namespace hone {
namespace {

constexpr int kAlignment = 16;

int64_t bytes_of(const Plan& plan, int tensor) {
  const int size = size_of(plan.graph.tensors[tensor].type);
  return round_up(elements(plan.values[tensor].shape) * (size > 0 ? size : 8), kAlignment);
}

/// What a kernel asks for while it runs.
int64_t scratch_bytes(const Plan& plan, const Operation& operation) {
  const auto count = [&](int tensor) { return tensor == kNone ? 0 : elements(plan.values[tensor].shape); };
  if (operation.outputs.empty()) return 0;
  const Tensor& output = plan.graph.tensors[operation.outputs[0]];
  const int64_t sums =
      output.quantized() ? count(operation.outputs[0]) * (output.type == DataType::Int16 ? 8 : 4) : 0;
  const int filter = operation.input(1);
  if (operation.type == "TRANSPOSE_CONV" || operation.type == "MEAN" || operation.type == "SUM") return sums;
  if (operation.type == "UNIDIRECTIONAL_SEQUENCE_LSTM") return count(operation.input(19)) * 4 * 4;
  if (operation.type == "SVDF") return count(filter) * 4 + sums;
  if (operation.type == "TFLite_Detection_PostProcess") {
    // For each box: a few numbers, a copy of its scores, three for each detection, and one for each class or
    // each detection.
    const int64_t boxes = count(operation.input(2)) / 4;
    const int64_t pairs = boxes * count(operation.outputs[0]) / 4;
    return 32 * boxes + 4 * (count(filter) + 3 * pairs + std::max(count(filter), pairs));
  }
  return filter != kNone && plan.graph.tensors[filter].packing == Packing::Nibbles ? count(filter) : 0;
}

/// What a kernel keeps: its options and its own record, and a multiplier and a shift for each channel.
int64_t kept_bytes(const Plan& plan, int index) {
  constexpr int kNode = 64;
  const Operation& operation = plan.graph.operations[index];
  const Step& step = plan.steps[index];
  if (operation.outputs.empty() || step.view) return kNode;
  const Tensor& output = plan.graph.tensors[operation.outputs[0]];
  const int64_t channels =
      plan.values[operation.outputs[0]].shape.empty() ? 1 : plan.values[operation.outputs[0]].shape.back();
  const bool per_channel =
      step.category == Category::Convolution ||
      (step.bias != kNone && plan.graph.tensors[operation.inputs[1]].quantization.scales.size() > 1);
  if (per_channel) return kNode + 112 + 2 * round_up(4 * channels, kAlignment);
  if (operation.type == "BATCH_MATMUL" && step.support != Support::None)
    return kNode + 256 + (operation.options.flag("adj_x") ? bytes_of(plan, operation.inputs[0]) : 0) +
           (operation.options.flag("adj_y") ? 0 : bytes_of(plan, operation.inputs[1]));
  if (operation.type == "SOFTMAX" && output.type == DataType::Int16) return kNode + 2200;
  if (operation.type == "READ_VARIABLE") return kNode + 64 + bytes_of(plan, operation.outputs[0]);
  return kNode + (operation.type.ends_with("LSTM") ? 800 : operation.custom ? 640 : 80);
}

}  // namespace

int64_t estimate_arena(const Model& model) {
  constexpr int kEvalTensor = 24;
  constexpr int kPlanningRecord = 72;
  int64_t kept = 700 + 128 * (std::ssize(model.graph().inputs) + std::ssize(model.graph().outputs));
  int64_t activations = 0;
  int64_t planning = 0;
  for (const Graph& graph : model.graphs) {
    const Plan plan = compile(graph, {.graphs = static_cast<int>(model.graphs.size())});
    const std::vector<int> producer = producers(graph);
    const std::vector<std::vector<int>> users = consumers(graph);
    kept += kEvalTensor * std::ssize(graph.tensors);
    planning += kPlanningRecord * std::ssize(graph.tensors);
    std::vector<Lifetime> buffers;
    for (int index = 0; index < std::ssize(graph.tensors); ++index) {
      if (graph.tensors[index].variable) kept += bytes_of(plan, index);
      if (graph.tensors[index].constant() || graph.tensors[index].variable) continue;
      const int last = std::ranges::count(graph.outputs, index) > 0 ? INT_MAX
                       : users[index].empty()                       ? producer[index]
                                                                    : users[index].back();
      buffers.push_back({bytes_of(plan, index), producer[index], last});
    }
    for (int index = 0; index < std::ssize(graph.operations); ++index) {
      kept += kept_bytes(plan, index);
      buffers.push_back({round_up(scratch_bytes(plan, graph.operations[index]), kAlignment), index, index});
    }
    // The order of equal buffers changes the packing, so the worse of both orders counts.
    const int64_t one_way = place_in_arena(buffers);
    std::ranges::reverse(buffers);
    activations += std::max(one_way, place_in_arena(buffers));
  }
  return round_up((kept + std::max(activations, planning)) * 11 / 10, 64);
}

}  // namespace hone
