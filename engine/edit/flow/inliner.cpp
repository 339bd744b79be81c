#include "engine/edit/flow/inliner.h"

#include <algorithm>
#include <cmath>

#include "engine/edit/biases.h"
#include "engine/model/past_limit.h"
#include "engine/ops/control.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

constexpr int64_t kMaxUnrolledOperators = 500'000;
constexpr int kProbesInBudget = 1024;

Tensor constant_like(const Tensor& like, const Shape& shape, const std::vector<float>& values) {
  if (like.real()) return float_constant(like.name, shape, values);
  std::vector<int> whole;
  for (const float value : values)
    whole.push_back(static_cast<int>(std::fmin(std::fmax(value, -0x1p30F), 0x1p30F)));
  Tensor tensor = int_constant(like.name, shape, whole);
  if (like.type != DataType::Bool) return tensor;
  tensor.type = DataType::Bool;
  tensor.data = Bytes(std::vector<uint8_t>(whole.begin(), whole.end()));
  return tensor;
}

}  // namespace

Inliner::Inliner(Unrolled& result, Call call) : result_(result), call_(std::move(call)) {
  for (const Tensor& tensor : result.graph.tensors) shapes_.push_back(tensor.shape);
}

void Inliner::begin(int operation) {
  within_ = operation;
  first_tensor_ = result_.graph.tensors.size();
  first_operation_ = result_.graph.operations.size();
  earlier_.clear();
}

void Inliner::abandon() {
  const auto first = static_cast<int>(first_tensor_);
  result_.graph.tensors.resize(first);
  result_.graph.operations.resize(first_operation_);
  shapes_.resize(first);
  known_.erase(known_.lower_bound(first), known_.end());
  for (auto& [place, copies] : result_.copies) std::erase_if(copies, [&](int tensor) { return tensor >= first; });
  earlier_.clear();
}

const Graph& Inliner::subgraph(int index) {
  require(index > 0 && index < std::ssize(result_.model.graphs), "it calls subgraph {}, which does not exist",
          index);
  const auto [entry, fresh] = result_.called.try_emplace(index, result_.model.graphs[index]);
  if (fresh) untie_biases(entry->second);
  return entry->second;
}

int Inliner::add_constant(Tensor tensor) {
  tensor.origin = kNone;
  shapes_.push_back(tensor.shape);
  return result_.graph.add(std::move(tensor));
}

Tensor Inliner::as_known(int index) const {
  if (known_.contains(index)) return known_.at(index);
  const Tensor& own = tensor(index);
  // Only indices and scalars steer, and computing with weights would take time.
  const bool steers = !own.real() || shapes_[index].empty();
  return {.type = own.type,
          .shape = shapes_[index],
          .quantization = own.real() && !steers && own.quantized() ? Quantization{{1}, {0}} : own.quantization,
          .data = steers ? own.data : Bytes(),
          .encoded = own.encoded};
}

std::optional<std::vector<float>> Inliner::values(int index) const {
  const Tensor known = as_known(index);
  return known.constant() ? std::optional(real_values(known)) : std::nullopt;
}

std::vector<Inliner::Finding> Inliner::examine(const Operation& operation,
                                               const std::vector<Tensor>& outputs) const {
  Graph alone{.operations = {operation}};
  Operation& own = alone.operations.front();
  own.within = kNone;
  for (int& input : own.inputs) {
    if (input == kNone) continue;
    input = alone.add(as_known(input));
    if (!alone.tensors[input].constant()) alone.inputs.push_back(input);
  }
  for (const Tensor& output : outputs) alone.outputs.push_back(alone.add(output));
  own.outputs = alone.outputs;
  if (operation.type == control::kFirstState && alone.tensors[0].constant()) return {{{}, alone.tensors[0]}};
  const Plan plan = compile(alone, {.graphs = kProbesInBudget});
  std::vector<Finding> findings;
  for (const int output : alone.outputs) {
    Finding& found = findings.emplace_back(Finding{plan.values[output].shape});
    if (plan.steps[0].folded && (!alone.tensors[output].real() || found.shape.empty()))
      found.value = constant_like(alone.tensors[output], found.shape, constant_values(plan, output));
  }
  return findings;
}

void Inliner::follow(const Operation& operation) {
  std::vector<Tensor> outputs;
  for (const int output : operation.outputs) outputs.push_back(tensor(output));
  const std::vector<Finding> findings = examine(operation, outputs);
  for (size_t slot = 0; slot < findings.size(); ++slot) {
    shapes_[operation.outputs[slot]] = findings[slot].shape;
    if (const std::optional<Tensor>& value = findings[slot].value) known_[operation.outputs[slot]] = *value;
  }
}

Inliner::Tensors Inliner::append(Operation operation, Unrolled::Place role, std::vector<Tensor> outputs) {
  const auto [entry, first] = earlier_.try_emplace(role);
  Earlier& earlier = entry->second;
  if (!first && earlier.inputs == operation.inputs) return earlier.outputs;
  const auto alike = [&](int one, int other) {
    return one == other || (one != kNone && other != kNone && as_known(one) == as_known(other));
  };
  if (first || !std::ranges::equal(earlier.inputs, operation.inputs, alike))
    earlier.findings = examine(operation, outputs);
  earlier.inputs = operation.inputs;
  bool computed = !outputs.empty();
  for (size_t slot = 0; slot < outputs.size(); ++slot)
    computed &= earlier.findings[slot].value && !outputs[slot].real();
  operation.outputs.clear();
  for (size_t slot = 0; slot < outputs.size(); ++slot) {
    const Finding& found = earlier.findings[slot];
    outputs[slot].shape = found.shape;
    operation.outputs.push_back(add_constant(computed ? found.value.value_or(Tensor()) : outputs[slot]));
    if (found.value && !computed) known_[operation.outputs.back()] = *found.value;
  }
  earlier.outputs = operation.outputs;
  operation.origin = kNone;
  operation.intermediates.clear();
  operation.within = within_;
  operation.copy_of = role;
  if (!computed) result_.graph.operations.push_back(std::move(operation));
  return earlier.outputs;
}

int Inliner::add(Operation operation, Unrolled::Place role, Tensor like) {
  like.data = {};
  like.variable = false;
  return append(std::move(operation), role, {std::move(like)}).front();
}

Inliner::Tensors Inliner::copy(int index, const Tensors& arguments, const std::set<int>& skipped) {
  const Graph& graph = subgraph(index);
  require_within(
      (visited_ += std::ssize(graph.operations) + 1 + std::ssize(graph.tensors) / 8) <= kMaxUnrolledOperators,
      "unrolled, the model is past the limit of {} operators", kMaxUnrolledOperators);
  require(arguments.size() == graph.inputs.size() && std::ranges::count(arguments, kNone) == 0,
          "its operands do not fit subgraph {}", index);
  Tensors own(graph.tensors.size(), kNone);
  const auto record = [&](int tensor, int copy) {
    own[tensor] = copy;
    std::vector<int>& copies = result_.copies[{index, tensor}];
    if (copies.empty() || copies.back() != copy) copies.push_back(copy);
  };
  const auto find = [&](int tensor) {
    if (tensor == kNone || own[tensor] != kNone) return tensor == kNone ? kNone : own[tensor];
    const Tensor& stored = graph.tensors[tensor];
    require(stored.constant() || stored.variable || elements(stored.shape) == 0,
            "nothing in subgraph {} writes tensor \"{}\"", index, stored.name);
    const std::vector<int>& copies = result_.copies[{index, tensor}];
    record(tensor, copies.empty() ? add_constant(stored) : copies.front());
    return own[tensor];
  };
  for (size_t slot = 0; slot < arguments.size(); ++slot) record(graph.inputs[slot], arguments[slot]);
  for (int place = 0; place < std::ssize(graph.operations); ++place) {
    Operation operation = graph.operations[place];
    if (skipped.contains(place)) {
      for (const int input : operation.inputs) {
        if (input != kNone && graph.tensors[input].constant()) find(input);
      }
      continue;
    }
    require(!operation.outputs.empty() && operation.type != "READ_VARIABLE",
            "subgraph {} keeps state in a variable", index);
    for (int& input : operation.inputs) input = find(input);
    std::vector<Tensor> outputs;
    for (const int output : operation.outputs) {
      require(!graph.tensors[output].constant(), "subgraph {} writes a constant", index);
      outputs.push_back(graph.tensors[output]);
    }
    const Tensors made = called_graphs(operation).empty() ? append(operation, {index, place}, std::move(outputs))
                                                          : call_(operation, operation.inputs);
    for (size_t slot = 0; slot < made.size(); ++slot) record(operation.outputs[slot], made[slot]);
  }
  for (const int output : graph.outputs) {
    if (graph.tensors[output].constant()) find(output);
  }
  return own;
}

Inliner::Tensors Inliner::results(int index, const Tensors& arguments) {
  const Tensors own = copy(index, arguments);
  Tensors outputs;
  for (const int output : subgraph(index).outputs) outputs.push_back(own[output]);
  require(std::ranges::count(outputs, kNone) == 0, "subgraph {} leaves an output unwritten", index);
  return outputs;
}

}  // namespace hone
