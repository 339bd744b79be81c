#include "engine/backends/opencl/program.h"

#include <chrono>

#include "engine/ops/registry.h"
#include "engine/plan/passes.h"

namespace hone::opencl {
namespace {

struct LoadedStep {
  int index;  ///< Of the operator.
  std::unique_ptr<DeviceStep> code;
  Finish how;
  std::string curve;  ///< The formula of a fused activation that is no rectifier.
  std::vector<Slot> inputs, outputs;
};

class DeviceProgram : public Program {
 public:
  DeviceProgram(Queue& queue, const Plan& plan, std::vector<LoadedStep> steps)
      : queue_(queue), plan_(plan), steps_(std::move(steps)) {}

  void forward(const Shard& shard) override {
    for (const LoadedStep& step : steps_) {
      timed(step, shard, &StepTime::forward_ms, [&] {
        const View& values = step.outputs[0].values;
        step.code->forward({queue_, step.inputs, step.outputs, shard, step.how});
        if (!step.curve.empty()) combine(queue_, {step.curve, all_values(step, shard), values, {}, values});
      });
    }
  }

  void backward(const Shard& shard) override {
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      const Step& planned = plan_.steps[step->index];
      if (!planned.backward) continue;
      for (size_t slot = 0; slot < planned.flows.size(); ++slot)
        step->inputs[slot].adds = accumulates(plan_, step->index, slot, shard);
      timed(*step, shard, &StepTime::backward_ms, [&] { differentiate(*step, shard); });
    }
  }

 private:
  static std::vector<BoxAxis> all_values(const LoadedStep& step, const Shard& shard) {
    return {flat(int64_t{shard.samples} * step.outputs[0].size)};
  }

  void differentiate(const LoadedStep& step, const Shard& shard) {
    const StepCall call{queue_, step.inputs, step.outputs, shard, step.how};
    const Slot& output = step.outputs[0];
    if (!step.curve.empty())
      combine(queue_,
              {step.curve + "_left", all_values(step, shard), output.gradient, output.gradient, {}, output.values});
    if (!step.code->masks())
      mask_rows(queue_, output.gradient, output.values, call.bounds(), shard.samples, output.size);
    step.code->backward(call);
  }

  template <class Work>
  void timed(const LoadedStep& step, const Shard& shard, double StepTime::*part, const Work& work) {
    if (shard.times.empty()) return work();
    queue_.wait();
    const auto start = std::chrono::steady_clock::now();
    work();
    queue_.wait();
    shard.times[step.index].*part +=
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }

  Queue& queue_;
  const Plan& plan_;
  std::vector<LoadedStep> steps_;
};

}  // namespace

std::unique_ptr<Program> load_program(Queue& queue, const Plan& plan, const Segment& segment,
                                      const std::function<Slot(int)>& slot_of,
                                      const std::function<Tiling()>& tiling) {
  std::vector<LoadedStep> steps;
  for (const int index : segment.forward) {
    const Node node = node_of(plan, index);
    const Meaning meaning = find_operator(node.operation.type)->implementation.describe(node);
    LoadedStep& step = steps.emplace_back(
        LoadedStep{index,
                   load_step({node, meaning, plan, queue, tiling}),
                   {1, false, meaning.bounds().low, meaning.bounds().high, meaning.rounding_step()},
                   std::array{"", "TANH", "SIGN_BIT"}[static_cast<size_t>(meaning.curve())]});
    const Step& planned = plan.steps[index];
    step.inputs.resize(std::max<size_t>(3, node.inputs.size()));
    for (int slot = 0; slot < std::ssize(node.inputs); ++slot) {
      if (node.has(slot)) step.inputs[slot] = slot_of(node.operation.inputs[slot]);
      if (planned.flows[slot] == Flow::None && slot != planned.estimates) step.inputs[slot].gradient = {};
    }
    for (const int tensor : node.operation.outputs) step.outputs.push_back(slot_of(tensor));
  }
  return std::make_unique<DeviceProgram>(queue, plan, std::move(steps));
}

}  // namespace hone::opencl
