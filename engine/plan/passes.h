// The passes of compile(), in order. Each fills in its part of the plan.
#pragma once

#include "engine/ops/kernel.h"
#include "engine/plan/plan.h"

namespace hone {

/// By operator index. Null for an operator that cannot run.
using Kernels = std::vector<std::unique_ptr<Kernel>>;

/// A new kernel for an operator whose inputs' shapes are known. Throws if Hone cannot run it.
std::unique_ptr<Kernel> make_kernel(const Plan& plan, int operation);

/// The values of a constant, stored or folded.
std::vector<float> constant_values(const Plan& plan, int tensor);

/// 1. Computes an operator whose result does not depend on the data. Returns whether it did.
bool fold_constant(Plan& plan, int operation, Kernel& kernel);

/// 2. Validates each operator and infers its shapes. Shape arithmetic needs shapes, and RESHAPE needs its result,
/// so this walk calls pass 1 on each operator as it goes.
Kernels infer_shapes(Plan& plan);

/// 3. Lists the operators that the outputs need, the parameters, and the operators between those and the loss.
void mark_backward(Plan& plan);

/// 4. From the loss backwards: the shape of each gradient, and the axes over which broadcasting sums it.
void infer_gradient_shapes(Plan& plan, const Kernels& kernels);

/// 5. The first gradient to reach a tensor writes, and the others accumulate. An only one may be gated.
void order_accumulation(Plan& plan, const Kernels& kernels);

/// 6. Chooses lanes and the shard, and places every buffer in one arena.
void place_buffers(Plan& plan, const Kernels& kernels);

}  // namespace hone
