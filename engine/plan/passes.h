// The passes of compile(), in order. Each fills in its part of the plan.
#pragma once

#include "engine/ops/meaning.h"
#include "engine/plan/plan.h"

namespace hone {

/// By operator index. None for an operator that cannot run.
using Meanings = std::vector<std::optional<Meaning>>;

/// An operator as its implementation sees it. The shapes of its inputs must be known.
Node node_of(const Plan& plan, int operation);

/// The values of a constant, stored or folded.
std::vector<float> constant_values(const Plan& plan, int tensor);

/// 1. Computes an operator whose result does not depend on the data. Returns whether it did. This is
/// the only place where planning runs a kernel.
bool fold_constant(Plan& plan, int operation, const Meaning& meaning);

/// 2. Validates each operator and infers its shapes. Shape arithmetic needs shapes, and RESHAPE needs its result,
/// so this walk calls pass 1 on each operator as it goes.
Meanings infer_shapes(Plan& plan);

/// Whether the operator computes a spectrum of sound.
bool makes_spectrum(const Operation& operation);

/// Part of pass 2: takes the weights from the operators of a front end for sound, so that they never train.
void freeze_filter_banks(Plan& plan);

/// 3. Lists the operators that the outputs need, the parameters, and the operators between those and the loss.
void mark_backward(Plan& plan);

/// Part of pass 3: says which steps the request's back end runs, and drops one that would run none.
void assign_devices(Plan& plan);

/// Also part of pass 3: lets convolutions absorb a PAD, and integer kernels pass on bytes.
void spare_memory(Plan& plan, Meanings& meanings);

/// 4. From the loss backwards: the shape of each gradient, and the axes over which broadcasting sums it.
void infer_gradient_shapes(Plan& plan, const Meanings& meanings);

/// 5. The first gradient to reach a tensor writes, and the others accumulate. Where a tensor has one consumer,
/// that consumer may also apply the mask of the tensor's activation: see Value::gated.
void order_accumulation(Plan& plan, const Meanings& meanings);

/// Part of pass 6, once the shard is known: these give each step its Slicing, with batch norms and without.
void cut_slices(Plan& plan);
void cut_strips(Plan& plan, const Meanings& meanings);

/// 6. Chooses the shard, and places every buffer in one arena.
void place_buffers(Plan& plan, const Meanings& meanings);

}  // namespace hone
