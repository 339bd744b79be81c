// A file may hold several graphs, leave sizes open, or end in operators that pass no gradient. The rest of the
// engine sees a model in focus: the chosen graph is the first, its inputs have their sizes, and its outputs are the
// tensors that losses attach to.
#pragma once

#include "engine/model/model.h"
#include "engine/plan/plan.h"
#include "engine/project/settings.h"

namespace hone {

/// Applies the settings "signature" and "input-shape".
Model choose_graph(Model model, const Settings& settings);
/// Undoes that, given the model as it was read.
void restore_graph(Model& model, const Model& file, const Settings& settings);

/// Makes the outputs those of the setting "loss-at", or else those that Hone proposes. Returns a note if they are
/// not the model's own.
std::string attach_losses(Graph& graph, const Settings& settings);

/// The plan for training a model as the settings say, where there is no data to decide more.
Plan plan_without_data(const Model& model, const Settings& settings, int default_batch);

}  // namespace hone
