#include "engine/edit/temperature.h"

#include "engine/edit/head.h"
#include "engine/model/error.h"
#include "engine/settings/keys.h"

namespace hone {
namespace {

void divide_tensor(Tensor& tensor, float divisor) {
  for (float& scale : tensor.quantization.scales) scale /= divisor;
  if (tensor.quantized() || !tensor.constant()) return;
  const bool halves = tensor.type == DataType::Float16;
  std::vector<float> values = real_values(tensor);
  for (float& value : values) value /= divisor;
  set_real_values(tensor, std::move(values));
  if (halves) store_halves(tensor);
}

}  // namespace

void fold_temperature(Graph& graph, double temperature) {
  if (temperature == 1) return;
  const auto divisor = static_cast<float>(temperature);
  const Head head = find_head(graph).value_or(Head());
  require(head.operation != kNone, "{} needs a model that ends in a dense layer or a convolution",
          keys::temperature);
  const Plan plan = compile(graph, {});
  const std::vector<std::vector<int>> users = consumers(graph);
  const Operation& layer = graph.operations[head.operation];
  const std::string activation = layer.options.text("fused_activation_function");
  require(activation.empty() || activation == "NONE" || activation == "RELU",
          "{} cannot pass the {} of the model's last layer", keys::temperature, activation);
  for (const int tensor : {layer.input(1), layer.input(2)}) {
    if (tensor == kNone) continue;
    const int source = plan.values[tensor].source;
    require(source != kNone && users[source].size() == 1 && users[tensor].size() == 1 &&
                graph.tensors[source].quantization.block == 0,
            "{} needs a last layer with plain weights of its own", keys::temperature);
    divide_tensor(graph.tensors[source], divisor);
  }
  divide_tensor(graph.tensors[layer.outputs[0]], divisor);
  for (const int index : head.tail) {
    if (plan.steps[index].category == Category::Activation) break;
    divide_tensor(graph.tensors[graph.operations[index].outputs[0]], divisor);
  }
}

}  // namespace hone
