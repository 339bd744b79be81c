#pragma once

#include <map>

#include "engine/backends/host_memory.h"

namespace hone {

/// The samples of a shard that one call takes.
struct Slice {
  const Shard& shard;
  int first = 0;
  int samples = 1;
  bool backward = false;
  const Strip* strip = nullptr;  ///< If it takes only some rows of one: this turn's, in the step's Slicing.
};

/// A step's kernel, together with the places of its tensors in each lane. Several lanes may call it at once.
class BoundKernel {
 public:
  /// The steps before one, by their first output. It may share their packed filter, or have them remake its input.
  using Earlier = std::map<int, BoundKernel*>;

  BoundKernel(HostMemory& host, int operation, const Earlier& earlier);

  int operation() const { return index_; }
  /// Rearranges one share of its weights, if it keeps a copy of them.
  void pack(int part, int parts) const;

  void run(const Slice& slice);
  /// See Kernel::survey().
  void survey(const Slice& slice);
  void conclude(const Slice& slice);

 private:
  struct Ports {
    std::vector<Port> inputs;
    std::vector<Port> outputs;
  };

  const Value& root_of(int tensor) const { return plan_.values[plan_.values[tensor].root]; }
  Ports ports_in(int lane) const;
  void aim(const std::vector<int>& tensors, std::vector<Port>& ports, const Slice& slice) const;
  void keep_overlap(const Slice& slice) const;
  Call arguments(const Slice& slice);
  template <class Method, class... More>
  void call(const Slice& slice, Method method, More... more);

  HostMemory& host_;
  const Plan& plan_;
  int index_;
  const Operation& operation_;
  const Step& step_;
  std::unique_ptr<Kernel> kernel_;
  Buffer packed_;
  const float* filter_ = nullptr;   ///< That, or an earlier step's.
  std::vector<Ports> ports_;        ///< For each lane.
  bool output_mapped_ = false;      ///< Then its forward step is left to its consumer.
  BoundKernel* remaker_ = nullptr;  ///< The step that writes its input again, if that has Value::recomputed.
  BoundKernel* mapper_ =
      nullptr;  ///< In its place, the step whose ChannelMap it applies, if that has Value::mapped.
};

}  // namespace hone
