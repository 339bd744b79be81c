#include "app/terminal/signals.h"

#include <csignal>

namespace hone::terminal {
namespace {

Controls only_controls;

}  // namespace

Controls& job_controls() { return only_controls; }

void stop_on_signals(const Arguments& arguments) {
  if (arguments.group) return;
  for (const int number : {SIGINT, SIGTERM}) {
    std::signal(number, [](int received) {
      only_controls.stop();
      std::signal(received, SIG_DFL);
    });
  }
}

}  // namespace hone::terminal
