#include "engine/edit/restore_norm.h"

#include <algorithm>
#include <cmath>

#include "engine/ops/batch_norm.h"

namespace hone {
namespace {

/// Calls `visit(channel, weight)` for each weight of a convolution's filter.
template <class Visit>
void each_weight(const Operation& convolution, std::vector<float>& filter, size_t channels, const Visit& visit) {
  const bool channels_last = convolution.type == "DEPTHWISE_CONV_2D";
  const size_t width = filter.size() / channels;
  for (size_t i = 0; i < filter.size(); ++i) visit(channels_last ? i % channels : i / width, filter[i]);
}

/// What a batch norm does with its estimates: value x scale + offset, by channel.
struct Affine {
  std::vector<double> scale;
  std::vector<double> offset;
};

Affine affine_of(const Graph& graph, const Operation& norm) {
  const std::vector<float> gain = real_values(graph.tensors[norm.inputs[batch_norm::kGain]]);
  const std::vector<float> shift = real_values(graph.tensors[norm.inputs[batch_norm::kShift]]);
  const std::vector<float> estimates = real_values(graph.tensors[norm.inputs[batch_norm::kEstimates]]);
  Affine affine;
  for (size_t channel = 0; channel < gain.size(); ++channel) {
    const double variance = estimates[gain.size() + channel];
    affine.scale.push_back(gain[channel] / std::sqrt(variance + batch_norm::kEpsilon));
    affine.offset.push_back(shift[channel] - affine.scale.back() * estimates[channel]);
  }
  return affine;
}

void restore_one(Graph& graph, const Plan& plan, int index) {
  Operation& convolution = graph.operations[index];
  const int output = convolution.outputs[0];
  const std::string name = graph.tensors[output].name;
  const int channels = plan.values[output].shape.back();
  const int filter_tensor = plan.values[convolution.inputs[1]].source;
  std::vector<float> filter = real_values(graph.tensors[filter_tensor]);
  std::vector<double> squares(channels);
  each_weight(convolution, filter, channels,
              [&](size_t channel, double weight) { squares[channel] += weight * weight; });
  std::vector<float> lengths;
  for (const double square : squares) lengths.push_back(static_cast<float>(std::max(std::sqrt(square), 1e-12)));
  each_weight(convolution, filter, channels, [&](size_t channel, float& weight) { weight /= lengths[channel]; });
  set_real_values(graph.tensors[filter_tensor], std::move(filter));

  std::vector<float> estimates(channels, 0);
  estimates.resize(size_t{2} * channels, 1 - batch_norm::kEpsilon);
  const std::string activation = convolution.options.text("fused_activation_function");
  const int sums = graph.add({.name = name + "/sums", .shape = plan.values[output].shape});
  const Operation norm{
      .type = std::string(batch_norm::kType),
      .inputs = {sums, graph.add(float_constant(name + "/gain", {channels}, std::move(lengths))),
                 plan.values[convolution.inputs[2]].source,
                 graph.add(float_constant(name + "/estimates", {2, channels}, std::move(estimates)))},
      .outputs = {output},
      .options = {std::string(batch_norm::kOptions), {{"fused_activation_function", activation}}},
      .after = index};
  convolution.inputs[2] = kNone;
  convolution.outputs[0] = sums;
  convolution.options.set("fused_activation_function", "NONE");
  graph.operations.push_back(norm);
}

}  // namespace

std::vector<int> normalizable(const Plan& plan, const std::vector<int>& operators) {
  std::vector<int> uses(plan.values.size());
  for (const int index : plan.forward) {
    for (const int tensor : plan.graph.operations[index].inputs) {
      if (tensor != kNone && plan.values[tensor].source != kNone) ++uses[plan.values[tensor].source];
    }
  }
  std::vector<int> found;
  for (const int index : operators) {
    if (index < 0 || index >= std::ssize(plan.steps)) continue;
    const Operation& operation = plan.graph.operations[index];
    const std::vector<int>& weights = plan.steps[index].weights;
    if ((operation.type != "CONV_2D" && operation.type != "DEPTHWISE_CONV_2D") || weights.size() != 2) continue;
    const std::string activation = operation.options.text("fused_activation_function");
    const Shape& shape = plan.values[operation.outputs[0]].shape;
    if (elements(shape) >= int64_t{4} * shape.back() && (activation == "NONE" || activation.starts_with("RELU")) &&
        std::ranges::all_of(weights, [&](int tensor) { return uses[plan.values[tensor].source] == 1; }))
      found.push_back(index);
  }
  return found;
}

std::vector<int> restore_batch_norm(Graph& graph, std::vector<int> trainable, const std::vector<int>& except) {
  const Plan plan = compile(graph, {});
  for (const int index : normalizable(plan, trainable)) {
    if (std::ranges::count(except, index) > 0) continue;
    trainable.push_back(static_cast<int>(graph.operations.size()));
    restore_one(graph, plan, index);
  }
  return trainable;
}

std::vector<int> restored_operators(const Graph& graph) {
  std::vector<int> found;
  for (int index = 0; index < std::ssize(graph.operations); ++index) {
    if (graph.operations[index].type == batch_norm::kType) found.push_back(index);
  }
  return found;
}

void set_estimates(Graph& graph, int operation, std::vector<float> estimates) {
  const Operation& norm = graph.operations[operation];
  const Affine affine = affine_of(graph, norm);
  std::vector<float> gain;
  std::vector<float> shift;
  for (size_t channel = 0; channel < affine.scale.size(); ++channel) {
    const double variance = estimates[affine.scale.size() + channel];
    gain.push_back(static_cast<float>(affine.scale[channel] * std::sqrt(variance + batch_norm::kEpsilon)));
    shift.push_back(static_cast<float>(affine.offset[channel] + affine.scale[channel] * estimates[channel]));
  }
  set_real_values(graph.tensors[norm.inputs[batch_norm::kGain]], std::move(gain));
  set_real_values(graph.tensors[norm.inputs[batch_norm::kShift]], std::move(shift));
  set_real_values(graph.tensors[norm.inputs[batch_norm::kEstimates]], std::move(estimates));
}

Graph fold_batch_norm(const Graph& restored, Graph before) {
  std::copy_n(restored.tensors.begin(), before.tensors.size(), before.tensors.begin());
  const std::vector<int> norms = restored_operators(restored);
  if (norms.empty()) return before;
  const Plan plan = compile(before, {});
  for (const int index : norms) {
    const Operation& norm = restored.operations[index];
    const Operation& convolution = before.operations[norm.after];
    const Affine affine = affine_of(restored, norm);
    Tensor& filter_tensor = before.tensors[plan.values[convolution.inputs[1]].source];
    std::vector<float> filter = real_values(filter_tensor);
    each_weight(convolution, filter, affine.scale.size(), [&](size_t channel, float& weight) {
      weight = static_cast<float>(weight * affine.scale[channel]);
    });
    set_real_values(filter_tensor, std::move(filter));
    set_real_values(before.tensors[norm.inputs[batch_norm::kShift]], {affine.offset.begin(), affine.offset.end()});
  }
  return before;
}

}  // namespace hone
