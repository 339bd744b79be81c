// Which operators of a float32 graph are to compute in integers, and where ranges must part.
#pragma once

#include "engine/edit/precision/to_integers.h"
#include "engine/plan/plan.h"

namespace hone {

/// Whether its operands and results share one range.
bool is_mover(const Operation& operation);

/// Whether it is a constant with a value that stands for infinity.
bool holds_mask(const Tensor& tensor);

/// The slots of the operands that are real numbers, but for a layer's filter and bias.
std::vector<int> real_slots(const Plan& plan, int index);

/// By operator, for a plan of the model's first graph.
std::vector<bool> choose_integer_operators(const Model& model, const Plan& plan, const IntegerForm& form);

/// The operands of a joining operator share the output's range. These, as operator and slot, get a QUANTIZE first,
/// because their own is fixed, or because they have other readers and it is narrower.
std::set<std::pair<int, int>> operands_to_rescale(const Plan& plan, const std::vector<bool>& integer,
                                                  const Calibrate& calibrate);

}  // namespace hone
