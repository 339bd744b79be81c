// Choosing what is trained, and towards what.
#pragma once

#include "engine/plan/plan.h"

namespace hone {

struct Setting;

/// All operators in a list such as "3,10-14", ascending. Errors name the setting.
std::vector<int> listed_operators(const Plan& plan, std::string_view list, const Setting& setting);

/// The operators with weights, in order. A restored batch norm goes with its convolution, and is not listed.
std::vector<int> weighted_operators(const Plan& plan);

/// The operators named by "all", "head", "none", "last:N" or indices such as "3,10-14". An operator whose only
/// constant is a scalar counts only where its own index is given, and one that only scales the input only among
/// indices. Throws on anything else.
std::vector<int> select_operators(const Plan& plan, std::string_view which);
/// The shortest text for which select_operators() gives these operators. It leaves out scalars that the plan does
/// not train.
std::string describe_selection(const Plan& plan, std::vector<int> operators);

/// The outputs from which gradients reach a weight. If there are none, the last inner tensors from which they do;
/// if there are none of those, the outputs.
std::vector<int> loss_tensors(const Plan& plan);

/// The loss on `output`, or on the first of loss_tensors(): `loss` if given, else cross-entropy after a SOFTMAX,
/// binary cross-entropy after a LOGISTIC and mean squared error otherwise. `class_axis` counts in the output's
/// shape for the batch.
Objective choose_objective(const Plan& plan, std::optional<Loss> loss = {}, int class_axis = -1,
                           int output = kNone);

/// Adds the loss on another tensor, unless it is the same values as one that has a loss.
void add_objective(const Plan& plan, Objective& objective, const Objective& other);

/// The plan for training `which` operators towards a loss on each of loss_tensors(): what `hone inspect` and the
/// window show.
Plan plan_training(const Graph& graph, std::string_view which, int batch, int threads,
                   std::optional<Loss> loss = {}, const Backend* backend = nullptr);

/// Why no weight of the graph can be trained, in one sentence. Empty if one can.
std::string why_untrainable(const Graph& graph);

}  // namespace hone
