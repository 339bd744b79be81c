#include "engine/jobs/prepare.h"

#include "engine/model/error.h"
#include "engine/runs/open_run.h"

namespace hone {

Setup prepare(const Settings& settings, const Progress& progress, const Setup* lender) {
  const std::optional<Path> folder = settings[keys::start_from];
  if (!folder) return set_up_training(settings, progress, lender);
  require(is_run(*folder), "{} is not the folder of a run, such as runs/1 in a project", folder->string());

  Settings same_model;
  same_model.model = settings.model;
  const OpenedRun run = open_run_without_data(read_run(*folder, 0), same_model, progress);
  const EarlierRun earlier{*folder, run.spec};
  Setup setup = set_up_training(settings, progress, lender, &earlier);
  const Graph weights = best_weights(run);
  const Graph& before = run.model.graph();
  Graph& start = setup.start.emplace(setup.model.graph());
  require(start.operations == before.operations && start.tensors.size() == before.tensors.size(),
          "the run in {} trained another graph of the model. Give its {} and {}", folder->string(), keys::signature,
          keys::loss_at);
  for (size_t index = 0; index < start.tensors.size(); ++index) {
    if (weights.tensors[index] != before.tensors[index]) start.tensors[index] = weights.tensors[index];
  }
  return setup;
}

}  // namespace hone
