#include "engine/backends/host_memory.h"

#include <algorithm>
#include <functional>

#include "engine/kernels/rows.h"
#include "engine/kernels/share.h"
#include "engine/plan/passes.h"

namespace hone {

HostMemory::HostMemory(const Plan& plan, const std::vector<Segment>& segments, const Losses& losses,
                       std::vector<WeightStorage> storage)
    : plan_(plan),
      objectives_(objectives(plan.request)),
      storage_(std::move(storage)),
      constants_(plan.values.size()) {
  for (const Parameter& parameter : plan.parameters)
    std::ranges::copy(constant_values(plan, parameter.tensor),
                      array(PlanArray::Parameters).data() + parameter.offset);
  for (const int tensor : plan.request.outputs) load_constant(tensor);
  for (const Segment& segment : segments) {
    for (const int tensor : segment.constants) load_constant(tensor);
  }
  for (int lane = 0; lane < plan.lanes; ++lane) add_lane(losses);
}

std::span<float> HostMemory::array(PlanArray which, int lane) {
  if (which == PlanArray::Arena) return lanes_[lane].arena.span();
  if (which == PlanArray::Gradients) return lanes_[lane].gradients.span();
  Buffer& buffer =
      shared_[static_cast<size_t>(which == PlanArray::Rounded && storage_.empty() ? PlanArray::Parameters : which)];
  if (!buffer.data()) buffer = Buffer(plan_.parameter_floats);
  return buffer.span();
}

void HostMemory::load_constant(int tensor) {
  const Value& value = plan_.values[tensor];
  if (!value.constant || value.parameter != kNone || constants_[tensor].data()) return;
  constants_[tensor] = Buffer(constant_values(plan_, tensor));
  const auto stored = std::ranges::find(storage_, value.source, &WeightStorage::tensor);
  if (stored != storage_.end() && !plan_.graph.tensors[stored->tensor].quantized())
    round_as_stored(*stored, constants_[tensor].span());
}

void HostMemory::add_lane(const Losses& losses) {
  int64_t scratch = 0;
  for (const auto& loss : losses) scratch = std::max(scratch, loss->scratch_size());
  int64_t joined = 0;
  for (size_t index = 0; losses.size() < objectives_.size() && index < objectives_.size(); ++index)
    joined += 2 * stored_floats(plan_, objectives_[index]->tensor);
  // Little of a device's arena ever comes to the host.
  Lane& lane =
      lanes_.emplace_back(Lane{plan_.request.backend ? Buffer::untouched(plan_.arena) : Buffer(plan_.arena),
                               Buffer(plan_.parameter_floats),
                               {},
                               std::vector<StepTime>(plan_.steps.size())});
  while (std::ssize(lane.losses) < (plan_.request.backend ? plan_.request.threads : 1))
    lane.losses.push_back({Buffer(scratch), Buffer(joined)});
  for (int tensor = 0; tensor < std::ssize(plan_.values); ++tensor) lane.ports.push_back(locate(lane, tensor));
}

Port HostMemory::locate(const Lane& lane, int tensor) {
  const Value& value = plan_.values[tensor];
  const int64_t size = held_floats(plan_, tensor);
  if (value.parameter != kNone) {
    const int64_t offset = plan_.parameters[value.parameter].offset;
    return {array(PlanArray::Rounded).data() + offset, lane.gradients.data() + offset, 0, size};
  }
  if (value.constant) return {constants_[tensor].data(), nullptr, 0, size};
  const auto at = [&](int64_t place) { return place == kNone ? nullptr : lane.arena.data() + place; };
  return {.values = at(value.place),
          .gradient = at(value.gradient_place),
          .stride = size,
          .size = size,
          .gate = value.gated ? std::optional(value.bounds) : std::nullopt,
          .in_bytes = value.in_bytes};
}

void HostMemory::round_parameters() {
  if (storage_.empty()) return;
  const int parts = plan_.request.threads;
  const std::span<float> rounded = array(PlanArray::Rounded);
  std::ranges::copy(array(PlanArray::Parameters), rounded.data());
  in_parts(parts, [&](int part) {
    for (size_t index = part; index < storage_.size(); index += parts) {
      const int parameter = plan_.values[storage_[index].tensor].parameter;
      if (parameter == kNone) continue;
      round_as_stored(storage_[index],
                      rounded.subspan(plan_.parameters[parameter].offset, plan_.parameters[parameter].size));
    }
  });
}

void HostMemory::take_inputs(const Shard& shard, const Batch& batch) const {
  int64_t offset = 0;
  for (const int tensor : plan_.request.inputs) {
    const Port& input = port(tensor, shard.lane);
    for (int i = 0; i < shard.samples; ++i)
      std::copy_n(batch.input(shard.start + i).data() + offset, input.size, input.at(i));
    offset += input.size;
    const auto range =
        plan_.request.arithmetic == Arithmetic::Float ? std::nullopt : real_range(plan_.graph.tensors[tensor]);
    if (!range) continue;
    const float step = plan_.graph.tensors[tensor].quantization.scales[0];
    clamp(input.values, input.values, shard.samples * input.size, {range->first, range->second});
    round_to_steps(input.values, step, step, input.values, shard.samples * input.size);
  }
}

void HostMemory::give_outputs(const Shard& shard, Batch& batch) const {
  int64_t offset = 0;
  for (size_t slot = 0; batch.output_floats && slot < plan_.request.outputs.size(); ++slot) {
    const Port& output = port(plan_.request.outputs[slot], shard.lane);
    for (int i = 0; i < shard.samples; ++i)
      std::copy_n(output.at(i), output.size, batch.output(shard.start + i).data() + offset);
    offset += output.size;
  }
}

SampleLoss HostMemory::measure_joined(const LossFunction& loss, std::span<const Objective* const> parts,
                                      const Shard& shard, const LossMemory& memory, int sample, const float* target,
                                      std::optional<float> scale) const {
  const std::vector<Port>& ports = lanes_[shard.lane].ports;
  float* next = memory.joined.data();
  for (const Objective* part : parts)
    next = std::copy_n(ports[part->tensor].at(sample), ports[part->tensor].size, next);
  const SampleLoss found =
      loss(memory.joined.data(), target, scale ? next : nullptr, scale.value_or(0), memory.scratch.data());
  for (const Objective* part : parts) {
    const Port& port = ports[part->tensor];
    if (scale && port.gradient) std::copy_n(next, port.size, port.gradient_at(sample));
    next += port.size;
  }
  return found;
}

void HostMemory::measure_losses(const Shard& shard, Batch& batch, const Pass& pass) const {
  in_parts(static_cast<int>(lanes_[shard.lane].losses.size()),
           [&](int part) { measure_share(shard, part, batch, pass); });
}

void HostMemory::measure_share(const Shard& shard, int part, Batch& batch, const Pass& pass) const {
  const std::vector<LossMemory>& memories = lanes_[shard.lane].losses;
  const LossMemory& memory = memories[part];
  const Share share(shard.samples, part, static_cast<int>(memories.size()));
  const int first = shard.start;
  int64_t offset = 0;
  auto next = objectives_.begin();
  for (size_t index = 0; index < pass.losses.size(); ++index) {
    const std::span parts(next, std::find_if_not(next + 1, objectives_.end(), std::mem_fn(&Objective::joined)));
    next += std::ssize(parts);
    const Objective& objective = *parts.front();
    const LossFunction& loss = *pass.losses[index];
    const Port& values = lanes_[shard.lane].ports[objective.tensor];
    const float scale = gradient_scale(plan_, objective, pass, batch.size);
    for (auto i = static_cast<int>(share.begin); i < share.end; ++i) {
      const float* target = batch.target(first + i).data() + offset;
      float* gradient = pass.backward && values.gradient ? values.gradient_at(i) : nullptr;
      const SampleLoss found = parts.size() > 1
                                   ? measure_joined(loss, parts, shard, memory, i, target,
                                                    pass.backward ? std::optional(scale) : std::nullopt)
                                   : loss(values.at(i), target, gradient, scale, memory.scratch.data());
      if (index == 0) batch.losses[first + i] = {0, found.accuracy, found.judged};
      batch.losses[first + i].loss += objective.weight * found.loss;
    }
    offset += objective.target_floats > 0 ? objective.target_floats : values.size;
  }
}

float gradient_scale(const Plan& plan, const Objective& objective, const Pass& pass, int samples) {
  return pass.weight * objective.weight / (plan.request.objective->sum ? 1 : static_cast<float>(samples));
}

}  // namespace hone
