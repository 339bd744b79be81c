#include <algorithm>
#include <cstring>

#include "engine/format/model_file.h"
#include "engine/format/repack.h"
#include "engine/model/error.h"
#include "engine/model/schema.h"
#include "engine/ops/registry.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {
namespace {

float edge_real(Dice& dice) { return dice.one_of({0.0F, -1.0F, 1e-42F, 1e-20F, 0.3F, 1e9F, 3e38F, INFINITY, NAN}); }

void change_list(std::vector<int>& list, int value, Dice& dice) {
  const auto place = list.begin() + dice.below(list.size() + 1);
  if (place == list.end() || dice.one_in(5)) return void(list.insert(place, value));
  if (dice.one_in(4)) return void(list.erase(place));
  *place = value;
}

/// Gives a constant as many bytes as its shape and type need, by repeating those that it has.
void refit(Tensor& tensor) {
  if (!tensor.constant()) return;
  const size_t size = elements(tensor.shape) * size_of(tensor.type);
  require(size < 1 << 16, "too large");
  std::vector<uint8_t> bytes(size);
  for (size_t i = 0; i < size; ++i) bytes[i] = tensor.data.data()[i % tensor.data.size()];
  tensor.data = Bytes(std::move(bytes));
}

void change_shape(Tensor& tensor, Dice& dice) {
  change_list(tensor.shape, std::max(0, dice.edge()), dice);
  if (dice.one_in(12)) tensor.shape.assign(dice.below(kMaxRank + 1), std::max(0, dice.edge()));
  elements(tensor.shape);
  tensor.quantization.scales.resize(std::min<size_t>(1, tensor.quantization.scales.size()));
  refit(tensor);
}

void change_values(Tensor& tensor, Dice& dice) {
  std::string bytes(tensor.data.text());
  require(bytes.size() >= 4, "too short");
  const int integer = dice.edge();
  const float real = edge_real(dice);
  std::memcpy(&bytes[size_t{4} * dice.below(bytes.size() / 4)],
              is_float(tensor.type) ? static_cast<const void*>(&real) : &integer, 4);
  tensor.data = to_bytes(bytes);
}

void change_storage(Tensor& tensor, Dice& dice) {
  if (!tensor.quantized() || dice.one_in(3))
    tensor.type = static_cast<DataType>(dice.one_in(2) ? 9 : dice.below(12));
  const int axis = dice.below(tensor.shape.size() + 1);
  const bool per_axis = axis < std::ssize(tensor.shape) && dice.one_in(3);
  const size_t channels = per_axis ? std::min(tensor.shape[axis], 64) : !dice.one_in(4);
  const float scale = std::abs(edge_real(dice));
  const int64_t zero = dice.one_in(8) ? dice.one_of({INT64_MIN, INT64_MAX}) : dice.edge();
  tensor.quantization = {std::vector(channels, std::isfinite(scale) ? scale : 1), std::vector(channels, zero),
                         axis};
  refit(tensor);
}

void change_option(Options& options, Dice& dice) {
  if (options.fields.empty() || dice.one_in(10)) {
    const std::string table = enum_name("BuiltinOptions", 1 + dice.below(126));
    options = dice.one_in(2) ? Options() : make_options(table);
    return;
  }
  Option& field = options.fields[dice.below(options.fields.size())];
  if (auto* integer = std::get_if<int64_t>(&field.value)) *integer = dice.edge();
  if (auto* real = std::get_if<double>(&field.value)) *real = edge_real(dice);
  if (auto* list = std::get_if<std::vector<int64_t>>(&field.value)) list->assign(dice.below(10), dice.edge());
  if (field.name == "padding") field.value = enum_name("Padding", dice.below(2));
  if (field.name == "fused_activation_function") field.value = enum_name("ActivationFunctionType", dice.below(6));
}

/// A new activation like this tensor, which depends on a weight so that it is owed a gradient.
int add_activation(Graph& graph, Tensor tensor) {
  tensor.data = {};
  tensor.origin = kNone;
  graph.inputs.push_back(graph.add(tensor));
  const int weight = graph.add(float_constant("weight", {}, {0.5F}));
  const int output = graph.add(tensor);
  graph.operations.insert(graph.operations.begin(), {"ADD", {graph.inputs.back(), weight}, {output}});
  return output;
}

void change_graph(Graph& graph, Dice& dice) {
  require(!graph.operations.empty() && !graph.tensors.empty(), "nothing to change");
  // A case's own operator is at its end, or just before a conversion to floats.
  const size_t count = graph.operations.size();
  const size_t index = count - 1 - dice.below(dice.one_in(4) ? count : std::min<size_t>(count, 1 + dice.below(3)));
  Operation& operation = graph.operations[index];
  const int any = dice.below(graph.tensors.size());
  const size_t slot = dice.below(operation.inputs.size() + 1);
  const int input = operation.input(slot);
  const int output = operation.outputs.empty() ? any : operation.outputs[0];
  Tensor& tensor = graph.tensors[input == kNone ? output : input];
  switch (dice.below(16)) {
    case 0: return change_list(operation.inputs, dice.one_in(2) ? kNone : any, dice);
    case 1: return change_list(operation.outputs, dice.one_in(2) ? graph.add({}) : any, dice);
    case 2: return change_list(dice.one_in(2) ? graph.inputs : graph.outputs, any, dice);
    case 3:
      operation.type = all_operators()[dice.below(all_operators().size())].type;
      operation.custom = !enum_value("BuiltinOperator", operation.type);
      return;
    case 4:
      if (operation.custom) return void(operation.custom_options = dice.scramble(operation.custom_options));
      tensor.variable = !tensor.variable;
      return;
    case 5:
    case 6:
    case 7: return change_option(operation.options, dice);
    case 8:
    case 9: return change_storage(tensor, dice);
    case 10:
    case 11:
      if (tensor.constant()) return change_values(tensor, dice);
      [[fallthrough]];
    default:
      if (input == kNone || (tensor.constant() && !dice.one_in(6))) return change_shape(tensor, dice);
      Tensor changed = tensor;
      if (!changed.constant()) change_shape(changed, dice);
      const int activation = add_activation(graph, changed);
      graph.operations[index + 1].inputs[slot] = activation;
  }
}

}  // namespace

Bytes mutate_graph(const Bytes& file, Dice& dice) {
  const Model before = parse_model(file);
  Model model = before;
  change_graph(model.graph(), dice);
  // serialize_model() would refuse what the reader is to be tried on.
  return repack(model, before);
}

}  // namespace hone::fuzz
