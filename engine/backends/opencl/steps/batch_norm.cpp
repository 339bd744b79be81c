// The host's side of batch_norm.cl. All groups of a shard go at once.
#include "engine/ops/batch_norm.h"

#include "engine/backends/opencl/steps.h"

namespace hone::opencl {
namespace {

class BatchNormStep : public DeviceStep {
 public:
  explicit BatchNormStep(const StepSource& source)
      : channels_(source.node.shape(0).back()),
        grouped_(source.node.norm_group > 0),
        statistics_(source.queue.allocate(int64_t{2} * channels_ *
                                          (grouped_ ? divide_up(source.plan.shard, source.node.norm_group) : 1))) {}

  void forward(const StepCall& call) const override {
    const Groups groups = groups_of(call);
    const View estimates = call.inputs[batch_norm::kEstimates].values;
    const View sums = grouped_ ? sum_moments(call, estimates, 0, {}) : View();
    call.queue.launch({"batch_norm.cl", "prepare_forward"}, {channels_, groups.count}, sums,
                      call.inputs[batch_norm::kGain].values, call.inputs[batch_norm::kShift].values, estimates,
                      statistics_, factors(call), groups, batch_norm::kEpsilon);
    mix(call, {}, call.outputs[0].values, call.how);
  }

  void backward(const StepCall& call) const override {
    const Slot& gain = call.inputs[batch_norm::kGain];
    const Slot& shift = call.inputs[batch_norm::kShift];
    const Slot& estimates = call.inputs[batch_norm::kEstimates];
    const View sums = sum_moments(call, statistics_, 2 * channels_, call.outputs[0].gradient);
    call.queue.launch({"batch_norm.cl", "prepare_backward"}, {channels_}, sums, gain.values, statistics_,
                      factors(call), gain.gradient, shift.gradient, estimates.gradient,
                      gain.adds + 2 * shift.adds + 4 * estimates.adds, groups_of(call), grouped_,
                      batch_norm::kEpsilon);
    if (call.inputs[0].gradient)
      mix(call, call.outputs[0].gradient, call.inputs[0].gradient, plainly(call.inputs[0].adds));
  }

  bool masks() const override { return true; }

 private:
  /// Where the estimates serve, the whole shard is one group.
  Groups groups_of(const StepCall& call) const {
    const Shard::Groups of = grouped_ ? call.shard.groups : Shard::Groups{call.samples()};
    return {of.batch, of.groups, of.first, of.count, call.inputs[0].size / channels_, channels_};
  }

  static int most_rows(const Groups& groups) { return divide_up(groups.samples, groups.groups) * groups.rows; }

  View factors(const StepCall& call) const {
    return call.queue.scratch(Queue::Use::Operand, int64_t{3} * channels_ * groups_of(call).count);
  }

  View sum_moments(const StepCall& call, const View& centres, int centre_stride, const View& errors) const {
    const Groups groups = groups_of(call);
    const int quads = divide_up(channels_, 4);
    const int span = span_for(most_rows(groups), quads, 32);
    const int count = divide_up(most_rows(groups), span);
    const View parts = call.queue.scratch(Queue::Use::Parts, int64_t{2} * channels_ * count * groups.count);
    const View sums = call.queue.scratch(Queue::Use::Gradient, int64_t{2} * channels_ * groups.count);
    call.queue.launch({"batch_norm.cl", "sum_moments"}, {int64_t{count} * quads, groups.count},
                      call.inputs[0].values, centres, centre_stride, errors,
                      call.bounds().open() ? View() : call.outputs[0].values, call.how.low, call.how.high, parts,
                      groups, count, span);
    add_parts(call.queue, parts, count, 2 * channels_, sums, plainly(), groups.count);
    return sums;
  }

  void mix(const StepCall& call, const View& errors, const View& target, const Finish& how) const {
    const Groups groups = groups_of(call);
    call.queue.launch({"batch_norm.cl", "mix_channels"},
                      {int64_t{most_rows(groups)} * divide_up(channels_, 4), groups.count}, errors,
                      call.inputs[0].values, factors(call), target, groups, how);
  }

  int channels_;
  int grouped_;
  View statistics_;  ///< From the forward step, for the backward one.
};

}  // namespace

StepMakers batch_norm_steps() { return {{batch_norm::kType, make_step<BatchNormStep>}}; }

}  // namespace hone::opencl
