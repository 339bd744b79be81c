#include "engine/edit/head.h"

#include <algorithm>

#include "engine/edit/builder.h"
#include "engine/model/error.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

bool keeps_classes_apart(const Plan& plan, int index) {
  const std::string& type = plan.graph.operations[index].type;
  return plan.steps[index].view || plan.steps[index].category == Category::Pooling || type == "QUANTIZE" ||
         type == "SOFTMAX" || type == "LOG_SOFTMAX" || type == "LOGISTIC" || type.starts_with("RESIZE_");
}

/// `rows` with `classes` rows of `width` values.
std::vector<float> resize_rows(std::vector<float> rows, size_t width, int classes, int kept) {
  std::vector<float> mean(width);
  for (size_t i = 0; i < kept * width; ++i) mean[i % width] += rows[i] / static_cast<float>(kept);
  rows.resize(kept * width);
  for (int row = kept; row < classes; ++row) rows.insert(rows.end(), mean.begin(), mean.end());
  return rows;
}

void resize_activation(Tensor& tensor, Shape shape, int classes) {
  shape.back() = classes;
  if (!tensor.signature.empty()) tensor.signature.back() = classes;
  tensor.shape = std::move(shape);
  tensor.type = DataType::Float32;
  tensor.quantization = {};
}

/// Puts new weights in a slot: in the same tensor, unless that is shared or widened from another.
void replace_input(Graph& graph, int operation, size_t slot, Tensor tensor) {
  std::vector<int>& inputs = graph.operations[operation].inputs;
  inputs.resize(std::max(inputs.size(), slot + 1), kNone);
  const int old = inputs[slot];
  if (old == kNone || !graph.tensors[old].constant() || consumers(graph)[old].size() > 1) {
    inputs[slot] = graph.add(std::move(tensor));
    return;
  }
  tensor.name = graph.tensors[old].name;
  tensor.origin = graph.tensors[old].origin;
  graph.tensors[old] = std::move(tensor);
}

}  // namespace

std::optional<Head> find_head(const Graph& graph) {
  if (graph.outputs.empty()) return std::nullopt;
  const Plan plan = compile(graph, {});
  const std::vector<int> producer = producers(graph);
  const std::vector<std::vector<int>> users = consumers(graph);
  int tensor = graph.outputs.front();
  if (plan.values[tensor].shape.empty()) return std::nullopt;
  Head head{.classes = plan.values[tensor].shape.back()};
  bool normalized = false;
  while (true) {
    const int index = producer[tensor];
    const Shape& shape = plan.values[tensor].shape;
    const auto others = std::ranges::count_if(users[tensor], [&](int user) {
      return !plan.steps[user].folded && graph.operations[user].type != "ARG_MAX";
    });
    if (index == kNone || plan.steps[index].support != Support::Train || shape.empty() ||
        shape.back() != head.classes || others > (head.tail.empty() ? 0 : 1)) {
      return std::nullopt;
    }
    const Operation& operation = graph.operations[index];
    if (operation.within != kNone) return std::nullopt;
    if (operation.type == "FULLY_CONNECTED" || operation.type == "CONV_2D") {
      const auto computed = [&](int input) { return input != kNone && !plan.values[input].constant; };
      if (computed(operation.input(1)) || computed(operation.input(2))) return std::nullopt;
      // A rectified layer gives features, unless probabilities are made of them.
      const std::string activation = operation.options.text("fused_activation_function");
      head.operation = index;
      return normalized || activation.empty() || activation == "NONE" ? std::optional(head) : std::nullopt;
    }
    if (!keeps_classes_apart(plan, index)) return std::nullopt;
    normalized |= plan.steps[index].category == Category::Activation;
    head.tail.insert(head.tail.begin(), index);
    tensor = operation.inputs[0];
  }
}

bool ends_in_linear_layer(const Plan& plan, int tensor) {
  const std::vector<int> producer = producers(plan.graph);
  std::vector<bool> seen(producer.size());
  for (std::vector<int> open{tensor}; !open.empty();) {
    const int next = open.back();
    open.pop_back();
    if (next == kNone || plan.values[next].constant || seen[next]) continue;
    seen[next] = true;
    if (producer[next] == kNone) return false;
    const Operation& operation = plan.graph.operations[producer[next]];
    const Category category = plan.steps[producer[next]].category;
    const std::string activation = operation.options.text("fused_activation_function");
    if (!activation.empty() && activation != "NONE") return false;
    if (category == Category::Dense || category == Category::Convolution) continue;
    const bool linear = category == Category::Shape || category == Category::Pooling || operation.type == "ADD" ||
                        operation.type == "MUL" || operation.type == "DIV" || operation.type.ends_with("QUANTIZE");
    if (!linear) return false;
    open.insert(open.end(), operation.inputs.begin(), operation.inputs.end());
  }
  return true;
}

void resize_head(Model& model, const Head& head, int classes, int kept) {
  Graph& graph = model.graph();
  const Plan plan = compile(graph, {});
  const Operation layer = graph.operations[head.operation];
  const std::string name = graph.tensors[layer.outputs[0]].name;
  Shape filter = plan.values[layer.inputs[1]].shape;
  const size_t width = elements(filter) / filter[0];
  filter[0] = classes;
  const std::vector<float> bias =
      layer.input(2) == kNone ? std::vector<float>(head.classes) : constant_values(plan, layer.inputs[2]);
  replace_input(graph, head.operation, 1,
                float_constant(name + "_weights", filter,
                               resize_rows(constant_values(plan, layer.inputs[1]), width, classes, kept)));
  replace_input(graph, head.operation, 2,
                float_constant(name + "_bias", {classes}, resize_rows(bias, 1, classes, kept)));
  // No gradient would pass a rectifier at zero.
  if (kept == 0 && !layer.options.table.empty())
    graph.operations[head.operation].options.set("fused_activation_function", "NONE");
  resize_activation(graph.tensors[layer.outputs[0]], plan.values[layer.outputs[0]].shape, classes);

  for (const int index : head.tail) {
    const int output = graph.operations[index].outputs[0];
    resize_activation(graph.tensors[output], plan.values[output].shape, classes);
    if (graph.operations[index].type != "RESHAPE") continue;
    Shape shape = graph.tensors[output].shape;
    if (shape.size() > 1 && shape.front() == 1) shape.front() = -1;
    replace_input(graph, index, 1, int_constant(name + "_shape", {static_cast<int>(shape.size())}, shape));
    Options& options = graph.operations[index].options;
    if (options.table == "ReshapeOptions")
      options.set("new_shape", std::vector<int64_t>(shape.begin(), shape.end()));
  }
}

void add_head(Model& model, int classes) {
  Graph& graph = model.graph();
  const int features = graph.outputs.front();
  const std::string name = graph.tensors[features].name;
  const auto width = static_cast<int>(elements(compile(graph, {}).values[features].shape));
  Builder builder(graph);
  const int logits =
      builder.apply("FULLY_CONNECTED",
                    {features, builder.constant({classes, width}, std::vector<float>(size_t{1} * classes * width)),
                     builder.constant({classes}, std::vector<float>(classes))},
                    make_options("FullyConnectedOptions"));
  const int output = builder.softmax(logits);
  if (!graph.tensors[features].signature.empty())
    graph.tensors[logits].signature = graph.tensors[output].signature = {-1, classes};
  graph.tensors[output].name = name;
  graph.tensors[features].name = name + "_features";
  graph.outputs.front() = output;
  for (Signature& signature : model.signatures) {
    for (Signature::Port& port : signature.outputs)
      port.tensor = signature.graph == 0 && port.tensor == features ? output : port.tensor;
  }
}

}  // namespace hone
