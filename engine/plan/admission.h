#pragma once

#include <set>

#include "engine/plan/passes.h"

namespace hone {

/// Finds the meaning of each operator of a plan in turn, and keeps the graph as a whole within the limits.
class Admission {
 public:
  explicit Admission(const Plan& plan);

  /// The shapes of the operator's inputs must be known. Throws a clause for the user if Hone cannot run it, or if
  /// its tables or its folded result would take planning past its limit.
  Meaning admit(int operation);

  /// Whether some operator takes a stored tensor's values as options, or ignores them. It cannot then be trained.
  bool is_fixed(int tensor) const { return fixed_.contains(tensor); }
  /// About what the kernels' own tables will take, once they are prepared.
  int64_t table_bytes() const;

 private:
  void charge_running(int operation, const Node& node, const Meaning::Traits& traits);

  const Plan& plan_;
  std::set<int> trainable_;
  int64_t planning_left_;
  double table_bytes_ = 0;
  std::set<int> fixed_;
  std::set<const uint8_t*> copied_;  ///< The filters that integer kernels will make a copy of.
};

}  // namespace hone
