// The processor runs each operator's own kernel, directly on the host's memory.
#include <deque>

#include "engine/backends/cpu/bound_kernel.h"
#include "engine/backends/exchange.h"
#include "engine/backends/runner.h"

namespace hone {
namespace {

class ProcessorProgram : public Program {
 public:
  ProcessorProgram(HostMemory& host, const Segment& segment) : plan_(host.plan()) {
    BoundKernel::Earlier earlier;
    for (const int index : segment.forward) {
      BoundKernel& kernel = kernels_.emplace_back(host, index, earlier);
      earlier[plan_.graph.operations[index].outputs[0]] = &kernel;
      add_to_legs(forward_, kernel, plan_.steps[index].slicing);
    }
    for (auto kernel = kernels_.rbegin(); kernel != kernels_.rend(); ++kernel) {
      const Step& step = plan_.steps[kernel->operation()];
      if (step.backward) add_to_legs(backward_, *kernel, step.backward_slicing);
    }
  }

  void load_weights(bool frozen_too) override {
    const int parts = plan_.request.threads;
    in_parts(parts, [&](int part) {
      for (const BoundKernel& kernel : kernels_) {
        // A narrow layer is packed whole by the last part. Rotating the parts spreads such layers over the threads.
        if (frozen_too || plan_.steps[kernel.operation()].trainable)
          kernel.pack((part + kernel.operation()) % parts, parts);
      }
    });
  }

  void forward(const Shard& shard) override {
    for (const Leg& leg : forward_) run_leg(leg, shard, false);
  }

  void backward(const Shard& shard) override {
    for (const Leg& leg : backward_) {
      run_leg(leg, shard, true);
      for (size_t place = 0; shard.exchange && place < leg.kernels.size(); ++place)
        shard.exchange->reached(shard.lane, leg.kernels[place]->operation());
    }
  }

 private:
  /// See Slicing. Steps that take whole shards are each a leg of their own.
  struct Leg {
    Slicing slicing;
    std::vector<BoundKernel*> kernels;
    BoundKernel* surveyor = nullptr;  ///< The step after them, if it surveys.
  };

  void add_to_legs(std::vector<Leg>& legs, BoundKernel& kernel, const Slicing& slicing) const {
    if (legs.empty()) legs.emplace_back();
    if (plan_.steps[kernel.operation()].surveys) legs.back().surveyor = &kernel;
    if (!slicing.continues(legs.back().slicing)) legs.push_back({slicing});
    legs.back().kernels.push_back(&kernel);
  }

  void run_leg(const Leg& leg, const Shard& shard, bool backward) const {
    const int most = leg.slicing.leg != kNone ? leg.slicing.samples : shard.samples;
    const size_t turns = std::max<size_t>(1, leg.slicing.strips.size());
    for (int first = 0; first < shard.samples; first += most) {
      Slice slice{shard, first, std::min(most, shard.samples - first), backward};
      for (size_t turn = 0; turn < turns; ++turn) {
        for (BoundKernel* kernel : leg.kernels) {
          if (!leg.slicing.strips.empty()) slice.strip = &plan_.steps[kernel->operation()].slicing.strips[turn];
          kernel->run(slice);
        }
      }
      if (leg.surveyor) leg.surveyor->survey({shard, first, slice.samples, backward});
    }
    if (leg.surveyor) leg.surveyor->conclude({shard, 0, shard.samples, backward});
  }

  const Plan& plan_;
  std::deque<BoundKernel> kernels_;
  std::vector<Leg> forward_;
  std::vector<Leg> backward_;
};

}  // namespace

std::unique_ptr<Program> load_on_processor(HostMemory& host, const Segment& segment) {
  return std::make_unique<ProcessorProgram>(host, segment);
}

}  // namespace hone
