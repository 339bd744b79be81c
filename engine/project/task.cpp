#include "engine/edit/biases.h"
#include "engine/format/model_file.h"
#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/project/fitting.h"
#include "engine/project/focus.h"
#include "engine/project/run_folder.h"

namespace hone {
namespace {

void focus_on_losses(Task& task) {
  if (std::string note = attach_losses(task.original.graph(), task.settings); !note.empty())
    task.notes.push_back(std::move(note));
  task.model = task.original;
}

}  // namespace

Task open_task(const Settings& settings) {
  Task task{.settings = settings, .chosen = settings, .file = read_model(settings.model)};
  task.model = task.original = choose_graph(task.file, settings);
  return task;
}

int Task::threads() const { return settings.integer("threads").value_or(default_threads()); }

Task prepare_task(const Settings& settings, const Progress& progress, const Task* earlier, const Path& run) {
  const Path start = settings.text("start-from");
  Task task = open_task(settings);
  task.stamps = stamp_files(settings);
  focus_on_losses(task);
  adopt_stored_settings(task);
  const std::string obstacle = why_untrainable(task.model.graph());
  require(obstacle.empty(), "{} cannot be trained: {}", settings.model.string(), obstacle);
  run_with_threads(task.threads(), [&] {
    load_data(task, progress, earlier);
    const std::vector<std::string> labels = known_labels(task);
    choose_input_range(task, labels);
    untie_biases(task.model.graph());
    fit_targets(task, labels, true);
    split_data(task);
    standardize(task, run.empty() ? start : run);
    prepare_quantization(task);
    choose_recipe(task);
  });
  task.untrained = task.model.graph();
  if (!start.empty()) {
    task.model.graph() = load_weights(task, start);
    if (std::string warning = describe_changed_split(start, task); !warning.empty())
      task.warnings.push_back(std::move(warning));
  }
  return task;
}

Task prepare_scoring(const Settings& settings, Targets targets, const Progress& progress) {
  Task task = open_task(settings);
  if (targets != Targets::Ignored || settings.has("loss-at") || !compile(task.model.graph(), {}).obstacle.empty())
    focus_on_losses(task);
  const std::string obstacle = compile(task.model.graph(), {}).obstacle;
  require(obstacle.empty(), "{}: {}", settings.model.string(), obstacle);
  task.arithmetic = Arithmetic::Integer;
  if (const std::string note = describe_simulation(task.model.graph()); !note.empty()) task.notes.push_back(note);
  run_with_threads(task.threads(), [&] {
    load_data(task, progress, nullptr);
    const std::vector<std::string> labels = known_labels(task);
    choose_input_range(task, labels);
    if (targets == Targets::Needed || (targets == Targets::IfPresent && task.train.dataset->targets))
      return fit_targets(task, labels, false);
    task.objective = choose_objective(compile(task.model.graph(), {}), {}, -1, task.model.graph().outputs[0]);
    task.classes = labels;
    task.named_classes = !labels.empty();
  });
  return task;
}

}  // namespace hone
