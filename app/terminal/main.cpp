#include <csignal>
#include <new>

#include "app/terminal/arguments.h"
#include "app/terminal/console.h"
#include "engine/model/error.h"
#include "engine/project/project.h"

namespace {

/// The folder of a project, or of a run in one, stands for its model and settings. Flags overrule those.
void expand_project(hone::terminal::Arguments& arguments) {
  const hone::Path given = arguments.settings.model;
  const hone::Path folder = hone::is_run(given) ? (given / "../..").lexically_normal() : given;
  if (!hone::is_project(folder)) return;
  const hone::Project project = hone::open_project(folder);
  for (const hone::Run& run : project.runs) {
    if (equivalent(run.folder, given)) arguments.named_run = run;
  }
  hone::require_model(project);
  hone::Settings settings = project.settings;
  if (arguments.named_run || (arguments.resume && !project.runs.empty())) {
    const hone::Run& run = arguments.named_run ? *arguments.named_run : project.runs.back();
    hone::require(run.problem.empty(), "{}", run.problem);
    settings = run.settings;
  }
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
