#include <csignal>

#include "app/terminal/arguments.h"
#include "app/terminal/console.h"
#include "app/terminal/projects.h"
#include "engine/jobs/ranks.h"
#include "engine/runs/checkpoint_files.h"

namespace hone::terminal {
namespace {

int run_command(Invocation& invocation) {
  std::unique_ptr<Group> group;
  const bool first = launched_rank() == 0;
  const bool together = invocation.command == train || invocation.command == search_settings;
  if (!first && !together) return 0;
  std::string problem;
  try {
    if (together) group = join_ranks();
    invocation.arguments.group = group.get();
    for (const std::string& note : first ? invocation.notes : std::vector<std::string>()) print_error(note);
    find_project(invocation.arguments);
    invocation.command(invocation.arguments);
    return 0;
  } catch (const SharedError& error) {
    if (first) print_error(error.what());
    return first ? 1 : 0;
  } catch (const WrongUsage& error) {
    if (first) print_error(error.what());
    return first ? 2 : 0;
  } catch (const BadCheckpoint& error) {
    const char* advice = invocation.arguments.resume
                             ? ": add --previous to carry on from there"
                             : ": `hone train` on the run, with --resume and --previous, carries on from there";
    problem = std::string(error.what()) + (error.has_previous ? advice : "");
  } catch (const std::bad_alloc&) {
    problem = "out of memory. Use a smaller --batch or --cache-mb";
  } catch (const std::exception& error) {
    problem = error.what();
  }
  print_error(first ? problem : fmt::format("on rank {}, {}", launched_rank(), problem));
  // The other ranks would wait for this one.
  if (group) group->abort(1);
  return 1;
}

}  // namespace
}  // namespace hone::terminal

int main(int count, char** words) {
  // A full quota is then an error with a message, and not the end of the program.
  std::signal(SIGXFSZ, SIG_IGN);
  hone::terminal::Invocation invocation = hone::terminal::parse_arguments(count, words);
  return invocation.command ? hone::terminal::run_command(invocation) : invocation.status;
}
