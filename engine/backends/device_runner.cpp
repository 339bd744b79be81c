// Runs a plan that lies on a device. Steps that the device lacks run on the host's copy of the arena, and a tensor
// is copied only when the side that needs it does not have it.
#include <algorithm>
#include <set>

#include "engine/backends/residence.h"
#include "engine/backends/runner.h"
#include "engine/kernels/cpu.h"
#include "engine/kernels/share.h"
#include "engine/plan/backend.h"

namespace hone {
namespace {

/// Which sides hold the latest values, as bits. None does before the first write.
enum Sides : uint8_t { kNowhere = 0, kHost = 1, kDevice = 2, kBoth = 3 };

Sides side_of(const Segment& segment) { return segment.on_device ? kDevice : kHost; }

class DeviceRunner : public Runner {
 public:
  DeviceRunner(HostMemory& host, std::vector<Segment> segments)
      : host_(host),
        plan_(host.plan()),
        objectives_(objectives(plan_.request)),
        segments_(std::move(segments)),
        device_(plan_.request.backend->admit(plan_, host)),
        values_(plan_.values.size()),
        gradients_(plan_.values.size()),
        weight_gradients_(plan_.parameters.size()) {
    for (const Segment& segment : segments_) {
      programs_.push_back(segment.on_device ? device_->load(segment) : load_on_processor(host, segment));
      for (const int tensor : segment.constants) {
        const int parameter = plan_.values[tensor].parameter;
        if (!segment.on_device && parameter != kNone) host_parameters_.insert(parameter);
      }
    }
    device_->write(PlanArray::Parameters, 0, host_.array(PlanArray::Parameters));
    load_weights(true);
  }

  void run(Batch& batch, const Pass& pass) override {
    const FlushDenormals flush;
    const bool device_losses =
        !pass.losses.empty() && std::ranges::all_of(pass.losses, [](const auto& loss) { return loss->formula(); });
    device_->send(batch, device_losses);
    copies_ = 0;
    Shard shard{.threads = plan_.request.threads, .first = !pass.adds};
    if (pass.timed) shard.times = host_.times(0);
    if (shard.first) std::ranges::fill(shard.times, StepTime());
    if (shard.first && pass.backward) std::ranges::fill(weight_gradients_, kNowhere);
    // Without batch norm, each sample counts as a group.
    const int group = std::clamp(plan_.request.norm_group, 1, plan_.request.batch);
    const int groups = (batch.size - 1) / group + 1;
    const int most = (plan_.shard - 1) / group + 1;
    const Share own = plan_.request.norm_group > 0 ? batch.own_groups() : batch.own_samples();
    const auto end = static_cast<int>(own.end);
    for (auto first = static_cast<int>(own.begin); first < end; first += most, shard.first = false) {
      shard.groups = {batch.size, groups, first, std::min(most, end - first)};
      shard.start = static_cast<int>(Share(batch.size, first, groups).begin);
      shard.samples = static_cast<int>(Share(batch.size, first + shard.groups.count - 1, groups).end) - shard.start;
      forward(shard, batch);
      device_losses ? measure_on_device(shard, batch, pass) : measure_on_host(shard, batch, pass);
      if (device_losses && first + most >= end) device_->request_losses();
      if (pass.backward) backward(shard);
    }
    stale_.insert(PlanArray::Gradients);
    if (device_losses) return collect_losses(batch, pass);
    if (pass.losses.empty()) device_->wait();
  }

  void update(Update update, float clip_norm, int samples) override {
    gather_gradients();
    device_->update(update, clip_norm, samples);
    stale_.insert({PlanArray::Parameters, PlanArray::FirstMoments, PlanArray::SecondMoments});
    load_weights(false);
  }

  void add_to_sum(bool restarts) override {
    device_->add_to_sum(restarts);
    stale_.insert(PlanArray::Sum);
  }

  void fetch(PlanArray which) override {
    if (!stale_.contains(which)) return;
    if (which == PlanArray::Gradients) gather_gradients();
    device_->read(which, 0, host_.array(which));
    stale_.erase(which);
  }

  void changed(PlanArray which) override {
    device_->write(which, 0, host_.array(which));
    if (which == PlanArray::Parameters) load_weights(false);
  }

  int used_lanes() const override { return 1; }
  void wait() override { device_->wait(); }
  int copies() const override { return copies_; }

 private:
  void load_weights(bool frozen_too) {
    device_->round_parameters();
    for (const int index : host_parameters_) {
      const Parameter& parameter = plan_.parameters[index];
      copy(PlanArray::Rounded, parameter.offset, parameter.size, kHost);
    }
    for (const auto& program : programs_) program->load_weights(frozen_too);
  }

  void copy(PlanArray which, int64_t at, int64_t size, Sides to) {
    const std::span<float> values = host_.array(which).subspan(at, size);
    to == kHost ? device_->read(which, at, values) : device_->write(which, at, values);
  }

  void bring(Sides& held, Sides to, PlanArray which, int64_t at, int64_t size) {
    if (held == kNowhere || (held & to) != 0) return;
    copy(which, at, size, to);
    held = kBoth;
    ++copies_;
  }

  void bring_values(int tensor, Sides to, const Shard& shard) {
    const Value& value = plan_.values[tensor];
    if (!value.constant)
      bring(values_[value.root], to, PlanArray::Arena, value.place, shard.samples * stored_floats(plan_, tensor));
  }

  void bring_gradient(int tensor, Sides to, const Shard& shard) {
    const Value& value = plan_.values[tensor];
    if (value.parameter != kNone) return bring_weight_gradient(value.parameter, to);
    bring(gradients_[value.root], to, PlanArray::Arena, value.gradient_place,
          shard.samples * stored_floats(plan_, tensor));
  }

  void bring_weight_gradient(int index, Sides to) {
    const Parameter& parameter = plan_.parameters[index];
    bring(weight_gradients_[index], to, PlanArray::Gradients, parameter.offset, parameter.size);
  }

  void gather_gradients() {
    for (const int index : host_parameters_) bring_weight_gradient(index, kDevice);
  }

  void wrote_gradient(int tensor, Sides side) {
    const Value& value = plan_.values[tensor];
    (value.parameter != kNone ? weight_gradients_[value.parameter] : gradients_[value.root]) = side;
  }

  void forward(const Shard& shard, Batch& batch) {
    std::ranges::fill(gradients_, kNowhere);
    device_->take_inputs(shard);
    for (const int tensor : plan_.request.inputs) values_[plan_.values[tensor].root] = kDevice;
    for (size_t index = 0; index < segments_.size(); ++index) {
      const Segment& segment = segments_[index];
      for (const int tensor : segment.inputs) bring_values(tensor, side_of(segment), shard);
      programs_[index]->forward(shard);
      for (const int tensor : segment.outputs) values_[tensor] = side_of(segment);
    }
    if (batch.output_floats == 0) return;
    for (const int tensor : plan_.request.outputs) bring_values(tensor, kHost, shard);
    host_.give_outputs(shard, batch);
  }

  void backward(const Shard& shard) {
    for (size_t index = segments_.size(); index-- > 0;) {
      const Segment& segment = segments_[index];
      if (segment.backward.empty()) continue;
      for (const auto* tensors : {&segment.outputs, &segment.inputs, &segment.constants}) {
        for (const int tensor : *tensors) bring_gradient(tensor, side_of(segment), shard);
      }
      programs_[index]->backward(shard);
      for (const int operation : segment.backward) {
        const std::vector<int>& inputs = plan_.graph.operations[operation].inputs;
        for (size_t slot = 0; slot < inputs.size(); ++slot) {
          if (plan_.steps[operation].flows[slot] != Flow::None) wrote_gradient(inputs[slot], side_of(segment));
        }
      }
    }
  }

  void measure_on_host(const Shard& shard, Batch& batch, const Pass& pass) {
    for (const Objective* objective : objectives_) bring_values(objective->tensor, kHost, shard);
    host_.measure_losses(shard, batch, pass);
    for (const Objective* objective : objectives_) {
      if (pass.backward && plan_.values[objective->tensor].gradient_shape) wrote_gradient(objective->tensor, kHost);
    }
  }

  void measure_on_device(const Shard& shard, const Batch& batch, const Pass& pass) {
    int64_t target_at = 0;
    for (size_t index = 0; index < pass.losses.size(); ++index) {
      const Objective& objective = *objectives_[index];
      bring_values(objective.tensor, kDevice, shard);
      std::optional<float> scale;
      if (pass.backward && plan_.values[objective.tensor].gradient_shape) {
        scale = gradient_scale(plan_, objective, pass, batch.size);
        wrote_gradient(objective.tensor, kDevice);
      }
      device_->measure_loss(index, *pass.losses[index]->formula(), target_at, shard, scale);
      target_at += stored_floats(plan_, objective.tensor);
    }
  }

  void collect_losses(Batch& batch, const Pass& pass) {
    const std::span<const LossSums> sums = device_->await_losses();
    const LossFormula& first = *pass.losses.front()->formula();
    for (int sample = 0; sample < batch.size; ++sample) {
      SampleLoss& result = batch.losses[sample] = {};
      if (first.answers != Answers::None) {
        result.accuracy = sums[sample].right / std::max(1.0F, sums[sample].judged);
        result.judged = sums[sample].judged / static_cast<float>(first.answer_count());
      }
      for (size_t index = 0; index < pass.losses.size(); ++index)
        result.loss += objectives_[index]->weight * sums[index * plan_.request.batch + sample].loss;
    }
  }

  HostMemory& host_;
  const Plan& plan_;
  std::vector<const Objective*> objectives_;
  std::vector<Segment> segments_;
  std::unique_ptr<Residence> device_;
  std::vector<std::unique_ptr<Program>> programs_;
  std::set<int> host_parameters_;        ///< Those that the processor's segments read.
  std::vector<Sides> values_;            ///< By root tensor.
  std::vector<Sides> gradients_;         ///< By root tensor.
  std::vector<Sides> weight_gradients_;  ///< By parameter.
  std::set<PlanArray> stale_;            ///< The arrays whose copy on the host is out of date.
  int copies_ = 0;
};

}  // namespace

std::unique_ptr<Runner> run_on_device(HostMemory& host, std::vector<Segment> segments) {
  return std::make_unique<DeviceRunner>(host, std::move(segments));
}

}  // namespace hone
