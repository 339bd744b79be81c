#include "ui/jobs/searching.h"

#include "engine/model/error.h"
#include "engine/runs/folder_lock.h"
#include "ui/style/text.h"

namespace hone::ui {

Searching::Searching(Document& document, ProjectWatch& watch) : document_(document) {
  connect(&document, &Document::closing, this, &Searching::stop_and_wait);
  connect(&document, &Document::opened, this, [this] {
    stored_ = {};
    read();
  });
  connect(&watch, &ProjectWatch::changed, this, [this] {
    if (!reader_.busy()) read();
  });
  connect(&reader_, &Worker::failed, this, &Searching::failed);
}

void Searching::start(Search job) {
  if (active()) return;
  try {
    if (!document_.saved()) document_.save();
  } catch (const std::exception& error) {
    return Q_EMIT failed(qt(error.what()));
  }
  job.settings = document_.settings();
  job.project = document_.project().folder;
  job.ready = document_.task();
  controls_ = std::make_shared<Controls>();
  runner_ = std::make_unique<Worker>();
  connect(runner_.get(), &Worker::progressed, this, &Searching::progressed);
  connect(runner_.get(), &Worker::failed, this, [this](const QString& message) {
    ended();
    Q_EMIT failed(message);
  });
  runner_->run(
      [job, controls = controls_](const Progress& progress) { return search(job, *controls, {progress}).state; },
      [this](const SearchState&) { ended(); });
  document_.hold_estimates(true);
  Q_EMIT changed();
}

void Searching::stop() {
  if (controls_) controls_->stop();
}

void Searching::stop_and_wait() {
  stop();
  runner_.reset();
}

void Searching::ended() {
  // This is called from within the worker.
  runner_.release()->deleteLater();
  document_.hold_estimates(false);
  document_.reload_runs();
  read();
}

void Searching::read() {
  reader_.run(
      [project = document_.project().folder, before = stored_](const Progress&) {
        Stored stored{.in_use = in_use(project)};
        stored.search = read_search(project);
        for (size_t index = 0; stored.search && index < stored.search->trials.size(); ++index) {
          const int run = stored.search->trials[index].run;
          const bool ended = before.curves.contains(run) && index < before.search->trials.size() &&
                             before.search->trials[index].state != TrialState::Open;
          try {
            stored.curves[run].epochs =
                (ended ? before.curves.at(run) : read_curves(run_path(project, run))).epochs;
          } catch (const Error&) {
            // The run has not begun, or the user has deleted it.
          }
        }
        return stored;
      },
      [this](Stored stored) {
        stored_ = std::move(stored);
        Q_EMIT changed();
      });
}

}  // namespace hone::ui
