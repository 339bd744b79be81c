#include <csignal>
#include <new>

#include "app/terminal/arguments.h"
#include "app/terminal/console.h"
#include "engine/project/project.h"

namespace {

/// A project's folder stands for its model and settings. Flags overrule those.
void expand_project(hone::terminal::Arguments& arguments) {
  const hone::Path folder = arguments.settings.model;
  if (!hone::is_project(folder)) return;
  const hone::Project project = hone::open_project(folder);
  hone::require_model(project);
  hone::Settings settings =
      arguments.resume && !project.runs.empty() ? project.runs.back().settings : project.settings;
  for (const auto& [name, value] : arguments.settings.values()) settings.set(name, value);
  for (const auto& [sample, label] : arguments.settings.edits) settings.edits[sample] = label;
  arguments.settings = settings;
  if (arguments.run.empty()) arguments.run = folder;
}

}  // namespace

int main(int count, char** words) {
  // A full quota is then an error with a message, and not the end of the program.
  std::signal(SIGXFSZ, SIG_IGN);
  hone::terminal::Invocation invocation = hone::terminal::parse_arguments(count, words);
  if (!invocation.command) return invocation.status;
  try {
    expand_project(invocation.arguments);
    invocation.command(invocation.arguments);
    return 0;
  } catch (const hone::terminal::WrongUsage& error) {
    hone::terminal::print_error(error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    hone::terminal::print_error("out of memory. Use a smaller --batch or --cache-mb");
  } catch (const std::exception& error) {
    hone::terminal::print_error(error.what());
  }
  return 1;
}
