#include "engine/train/executor.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "engine/kernels/cpu.h"
#include "engine/kernels/rows.h"
#include "engine/kernels/share.h"
#include "engine/model/error.h"
#include "engine/plan/passes.h"
#include "engine/train/memory.h"

namespace hone {
namespace {

void check_memory(const Plan& plan) {
  static const uint64_t available = memory_limit();
  require(static_cast<uint64_t>(plan.memory_bytes) <= available,
          "this needs {} MiB of memory, and there are {}. Use a smaller --batch, fewer --threads, or --train fewer "
          "layers",
          plan.memory_bytes >> 20, available >> 20);
}

}  // namespace

Executor::Executor(Plan plan, std::vector<float> class_weights, std::vector<WeightStorage> storage)
    : plan_(std::move(plan)), storage_(std::move(storage)) {
  require(plan_.obstacle.empty(), "{}", plan_.obstacle);
  check_memory(plan_);
  for (const Objective* objective : objectives(plan_.request)) {
    require(stored_floats(plan_, objective->tensor) > 0, "the model's output is empty");
    losses_.emplace_back(*objective, class_layout(plan_, *objective), std::exchange(class_weights, {}));
  }
  parameters_ = Buffer(plan_.parameter_floats);
  for (const Parameter& parameter : plan_.parameters) {
    std::ranges::copy(constant_values(plan_, parameter.tensor), parameters_.data() + parameter.offset);
  }
  if (!storage_.empty()) rounded_ = Buffer(plan_.parameter_floats);
  constants_.resize(plan_.values.size());
  const auto load = [&](int tensor) {
    if (tensor == kNone || !plan_.values[tensor].constant || plan_.values[tensor].parameter != kNone) return;
    if (constants_[tensor].data()) return;
    constants_[tensor] = Buffer(constant_values(plan_, tensor));
    const auto stored = std::ranges::find(storage_, plan_.values[tensor].source, &WeightStorage::tensor);
    if (stored != storage_.end() && !plan_.graph.tensors[stored->tensor].quantized())
      round_as_stored(*stored, constants_[tensor].span());
  };
  std::ranges::for_each(plan_.request.outputs, load);
  kernels_.resize(plan_.steps.size());
  packed_.resize(plan_.steps.size());
  gates_.resize(plan_.values.size());
  for (const int index : plan_.forward) {
    if (plan_.steps[index].view) continue;
    std::ranges::for_each(plan_.graph.operations[index].inputs, load);
    std::vector<bool> gradients;
    for (const Flow flow : plan_.steps[index].flows) gradients.push_back(flow != Flow::None);
    kernels_[index] = make_kernel(plan_, index);
    kernels_[index]->prepare(plan_.shard, gradients);
    const int output = plan_.graph.operations[index].outputs[0];
    if (plan_.values[output].gated) gates_[output] = kernels_[index]->bounds();
    if (kernels_[index]->traits().packed) packed_[index] = Buffer(kernels_[index]->traits().packed);
  }
  lanes_.resize(plan_.lanes);
  for (Lane& lane : lanes_) build_lane(lane);
  pack(true);
}

void Executor::build_lane(Lane& lane) {
  lane.arena = Buffer(plan_.arena);
  lane.gradients = Buffer(plan_.parameter_floats);
  for (const LossFunction& loss : losses_)
    lane.scratch = Buffer(std::max<size_t>(lane.scratch.size(), loss.scratch_size()));
  gradients_.push_back(lane.gradients.data());
  lane.sites.resize(plan_.steps.size());
  for (const int index : plan_.forward) {
    const Operation& operation = plan_.graph.operations[index];
    Site& site = lane.sites[index];
    for (size_t slot = 0; slot < operation.inputs.size(); ++slot) {
      site.inputs.push_back(port(lane, operation.inputs[slot]));
      if (plan_.steps[index].flows[slot] == Flow::None) site.inputs.back().gradient = nullptr;
    }
    for (const int tensor : operation.outputs) site.outputs.push_back(port(lane, tensor));
  }
}

Port Executor::port(const Lane& lane, int tensor) const {
  if (tensor == kNone) return {};
  const Value& value = plan_.values[tensor];
  const int64_t size = stored_floats(plan_, tensor);
  if (value.parameter != kNone) {
    const int64_t offset = plan_.parameters[value.parameter].offset;
    return {(storage_.empty() ? parameters_ : rounded_).data() + offset, lane.gradients.data() + offset, 0, size};
  }
  if (value.constant) return {constants_[tensor].data(), nullptr, 0, size};
  const auto at = [&](int64_t place) { return place == kNone ? nullptr : lane.arena.data() + place; };
  return {.values = at(value.place),
          .gradient = at(value.gradient_place),
          .stride = size,
          .size = size,
          .gate = gates_[tensor]};
}

void Executor::round_parameters() {
  const int parts = plan_.request.threads;
  std::ranges::copy(parameters_.span(), rounded_.data());
  in_parts(parts, [&](int part) {
    for (size_t index = part; index < storage_.size(); index += parts) {
      const int parameter = plan_.values[storage_[index].tensor].parameter;
      if (parameter == kNone) continue;
      round_as_stored(storage_[index], rounded_.span().subspan(plan_.parameters[parameter].offset,
                                                               plan_.parameters[parameter].size));
    }
  });
}

void Executor::pack(bool frozen_too) {
  if (!storage_.empty()) round_parameters();
  const int parts = plan_.request.threads;
  in_parts(parts, [&](int part) {
    for (const int index : plan_.forward) {
      if (!packed_[index].data() || !(frozen_too || plan_.steps[index].trainable)) continue;
      // Layers too narrow to share out go to the last part, so each layer starts from another.
      kernels_[index]->pack(lanes_[0].sites[index].inputs, packed_[index].data(), (part + index) % parts, parts);
    }
  });
}

void Executor::run(Batch& batch, bool backward) {
  used_lanes_ = std::min(plan_.lanes, batch.size);
  in_parts(used_lanes_, [&](int index) {
    const FlushDenormals flush;
    Lane& lane = lanes_[index];
    for (size_t site = 0; timing_ && site < lane.sites.size(); ++site) lane.sites[site].time = {};
    const Share share(batch.size, index, used_lanes_);
    for (int64_t first = share.begin; first < share.end; first += plan_.shard) {
      const auto samples = static_cast<int>(std::min<int64_t>(plan_.shard, share.end - first));
      run_shard(lane, batch, static_cast<int>(first), samples, backward, first == share.begin);
    }
  });
}

void Executor::run_shard(Lane& lane, Batch& batch, int first, int samples, bool backward, bool first_shard) {
  int64_t offset = 0;
  for (const int tensor : plan_.request.inputs) {
    const Port input = port(lane, tensor);
    for (int i = 0; i < samples; ++i) std::copy_n(batch.input(first + i).data() + offset, input.size, input.at(i));
    offset += input.size;
    const auto range =
        plan_.request.arithmetic == Arithmetic::Float ? std::nullopt : real_range(plan_.graph.tensors[tensor]);
    if (!range) continue;
    const float step = plan_.graph.tensors[tensor].quantization.scales[0];
    clamp(input.values, input.values, samples * input.size, {range->first, range->second});
    round_to_steps(input.values, step, step, input.values, samples * input.size);
  }
  for (const int index : plan_.forward) run_step(lane, index, samples, false);
  offset = 0;
  for (size_t slot = 0; batch.output_floats && slot < plan_.request.outputs.size(); ++slot) {
    const Port output = port(lane, plan_.request.outputs[slot]);
    for (int i = 0; i < samples; ++i)
      std::copy_n(output.at(i), output.size, batch.output(first + i).data() + offset);
    offset += output.size;
  }
  measure_losses(lane, batch, first, samples, backward);
  if (!backward) return;
  for (const int index : plan_.backward) {
    std::vector<Port>& inputs = lane.sites[index].inputs;
    for (size_t slot = 0; slot < inputs.size(); ++slot) {
      const bool weights = inputs[slot].stride == 0;
      inputs[slot].accumulate = plan_.steps[index].flows[slot] == Flow::Accumulate || (weights && !first_shard);
    }
    run_step(lane, index, samples, true);
  }
}

void Executor::measure_losses(Lane& lane, Batch& batch, int first, int samples, bool backward) {
  int64_t offset = 0;
  for (const LossFunction& loss : losses_) {
    const Objective& objective = loss.objective();
    const Port values = port(lane, objective.tensor);
    const float scale = objective.weight / (plan_.request.objective->sum ? 1 : static_cast<float>(batch.size));
    for (int i = 0; i < samples; ++i) {
      float* gradient = backward && values.gradient ? values.gradient_at(i) : nullptr;
      const SampleLoss found =
          loss(values.at(i), batch.target(first + i).data() + offset, gradient, scale, lane.scratch.data());
      if (offset == 0) batch.losses[first + i] = {0, found.accuracy};
      batch.losses[first + i].loss += objective.weight * found.loss;
    }
    offset += values.size;
  }
}

void Executor::run_step(Lane& lane, int operation, int samples, bool backward) {
  if (!kernels_[operation]) return;
  using Clock = std::chrono::steady_clock;
  const auto start = timing_ ? Clock::now() : Clock::time_point();
  const Step& step = plan_.steps[operation];
  Site& site = lane.sites[operation];
  const Call call{site.inputs,
                  site.outputs,
                  samples,
                  std::max(1, plan_.request.threads / used_lanes_),
                  lane.arena.data() + (backward ? step.backward_scratch_place : step.scratch_place),
                  packed_[operation].data()};
  if (backward) {
    kernels_[operation]->run_backward(call);
  } else {
    kernels_[operation]->run_forward(call);
  }
  if (!timing_) return;
  (backward ? site.time.backward_ms : site.time.forward_ms) +=
      std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

std::vector<float> Executor::gradient(const Parameter& parameter) const {
  std::vector<float> sum(parameter.size);
  for (const float* lane : lane_gradients()) {
    for (int64_t i = 0; i < parameter.size; ++i) sum[i] += lane[parameter.offset + i];
  }
  return sum;
}

Graph Executor::graph() const {
  Graph graph = plan_.graph;
  for (const Parameter& parameter : plan_.parameters) {
    const float* values = parameters_.data() + parameter.offset;
    set_real_values(graph.tensors[parameter.tensor], {values, values + parameter.size});
  }
  return graph;
}

TensorView Executor::view(int tensor) const {
  const Value& value = plan_.values[tensor];
  const Port found = port(lanes_[0], tensor);
  TensorView result{tensor, value.shape};
  if (found.values) result.values.assign(found.values, found.values + found.size);
  if (found.gradient) result.gradient.assign(found.gradient, found.gradient + found.size);
  return result;
}

Executor::Time Executor::time(int operation) const {
  Time total;
  for (int lane = 0; lane < used_lanes_; ++lane) {
    total.forward_ms += lanes_[lane].sites[operation].time.forward_ms;
    total.backward_ms += lanes_[lane].sites[operation].time.backward_ms;
  }
  return total;
}

}  // namespace hone
