#include "engine/backends/batch.h"

#include <algorithm>

#include "engine/backends/group.h"

namespace hone {

Batch::Batch(const Plan& plan, bool with_outputs) : losses(plan.request.batch) {
  for (const int tensor : plan.request.inputs) input_floats += stored_floats(plan, tensor);
  for (const int tensor : plan.request.outputs) output_floats += with_outputs ? stored_floats(plan, tensor) : 0;
  target_floats = hone::target_floats(plan);
  inputs = Buffer(plan.request.batch * input_floats);
  targets = Buffer(plan.request.batch * target_floats);
  outputs = Buffer(plan.request.batch * output_floats);
  if (const Group* group = plan.request.group) deal = {group->rank(), group->size()};
  deal.unit = std::max(1, std::min(plan.request.norm_group, plan.request.batch));
}

Share Batch::own_samples() const {
  const int groups = (size - 1) / deal.unit + 1;
  Share own = own_groups();
  for (int64_t* edge : {&own.begin, &own.end})
    *edge = *edge == groups ? size : Share(size, static_cast<int>(*edge), groups).begin;
  return own;
}

}  // namespace hone
