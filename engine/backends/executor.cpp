#include "engine/backends/executor.h"

#include <algorithm>

#include "engine/backends/memory.h"
#include "engine/model/error.h"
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
    : plan_(std::make_unique<const Plan>(std::move(plan))), losses_(std::move(losses)) {
  require(plan_->obstacle.empty(), "{}", plan_->obstacle);
  check_memory(*plan_);
  const std::vector<const Objective*> all = objectives(plan_->request);
  if (std::ssize(losses_) != std::ranges::count(all, false, &Objective::joined))
    throw std::logic_error("each objective of a plan needs a loss");
  for (const Objective* objective : all)
    require(stored_floats(*plan_, objective->tensor) > 0, "the model's output is empty");
  const std::vector<Segment> segments = cut_into_segments(*plan_);
  host_ = std::make_unique<HostMemory>(*plan_, segments, losses_, std::move(storage));
  runner_ = plan_->request.backend ? run_on_device(*host_, segments) : run_on_lanes(*host_, segments);
  if (Group* group = plan_->request.group) exchange_ = std::make_unique<Exchange>(*host_, *group);
}

void Executor::run(Batch& batch, Pass pass) {
  pass.timed = timing_;
  samples_ = batch.size + (pass.adds ? samples_ : 0);
  if (batch.own_samples().size() > 0) {
    runner_->run(batch, pass);
  } else if (pass.backward && !pass.adds) {
    std::ranges::fill(array(PlanArray::Gradients), 0.0F);
    changed(PlanArray::Gradients);
  }
  if (!exchange_) return;
  if (pass.backward) summed_ = false;
  if (pass.exchange) sum_over_ranks();
  gather_results(batch);
}

void Executor::sum_over_ranks() {
  runner_->fetch(PlanArray::Gradients);
  exchange_->finish(runner_->used_lanes());
  changed(PlanArray::Gradients);
  summed_ = true;
}

// Each rank adds its own results to the others' zeros.
void Executor::gather_results(Batch& batch) {
  const Share own = batch.own_samples();
  gathered_.clear();
  for (int sample = 0; sample < batch.size; ++sample) {
    const bool foreign = sample < own.begin || sample >= own.end;
    const SampleLoss loss = foreign ? SampleLoss{0, 0, 0} : batch.losses[sample];
    gathered_.insert(gathered_.end(), {loss.loss, loss.accuracy, loss.judged});
    if (foreign) std::ranges::fill(batch.output(sample), 0.0F);
  }
  Group& group = *plan_->request.group;
  group.start_sum(gathered_);
  if (batch.output_floats > 0) group.start_sum(batch.outputs.span().first(batch.size * batch.output_floats));
  group.finish_sums();
  for (int sample = 0; sample < batch.size; ++sample)
    batch.losses[sample] = {gathered_[3 * sample], gathered_[3 * sample + 1], gathered_[3 * sample + 2]};
}

void Executor::update(const Update& update, float clip_norm) {
  if (exchange_ && !summed_) sum_over_ranks();
  runner_->update(update, clip_norm, samples_);
}

void Executor::agree_on_parameters() {
  if (!exchange_) return;
  plan_->request.group->broadcast(std::as_writable_bytes(parameters()), 0);
  parameters_changed();
}

std::span<float> Executor::array(PlanArray which) const {
  runner_->fetch(which);
  return host_->array(which);
}

void Executor::restore(PlanArray which, std::span<const float> values) {
  require(std::ssize(values) == plan_->parameter_floats, "the checkpoint does not fit the layers being trained");
  std::ranges::copy(values, array(which).data());
  changed(which);
}

std::vector<float> Executor::gradient(const Parameter& parameter) const {
  runner_->fetch(PlanArray::Gradients);
  std::vector<float> sum(parameter.size);
  for (int lane = 0; lane < runner_->used_lanes(); ++lane) {
    const float* terms = host_->array(PlanArray::Gradients, lane).data() + parameter.offset;
    for (int64_t i = 0; i < parameter.size; ++i) sum[i] += terms[i];
  }
  return sum;
}

Graph Executor::graph() const {
  Graph graph = plan_->graph;
  for (const Parameter& parameter : plan_->parameters) {
    const float* values = parameters().data() + parameter.offset;
    set_real_values(graph.tensors[parameter.tensor], {values, values + parameter.size});
  }
  return graph;
}

StepTime Executor::time(int operation) const {
  StepTime total;
  for (int lane = 0; lane < runner_->used_lanes(); ++lane) {
    total.forward_ms += host_->times(lane)[operation].forward_ms;
    total.backward_ms += host_->times(lane)[operation].backward_ms;
  }
  return total;
}

}  // namespace hone
