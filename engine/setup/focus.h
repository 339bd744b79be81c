// A file may hold several graphs, leave sizes open, or end in operators that pass no gradient. The rest of the
// engine sees a model "in focus": the chosen graph is the first, its inputs have their sizes, and its outputs are
// the tensors that losses attach to. Its loops are unrolled, and a streaming graph is seen as its window.
#pragma once

#include "engine/edit/flow/streaming.h"
#include "engine/edit/flow/unroll.h"
#include "engine/model/fields.h"
#include "engine/model/model.h"
#include "engine/plan/plan.h"
#include "engine/settings/decisions.h"

namespace hone {

struct Focus {
  std::string signature;            ///< Empty for the first graph.
  std::vector<Shape> input_shapes;  ///< For the first so many inputs.
  std::vector<int> outputs;         ///< The tensors that losses can attach to. Empty: the graph's outputs.

  bool unrolled = false;  ///< Whether the subgraphs that it calls are part of it.

  HONE_FIELDS(signature, input_shapes, outputs, unrolled)
};

/// The signature and the input shapes that the user chose. A first graph without inputs only sets things up, so the
/// default is then the first signature that has some.
Focus choose_focus(const Model& file, Decisions& decisions);

/// Makes the chosen graph the first, and sets its inputs' shapes. Its outputs stay those of the file.
Model choose_graph(Model model, const Focus& focus);

/// If that graph streams, gives the model the plain network over its window, and returns what that came from.
std::shared_ptr<const Streaming> take_window(Model& model);

/// Undoes choose_graph(), given the model as it was read.
void restore_graph(Model& model, const Model& file, const Focus& focus);

/// The tensors that the user named, or else those that Hone proposes.
std::vector<int> choose_loss_tensors(const Graph& graph, Decisions& decisions);

/// Notes those that are not the graph's outputs.
void note_loss_tensors(const Graph& graph, const std::vector<int>& tensors, Decisions& decisions);

/// The plan for training a model as the settings say, where there is no data to decide more.
Plan plan_without_data(const Model& model, const Settings& settings, int default_batch);

}  // namespace hone
