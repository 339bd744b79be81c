#include "ui/jobs/project_watch.h"

#include <algorithm>
#include <utility>

#include "engine/runs/folder_lock.h"

namespace hone::ui {

ProjectWatch::ProjectWatch(Document& document, Training& training) : document_(document), training_(training) {
  connect(&timer_, &QTimer::timeout, this, &ProjectWatch::look);
  timer_.start(1000);
}

void ProjectWatch::look() {
  if (!document_.is_open() || training_.active()) return;
  const Project& project = document_.project();
  const int last = project.runs.empty() ? 0 : project.runs.back().number;
  const bool written =
      in_use(project.folder) || is_run(run_path(project.folder, last + 1)) ||
      std::ranges::any_of(project.runs, [](const Run& run) {
        return run.state == Run::State::Running || (run.state != Run::State::Finished && in_use(run.folder));
      });
  if (!std::exchange(was_written_, written) && !written) return;
  document_.reload_runs();
  Q_EMIT changed();
}

}  // namespace hone::ui
