// The processor runs each operator's own kernel, directly on the host's memory.
#include <chrono>
#include <map>

#include "engine/backends/exchange.h"
#include "engine/backends/runner.h"
#include "engine/kernels/buffer.h"
#include "engine/kernels/share.h"
#include "engine/ops/registry.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

class ProcessorProgram : public Program {
 public:
  ProcessorProgram(HostMemory& host, const Segment& segment) : plan_(host.plan()), host_(host) {
    std::map<int, const float*> packings;
    for (const int index : segment.forward) {
      Ready& step = steps_.emplace_back(make_step(index));
      const int owner = plan_.steps[index].packed_by;
      const int64_t size = step.kernel->meaning().traits().packed;
      if (size > 0 && !packings.contains(owner)) step.packed = Buffer(size);
      step.filter = packings[index] = packings.contains(owner) ? packings[owner] : step.packed.data();
    }
  }

  void load_weights(bool frozen_too) override {
    const int parts = plan_.request.threads;
    in_parts(parts, [&](int part) {
      for (const Ready& step : steps_) {
        if (!step.packed.data() || !(frozen_too || plan_.steps[step.index].trainable)) continue;
        // A narrow layer is packed whole by the last part. Rotating the parts spreads such layers over the threads.
        step.kernel->pack(step.arguments[0].inputs, step.packed.data(), (part + step.index) % parts, parts);
      }
    });
  }

  void forward(const Shard& shard) override {
    for (const Ready& step : steps_) run(step, shard, false);
  }

  void backward(const Shard& shard) override {
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      if (!plan_.steps[step->index].backward) continue;
      std::vector<Port>& inputs = step->arguments[shard.lane].inputs;
      for (size_t slot = 0; slot < inputs.size(); ++slot)
        inputs[slot].accumulate = accumulates(plan_, step->index, slot, shard);
      run(*step, shard, true);
      if (shard.exchange) shard.exchange->reached(shard.lane, step->index);
    }
  }

 private:
  struct Arguments {
    std::vector<Port> inputs;
    std::vector<Port> outputs;
  };

  struct Ready {
    int index;  ///< Of the operator.
    std::unique_ptr<Kernel> kernel;
    Buffer packed;
    const float* filter = nullptr;     ///< That, or an earlier step's.
    std::vector<Arguments> arguments;  ///< For each lane.
  };

  Ready make_step(int index) const {
    const Operation& operation = plan_.graph.operations[index];
    Ready step{index, find_operator(operation.type)->implementation.make_kernel(node_of(plan_, index))};
    std::vector<bool> gradients;
    for (const Flow flow : plan_.steps[index].flows) gradients.push_back(flow != Flow::None);
    step.kernel->prepare(plan_.shard, gradients);

    for (int lane = 0; lane < plan_.lanes; ++lane) {
      Arguments& arguments = step.arguments.emplace_back();
      for (size_t slot = 0; slot < operation.inputs.size(); ++slot) {
        arguments.inputs.push_back(operation.inputs[slot] == kNone ? Port()
                                                                   : host_.port(operation.inputs[slot], lane));
        if (!gradients[slot] && static_cast<int>(slot) != plan_.steps[index].estimates)
          arguments.inputs.back().gradient = nullptr;
      }
      for (const int tensor : operation.outputs) arguments.outputs.push_back(host_.port(tensor, lane));
    }
    return step;
  }

  void run(const Ready& step, const Shard& shard, bool backward) const {
    using Clock = std::chrono::steady_clock;
    const auto start = shard.times.empty() ? Clock::time_point() : Clock::now();
    const Step& planned = plan_.steps[step.index];
    const Call call{step.arguments[shard.lane].inputs,
                    step.arguments[shard.lane].outputs,
                    shard.samples,
                    shard.threads,
                    host_.array(PlanArray::Arena, shard.lane).data() +
                        (backward ? planned.backward_scratch_place : planned.scratch_place),
                    step.filter};
    if (backward) {
      step.kernel->run_backward(call);
    } else {
      step.kernel->run_forward(call);
    }
    if (shard.times.empty()) return;
    StepTime& time = shard.times[step.index];
    (backward ? time.backward_ms : time.forward_ms) +=
        std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  }

  const Plan& plan_;
  HostMemory& host_;
  std::vector<Ready> steps_;
};

}  // namespace

std::unique_ptr<Program> load_on_processor(HostMemory& host, const Segment& segment) {
  return std::make_unique<ProcessorProgram>(host, segment);
}

}  // namespace hone
