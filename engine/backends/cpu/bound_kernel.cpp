#include "engine/backends/cpu/bound_kernel.h"

#include <chrono>
#include <cstring>

#include "engine/ops/registry.h"
#include "engine/plan/passes.h"

namespace hone {

BoundKernel::BoundKernel(HostMemory& host, int operation, const Earlier& earlier)
    : host_(host),
      plan_(host.plan()),
      index_(operation),
      operation_(plan_.graph.operations[operation]),
      step_(plan_.steps[operation]),
      kernel_(find_operator(operation_.type)->implementation.make_kernel(node_of(plan_, operation))),
      output_mapped_(root_of(operation_.outputs[0]).mapped) {
  std::vector<bool> gradients;
  for (const Flow flow : step_.flows) gradients.push_back(flow != Flow::None);
  kernel_->prepare(plan_.shard, gradients);
  for (int lane = 0; lane < plan_.lanes; ++lane) ports_.push_back(ports_in(lane));

  const auto packer =
      step_.packed_by == kNone ? earlier.end() : earlier.find(plan_.graph.operations[step_.packed_by].outputs[0]);
  const int64_t packed = kernel_->meaning().traits().packed;
  if (packer == earlier.end() && packed > 0) packed_ = Buffer(packed);
  filter_ = packer == earlier.end() ? packed_.data() : packer->second->filter_;

  if (const int input = operation_.input(0); input != kNone && root_of(input).recomputed)
    (root_of(input).mapped ? mapper_ : remaker_) = earlier.at(plan_.values[input].root);
}

BoundKernel::Ports BoundKernel::ports_in(int lane) const {
  Ports ports;
  for (int slot = 0; slot < std::ssize(operation_.inputs); ++slot) {
    const int tensor = operation_.inputs[slot];
    ports.inputs.push_back(tensor == kNone ? Port() : host_.port(tensor, lane));
    if (step_.flows[slot] == Flow::None && slot != step_.estimates) ports.inputs.back().gradient = nullptr;
  }
  for (const int tensor : operation_.outputs) ports.outputs.push_back(host_.port(tensor, lane));
  return ports;
}

void BoundKernel::pack(int part, int parts) const {
  if (packed_.data()) kernel_->pack(ports_[0].inputs, packed_.data(), part, parts);
}

/// Points the ports of activations at the slice.
void BoundKernel::aim(const std::vector<int>& tensors, std::vector<Port>& ports, const Slice& slice) const {
  for (size_t slot = 0; slot < tensors.size(); ++slot) {
    Port& port = ports[slot];
    if (port.stride == 0) continue;
    const Port& whole = host_.port(tensors[slot], slice.shard.lane);
    const Value& root = root_of(tensors[slot]);
    port.size = whole.size;
    if (port.gradient) port.gradient = whole.gradient_at(root.gradient_passing ? 0 : slice.first);
    if (root.mapped) continue;
    port.values = slice.backward && root.recomputed ? port.gradient : whole.at(root.passing ? 0 : slice.first);
  }
}

/// An output that passes in strips holds only the rows that the next step is about to read.
void BoundKernel::keep_overlap(const Slice& slice) const {
  if (slice.strip->overlap == 0 || !root_of(operation_.outputs[0]).passing) return;
  const Strip& before = slice.strip[-1];
  float* start = host_.port(operation_.outputs[0], slice.shard.lane).values;
  const float* end = start + before.overlap + before.output.size();
  std::memmove(start, end - slice.strip->overlap, slice.strip->overlap * sizeof(float));
}

Call BoundKernel::arguments(const Slice& slice) {
  const Shard& shard = slice.shard;
  const Strip* strip = slice.strip;
  auto& [inputs, outputs] = ports_[shard.lane];
  // That also puts back what the last strip left, for the backward pass.
  if (plan_.request.norm_group > 0 || step_.slicing.leg != kNone) {
    aim(operation_.inputs, inputs, slice);
    aim(operation_.outputs, outputs, slice);
  }
  if (strip) {
    inputs[0].values += root_of(operation_.inputs[0]).passing ? 0 : strip->input.begin;
    outputs[0].values += root_of(operation_.outputs[0]).passing ? strip->overlap : strip->output.begin;
    inputs[0].size = strip->input.size();
    outputs[0].size = strip->output.size();
  }
  if (mapper_) {
    const Call before = mapper_->arguments(slice);
    inputs[0].values = before.inputs[0].values;
    inputs[0].map = mapper_->kernel_->channel_map(before);
  }
  for (size_t slot = 0; slice.backward && slot < inputs.size(); ++slot)
    inputs[slot].accumulate =
        accumulates(plan_, index_, slot, shard) || (slice.first > 0 && inputs[slot].stride == 0);
  float* scratch = host_.array(PlanArray::Arena, shard.lane).data() +
                   (slice.backward && !step_.surveys ? step_.backward_scratch_place : step_.scratch_place);
  return {inputs, outputs, slice.samples, shard.threads, scratch, filter_, strip ? &strip->window : nullptr};
}

template <class Method, class... More>
void BoundKernel::call(const Slice& slice, Method method, More... more) {
  using Clock = std::chrono::steady_clock;
  const std::span<StepTime> times = slice.shard.times;
  const auto start = times.empty() ? Clock::time_point() : Clock::now();
  (*kernel_.*method)(arguments(slice), more...);
  if (times.empty()) return;
  (slice.backward ? times[index_].backward_ms : times[index_].forward_ms) +=
      std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

void BoundKernel::run(const Slice& slice) {
  if (slice.backward) {
    if (remaker_) remaker_->call(slice, &Kernel::run_forward);
    return call(slice, &Kernel::run_backward);
  }
  if (slice.strip) keep_overlap(slice);
  if (!output_mapped_ && (!slice.strip || slice.strip->output.size() > 0)) call(slice, &Kernel::run_forward);
}

void BoundKernel::survey(const Slice& slice) { call(slice, &Kernel::survey, slice.backward, slice.first == 0); }

void BoundKernel::conclude(const Slice& slice) { call(slice, &Kernel::conclude, slice.backward); }

}  // namespace hone
