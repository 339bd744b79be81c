#pragma once

#include <set>

#include "engine/plan/passes.h"

namespace hone {

/// Makes the kernels of a plan in turn, and keeps the graph as a whole within the limits.
class Admission {
 public:
  explicit Admission(const Plan& plan);

  /// As make_kernel(). Also throws if making the kernel, or folding it, would take planning past its limit.
  std::unique_ptr<Kernel> admit(int operation);

  /// Whether a kernel has built a stored tensor's values into itself, or ignores them. It cannot then be trained.
  bool is_fixed(int tensor) const { return fixed_.contains(tensor); }
  /// About what the kernels' own tables will take, once they are prepared.
  int64_t table_bytes() const;

 private:
  void charge_running(int operation, const Node& node, const Kernel::Traits& traits);

  const Plan& plan_;
  std::set<int> trainable_;
  int64_t planning_left_;
  double table_bytes_ = 0;
  std::set<int> fixed_;
  std::set<const uint8_t*> copied_;  ///< The filters that integer kernels have made a copy of.
};

}  // namespace hone
