#include "engine/backends/executor.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

#include "engine/backends/memory.h"
#include "engine/kernels/cpu.h"
#include "engine/kernels/rows.h"
#include "engine/kernels/share.h"
#include "engine/model/error.h"
#include "engine/plan/passes.h"
#include "engine/settings/keys.h"

namespace hone {
namespace {

void check_memory(const Plan& plan) {
  static const uint64_t available = memory_limit();
  require(static_cast<uint64_t>(plan.memory_bytes) <= available,
          "this needs {} MiB of memory, and there are {}. Lower {} or {}, or choose fewer layers with {}",
          plan.memory_bytes >> 20, available >> 20, keys::batch, keys::threads, keys::train);
}

}  // namespace

Executor::Executor(Plan plan, Losses losses, std::vector<WeightStorage> storage)
    : plan_(std::make_unique<const Plan>(std::move(plan))),
      losses_(std::move(losses)),
      objectives_(objectives(plan_->request)),
      storage_(std::move(storage)) {
  require(plan_->obstacle.empty(), "{}", plan_->obstacle);
  check_memory(*plan_);
  if (std::ssize(losses_) != std::ranges::count(objectives_, false, &Objective::joined))
    throw std::logic_error("each objective of a plan needs a loss");
  for (const Objective* objective : objectives_)
    require(stored_floats(*plan_, objective->tensor) > 0, "the model's output is empty");

  parameters_ = Buffer(plan_->parameter_floats);
  for (const Parameter& parameter : plan_->parameters) {
    std::ranges::copy(constant_values(*plan_, parameter.tensor), parameters_.data() + parameter.offset);
  }
  if (!storage_.empty()) rounded_ = Buffer(plan_->parameter_floats);

  const std::vector<Segment> segments = cut_into_segments(*plan_);
  constants_.resize(plan_->values.size());
  for (const int tensor : plan_->request.outputs) load_constant(tensor);
  for (const Segment& segment : segments) {
    for (const int tensor : segment.constants) load_constant(tensor);
  }
  for (int lane = 0; lane < plan_->lanes; ++lane) add_lane();
  for (const Segment& segment : segments) programs_.push_back(segment.backend->load(*plan_, segment, memory_));
  load_weights(true);
}

void Executor::load_constant(int tensor) {
  const Value& value = plan_->values[tensor];
  if (!value.constant || value.parameter != kNone || constants_[tensor].data()) return;
  constants_[tensor] = Buffer(constant_values(*plan_, tensor));
  const auto stored = std::ranges::find(storage_, value.source, &WeightStorage::tensor);
  if (stored != storage_.end() && !plan_->graph.tensors[stored->tensor].quantized())
    round_as_stored(*stored, constants_[tensor].span());
}

void Executor::add_lane() {
  int64_t scratch = 0;
  for (const auto& loss : losses_) scratch = std::max(scratch, loss->scratch_size());
  int64_t joined = 0;
  for (size_t index = 0; losses_.size() < objectives_.size() && index < objectives_.size(); ++index)
    joined += 2 * stored_floats(*plan_, objectives_[index]->tensor);
  const Lane& lane =
      lanes_.emplace_back(Lane{Buffer(plan_->arena), Buffer(plan_->parameter_floats), Buffer(scratch),
                               Buffer(joined), std::vector<StepTime>(plan_->steps.size())});
  gradients_.push_back(lane.gradients.data());
  LaneMemory& memory = memory_.emplace_back(LaneMemory{.arena = lane.arena.data()});
  for (int tensor = 0; tensor < std::ssize(plan_->values); ++tensor) memory.ports.push_back(locate(lane, tensor));
}

Port Executor::locate(const Lane& lane, int tensor) const {
  const Value& value = plan_->values[tensor];
  const int64_t size = stored_floats(*plan_, tensor);
  if (value.parameter != kNone) {
    const int64_t offset = plan_->parameters[value.parameter].offset;
    return {(storage_.empty() ? parameters_ : rounded_).data() + offset, lane.gradients.data() + offset, 0, size};
  }
  if (value.constant) return {constants_[tensor].data(), nullptr, 0, size};
  const auto at = [&](int64_t place) { return place == kNone ? nullptr : lane.arena.data() + place; };
  return {.values = at(value.place),
          .gradient = at(value.gradient_place),
          .stride = size,
          .size = size,
          .gate = value.gated ? std::optional(value.bounds) : std::nullopt};
}

void Executor::round_parameters() {
  const int parts = plan_->request.threads;
  std::ranges::copy(parameters_.span(), rounded_.data());
  in_parts(parts, [&](int part) {
    for (size_t index = part; index < storage_.size(); index += parts) {
      const int parameter = plan_->values[storage_[index].tensor].parameter;
      if (parameter == kNone) continue;
      round_as_stored(storage_[index], rounded_.span().subspan(plan_->parameters[parameter].offset,
                                                               plan_->parameters[parameter].size));
    }
  });
}

void Executor::load_weights(bool frozen_too) {
  if (!storage_.empty()) round_parameters();
  for (const auto& program : programs_) program->load_weights(frozen_too);
}

void Executor::run(Batch& batch, const Pass& pass) {
  // Lanes share out whole groups, or else single samples.
  const bool grouped = plan_->request.norm_group > 0;
  const int units = grouped ? (batch.size - 1) / plan_->shard + 1 : batch.size;
  const int lanes = std::min(plan_->lanes, units);
  const int filled_lanes = pass.adds ? used_lanes_ : 0;
  used_lanes_ = std::max(lanes, filled_lanes);
  samples_ = batch.size + (pass.adds ? samples_ : 0);
  in_parts(lanes, [&](int lane) {
    const FlushDenormals flush;
    Shard shard{
        .lane = lane, .threads = std::max(1, plan_->request.threads / lanes), .first = lane >= filled_lanes};
    if (timing_) shard.times = lanes_[lane].times;
    if (shard.first) std::ranges::fill(shard.times, StepTime());
    const Share share(units, lane, lanes);
    for (int64_t unit = share.begin; unit < share.end; unit += grouped ? 1 : plan_->shard) {
      const Share group(batch.size, static_cast<int>(unit), units);
      shard.samples = static_cast<int>(grouped ? group.size() : std::min<int64_t>(plan_->shard, share.end - unit));
      run_shard(shard, batch, static_cast<int>(group.begin), pass);
      shard.first = false;
    }
  });
}

void Executor::run_shard(const Shard& shard, Batch& batch, int first, const Pass& pass) {
  const std::vector<Port>& ports = memory_[shard.lane].ports;
  int64_t offset = 0;
  for (const int tensor : plan_->request.inputs) {
    const Port& input = ports[tensor];
    for (int i = 0; i < shard.samples; ++i)
      std::copy_n(batch.input(first + i).data() + offset, input.size, input.at(i));
    offset += input.size;
    const auto range =
        plan_->request.arithmetic == Arithmetic::Float ? std::nullopt : real_range(plan_->graph.tensors[tensor]);
    if (!range) continue;
    const float step = plan_->graph.tensors[tensor].quantization.scales[0];
    clamp(input.values, input.values, shard.samples * input.size, {range->first, range->second});
    round_to_steps(input.values, step, step, input.values, shard.samples * input.size);
  }
  for (const auto& program : programs_) program->forward(shard);

  offset = 0;
  for (size_t slot = 0; batch.output_floats && slot < plan_->request.outputs.size(); ++slot) {
    const Port& output = ports[plan_->request.outputs[slot]];
    for (int i = 0; i < shard.samples; ++i)
      std::copy_n(output.at(i), output.size, batch.output(first + i).data() + offset);
    offset += output.size;
  }
  measure_losses(shard, batch, first, pass);
  if (!pass.backward) return;
  for (auto program = programs_.rbegin(); program != programs_.rend(); ++program) (*program)->backward(shard);
}

SampleLoss Executor::measure_joined(const LossFunction& loss, std::span<const Objective* const> parts,
                                    const Shard& shard, int sample, const float* target,
                                    std::optional<float> scale) const {
  const Lane& lane = lanes_[shard.lane];
  const std::vector<Port>& ports = memory_[shard.lane].ports;
  float* next = lane.joined.data();
  for (const Objective* part : parts)
    next = std::copy_n(ports[part->tensor].at(sample), ports[part->tensor].size, next);
  const SampleLoss found =
      loss(lane.joined.data(), target, scale ? next : nullptr, scale.value_or(0), lane.loss_scratch.data());
  for (const Objective* part : parts) {
    const Port& port = ports[part->tensor];
    if (scale && port.gradient) std::copy_n(next, port.size, port.gradient_at(sample));
    next += port.size;
  }
  return found;
}

void Executor::measure_losses(const Shard& shard, Batch& batch, int first, const Pass& pass) {
  int64_t offset = 0;
  auto next = objectives_.begin();
  for (size_t index = 0; index < losses_.size(); ++index) {
    const std::span parts(next, std::find_if_not(next + 1, objectives_.end(), std::mem_fn(&Objective::joined)));
    next += std::ssize(parts);
    const Objective& objective = *parts.front();
    const LossFunction& loss = *pass.losses[index];
    const Port& values = memory_[shard.lane].ports[objective.tensor];
    const float scale =
        pass.weight * objective.weight / (objectives_.front()->sum ? 1 : static_cast<float>(batch.size));
    for (int i = 0; i < shard.samples; ++i) {
      const float* target = batch.target(first + i).data() + offset;
      float* gradient = pass.backward && values.gradient ? values.gradient_at(i) : nullptr;
      const SampleLoss found =
          parts.size() > 1
              ? measure_joined(loss, parts, shard, i, target, pass.backward ? std::optional(scale) : std::nullopt)
              : loss(values.at(i), target, gradient, scale, lanes_[shard.lane].loss_scratch.data());
      if (index == 0) batch.losses[first + i] = {0, found.accuracy, found.judged};
      batch.losses[first + i].loss += objective.weight * found.loss;
    }
    offset += objective.target_floats > 0 ? objective.target_floats : values.size;
  }
}

std::vector<float> Executor::gradient(const Parameter& parameter) const {
  std::vector<float> sum(parameter.size);
  for (const float* lane : lane_gradients()) {
    for (int64_t i = 0; i < parameter.size; ++i) sum[i] += lane[parameter.offset + i];
  }
  return sum;
}

Graph Executor::graph() const {
  Graph graph = plan_->graph;
  for (const Parameter& parameter : plan_->parameters) {
    const float* values = parameters_.data() + parameter.offset;
    set_real_values(graph.tensors[parameter.tensor], {values, values + parameter.size});
  }
  return graph;
}

StepTime Executor::time(int operation) const {
  StepTime total;
  for (int lane = 0; lane < used_lanes_; ++lane) {
    total.forward_ms += lanes_[lane].times[operation].forward_ms;
    total.backward_ms += lanes_[lane].times[operation].backward_ms;
  }
  return total;
}

}  // namespace hone
