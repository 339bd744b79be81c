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
    std::map<int, Ready*> makers;
    for (Ready& step : steps_) {
      makers[plan_.graph.operations[step.index].outputs[0]] = &step;
      add_to_legs(forward_, step, plan_.steps[step.index].slicing);
    }
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      if (!plan_.steps[step->index].backward) continue;
      add_to_legs(backward_, *step, plan_.steps[step->index].backward_slicing);
      const int input = plan_.values[plan_.graph.operations[step->index].inputs[0]].root;
      if (plan_.values[input].recomputed) step->remaker = makers.at(input);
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
    for (const Leg& leg : forward_) run_leg(leg, shard, false);
  }

  void backward(const Shard& shard) override {
    for (const Leg& leg : backward_) {
      run_leg(leg, shard, true);
      for (size_t place = 0; shard.exchange && place < leg.steps.size(); ++place)
        shard.exchange->reached(shard.lane, leg.steps[place]->index);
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
    Ready* remaker = nullptr;          ///< The step that gives its input, if that has Value::recomputed.
  };

  /// See Slicing. Steps that take whole shards are each a leg of their own.
  struct Leg {
    std::vector<Ready*> steps;
    Slicing slicing;
    bool reversed = false;      ///< Every other one is, and so starts on what the one before has left in the cache.
    Ready* surveyor = nullptr;  ///< The step after them, if it surveys.
  };

  /// The samples of a shard that a call takes.
  struct Slice {
    const Shard& shard;
    int first;
    int samples;
    bool backward;
    bool later = false;  ///< Whether another slice has had its turn.
  };

  void add_to_legs(std::vector<Leg>& legs, Ready& step, const Slicing& slicing) const {
    if (legs.empty()) legs.emplace_back();
    if (plan_.steps[step.index].surveys) legs.back().surveyor = &step;
    if (!slicing.continues(legs.back().slicing))
      legs.push_back({.slicing = slicing, .reversed = legs.size() % 2 == 0});
    legs.back().steps.push_back(&step);
  }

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

  void run_leg(const Leg& leg, const Shard& shard, bool backward) const {
    const int most = leg.slicing.leg != kNone ? leg.slicing.samples : shard.samples;
    const int turns = (shard.samples - 1) / most + 1;
    for (int turn = 0; turn < turns; ++turn) {
      const int first = most * (leg.reversed ? turns - 1 - turn : turn);
      const Slice slice{shard, first, std::min(most, shard.samples - first), backward, turn > 0};
      for (Ready* step : leg.steps) {
        if (backward && step->remaker) call(*step->remaker, slice, &Kernel::run_forward);
        call(*step, slice, backward ? &Kernel::run_backward : &Kernel::run_forward);
      }
      if (leg.surveyor) call(*leg.surveyor, slice, &Kernel::survey, backward, turn == 0);
    }
    if (leg.surveyor) call(*leg.surveyor, {shard, 0, shard.samples, backward}, &Kernel::conclude, backward);
  }

  /// Points the ports of activations at the slice.
  void aim(const std::vector<int>& tensors, std::vector<Port>& ports, const Slice& slice) const {
    for (size_t slot = 0; slot < tensors.size(); ++slot) {
      Port& port = ports[slot];
      if (port.stride == 0) continue;
      const Port& whole = host_.port(tensors[slot], slice.shard.lane);
      const Value& root = plan_.values[plan_.values[tensors[slot]].root];
      if (port.gradient) port.gradient = whole.gradient_at(root.gradient_passing ? 0 : slice.first);
      port.values = slice.backward && root.recomputed ? port.gradient : whole.at(root.passing ? 0 : slice.first);
    }
  }

  template <class Method, class... More>
  void call(Ready& step, const Slice& slice, Method method, More... more) const {
    using Clock = std::chrono::steady_clock;
    const Shard& shard = slice.shard;
    const auto start = shard.times.empty() ? Clock::time_point() : Clock::now();
    auto& [inputs, outputs] = step.arguments[shard.lane];
    if (plan_.request.norm_group > 0) {
      aim(plan_.graph.operations[step.index].inputs, inputs, slice);
      aim(plan_.graph.operations[step.index].outputs, outputs, slice);
    }
    for (size_t slot = 0; slice.backward && slot < inputs.size(); ++slot)
      inputs[slot].accumulate =
          accumulates(plan_, step.index, slot, shard) || (slice.later && inputs[slot].stride == 0);
    const Step& planned = plan_.steps[step.index];
    float* scratch = host_.array(PlanArray::Arena, shard.lane).data() +
                     (slice.backward && !planned.surveys ? planned.backward_scratch_place : planned.scratch_place);
    (*step.kernel.*method)(Call{inputs, outputs, slice.samples, shard.threads, scratch, step.filter}, more...);
    if (shard.times.empty()) return;
    StepTime& time = shard.times[step.index];
    (slice.backward ? time.backward_ms : time.forward_ms) +=
        std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  }

  const Plan& plan_;
  HostMemory& host_;
  std::vector<Ready> steps_;
  std::vector<Leg> forward_;
  std::vector<Leg> backward_;
};

}  // namespace

std::unique_ptr<Program> load_on_processor(HostMemory& host, const Segment& segment) {
  return std::make_unique<ProcessorProgram>(host, segment);
}

}  // namespace hone
