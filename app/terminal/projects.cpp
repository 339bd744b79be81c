#include "app/terminal/projects.h"

#include "app/terminal/console.h"

namespace hone::terminal {

void find_project(Arguments& arguments) {
  const Path given = arguments.flags.model;
  const Path folder = is_run(given) ? (given / "../..").lexically_normal() : given;
  if (!is_project(folder)) return;
  arguments.flags.model.clear();
  arguments.project = open_project(folder);
  for (const Run& run : arguments.project->runs) {
    if (equivalent(run.folder, given)) arguments.named_run = run;
  }
  if (arguments.run.empty()) arguments.run = folder;
}

Settings settings_for(const Arguments& arguments, Commands command) {
  if (!arguments.project) return arguments.flags;
  require_model(*arguments.project);
  const std::optional<Run>& run = arguments.named_run;
  if (run) require(run->problem.empty(), "{}", run->problem);
  Settings settings = (run ? run->settings : arguments.project->settings).for_command(command);
  // A project's device and split serve its training. Other commands use all the data, unless a flag asks for that
  // split.
  if ((command & commands::training) == 0) {
    settings.set(keys::device, "");
    settings.set(keys::val_split, "");
    if (!arguments.flags.has(keys::val_split)) {
      settings.set(keys::seed, "");
      settings.set(keys::group_pattern, "");
    }
  }
  // A flag also replaces the project's other way of saying the same.
  const std::initializer_list<std::pair<const Setting*, const Setting*>> replacements{
      {&keys::folds, &keys::val_split},        {&keys::folds, &keys::fold},
      {&keys::val_split, &keys::val},          {&keys::val_split, &keys::val_targets},
      {&keys::input_range, &keys::input_mean}, {&keys::input_range, &keys::input_std},
      {&keys::input_mean, &keys::input_range}, {&keys::input_std, &keys::input_range}};
  for (const auto& [flag, replaced] : replacements) {
    if (arguments.flags.has(*flag)) settings.set(*replaced, "");
  }
  settings.mark_inherited();
  settings.overrule(arguments.flags);
  return settings;
}

Settings settings_with_data(const Arguments& arguments, Commands command) {
  Settings settings = settings_for(arguments, command);
  if (!settings.has(keys::data)) throw WrongUsage("--data is required");
  return settings;
}

void note_original_model(const Arguments& arguments) {
  if (arguments.project)
    print_line(arguments, "This is the project's original model. `hone export` writes its best run.");
}

}  // namespace hone::terminal
