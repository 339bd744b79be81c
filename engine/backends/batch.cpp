#include "engine/backends/batch.h"

namespace hone {

Batch::Batch(const Plan& plan, bool with_outputs) : losses(plan.request.batch) {
  for (const int tensor : plan.request.inputs) input_floats += stored_floats(plan, tensor);
  for (const int tensor : plan.request.outputs) output_floats += with_outputs ? stored_floats(plan, tensor) : 0;
  target_floats = hone::target_floats(plan);
  inputs = Buffer(plan.request.batch * input_floats);
  targets = Buffer(plan.request.batch * target_floats);
  outputs = Buffer(plan.request.batch * output_floats);
}

}  // namespace hone
