#include <algorithm>

#include "engine/kernels/buffer.h"
#include "engine/ops/registry.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

std::vector<std::vector<float>> compute(const Plan& plan, int index, const Meaning& meaning) {
  const Operation& operation = plan.graph.operations[index];
  const Meaning::Traits& traits = meaning.traits();
  if (traits.view) return {constant_values(plan, operation.inputs[0])};
  std::vector<Buffer> buffers;
  const auto port = [&](Buffer buffer) {
    buffers.push_back(std::move(buffer));
    return Port{.values = buffers.back().data(), .size = static_cast<int64_t>(buffers.back().size())};
  };
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  for (const int tensor : operation.inputs) {
    inputs.push_back(tensor == kNone || traits.shape_only ? Port() : port(Buffer(constant_values(plan, tensor))));
  }
  for (const Shape& shape : traits.shapes) outputs.push_back(port(Buffer(elements(shape))));
  const Buffer scratch(traits.scratch + traits.sample_scratch);
  const Buffer packed(traits.packed);
  const std::unique_ptr<Kernel> kernel =
      find_operator(operation.type)->implementation.make_kernel(node_of(plan, index));
  kernel->prepare(1, std::vector<bool>(inputs.size()));
  kernel->pack(inputs, packed.data(), 0, 1);
  kernel->run_forward({.inputs = inputs, .outputs = outputs, .scratch = scratch.data(), .packed = packed.data()});
  std::vector<std::vector<float>> results;
  for (const Port& output : outputs) results.emplace_back(output.values, output.values + output.size);
  return results;
}

}  // namespace

std::vector<float> constant_values(const Plan& plan, int tensor) {
  const Value& value = plan.values[tensor];
  return value.folded ? *value.folded : real_values(plan.graph.tensors[value.source]);
}

bool fold_constant(Plan& plan, int index, const Meaning& meaning) {
  const Operation& operation = plan.graph.operations[index];
  const auto known = [&](int tensor) { return tensor == kNone || plan.values[tensor].constant; };
  if (meaning.traits().varies) return false;
  if (!meaning.traits().shape_only && !std::ranges::all_of(operation.inputs, known)) return false;

  if (meaning.traits().widens && plan.values[operation.inputs[0]].source != kNone) {
    Value& output = plan.values[operation.outputs[0]];
    output.source = output.root = plan.values[operation.inputs[0]].source;
  } else {
    std::vector<std::vector<float>> results = compute(plan, index, meaning);
    for (size_t slot = 0; slot < results.size(); ++slot) {
      plan.values[operation.outputs[slot]].folded =
          std::make_shared<const std::vector<float>>(std::move(results[slot]));
    }
  }
  for (const int tensor : operation.outputs) plan.values[tensor].constant = true;
  return true;
}

}  // namespace hone
