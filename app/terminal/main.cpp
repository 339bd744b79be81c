#include <csignal>

#include "app/terminal/arguments.h"
#include "app/terminal/console.h"
#include "app/terminal/projects.h"
#include "engine/runs/checkpoint_files.h"

int main(int count, char** words) {
  using hone::terminal::print_error;
  // A full quota is then an error with a message, and not the end of the program.
  std::signal(SIGXFSZ, SIG_IGN);
  hone::terminal::Invocation invocation = hone::terminal::parse_arguments(count, words);
  if (!invocation.command) return invocation.status;
  try {
    for (const std::string& note : invocation.notes) print_error(note);
    hone::terminal::find_project(invocation.arguments);
    invocation.command(invocation.arguments);
    return 0;
  } catch (const hone::terminal::WrongUsage& error) {
    print_error(error.what());
    return 2;
  } catch (const hone::BadCheckpoint& error) {
    const char* advice = invocation.arguments.resume
                             ? ": add --previous to carry on from there"
                             : ": `hone train` on the run, with --resume and --previous, carries on from there";
    print_error(std::string(error.what()) + (error.has_previous ? advice : ""));
  } catch (const std::bad_alloc&) {
    print_error("out of memory. Use a smaller --batch or --cache-mb");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return 1;
}
