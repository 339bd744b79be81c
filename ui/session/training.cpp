#include "ui/session/training.h"

#include "engine/project/jobs.h"
#include "engine/project/run_folder.h"
#include "ui/style/text.h"

namespace hone::ui {
namespace {

/// While the window draws, a core is missing from the run, and the other lanes wait for it.
constexpr int kRedrawMilliseconds = 500;

template <class T>
void append(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

/// The document's task if it has these settings and files, or else a new one. Null if the run is stopped meanwhile.
std::shared_ptr<const Task> task_for(const Settings& settings, const std::shared_ptr<const Task>& ready,
                                     const Controls& controls, const Progress& progress) {
  if (ready && ready->settings == settings && ready->is_current()) return ready;
  const Progress stoppable = [&](std::string_view activity, size_t done, size_t total) {
    if (controls.stopped()) throw Cancelled();
    progress(activity, done, total);
  };
  try {
    return std::make_shared<const Task>(prepare_task(settings, stoppable, ready.get()));
  } catch (const Cancelled&) {
    return nullptr;
  }
}

}  // namespace

Training::Training(Document& document) : document_(document) {
  pace_.setInterval(kRedrawMilliseconds);
  connect(&pace_, &QTimer::timeout, this, &Training::announce);
  connect(&document, &Document::closing, this, &Training::stop_and_wait);
  connect(&document, &Document::task_changed, this, &Training::start_next);
  connect(&document, &Document::selection_changed, this, &Training::watch);
  connect(&worker_, &Worker::progressed, this, &Training::progressed);
  connect(&worker_, &Worker::failed, this, [this](const QString& message) { finish(Ending::Stopped, message); });
}

void Training::enqueue(Request request) {
  try {
    if (!document_.saved()) document_.save();
  } catch (const std::exception& error) {
    return Q_EMIT failed(qt(error.what()));
  }
  queue_.push_back(std::move(request));
  set_state(active() ? state_ : State::Starting);
  start_next();
}

void Training::dequeue(size_t place) {
  if (place < queue_.size()) queue_.erase(queue_.begin() + static_cast<ptrdiff_t>(place));
  set_state(queue_.empty() && !controls_ ? State::Idle : state_);
}

void Training::start_next() {
  // Waiting for the document spares decoding the data twice.
  if (controls_ || queue_.empty() || document_.preparing()) return;
  const Request request = queue_.front();
  queue_.pop_front();
  controls_ = std::make_shared<Controls>();
  curves_ = {};
  snapshot_ = {};
  watch();
  set_state(State::Starting);
  const auto work = [this, request, controls = controls_, task = document_.task(),
                     project = document_.project().folder](const Progress& progress) {
    const std::shared_ptr<const Task> own = task_for(request.settings, task, *controls, progress);
    if (!own) return Outcome{.ending = Ending::Stopped};
    const bool resume = !request.resumed.empty();
    const Path folder = resume ? request.resumed : add_run(project);
    const Observer observer = [&](Snapshot snapshot) {
      const auto sent = std::make_shared<Snapshot>(std::move(snapshot));
      QMetaObject::invokeMethod(
          &worker_, [this, own, folder, sent] { receive(own, folder, std::move(*sent)); }, Qt::QueuedConnection);
    };
    try {
      return train(*own, *controls, observer, folder, resume);
    } catch (const BadCheckpoint& error) {
      if (!error.has_previous) throw;
      Q_EMIT checkpoint_refused(request);
      return Outcome{.ending = Ending::Stopped};
    }
  };
  worker_.run(work, [this](const Outcome& outcome) { finish(outcome.ending, qt(outcome.message)); });
}

void Training::receive(const std::shared_ptr<const Task>& task, const Path& folder, Snapshot snapshot) {
  append(curves_.steps, snapshot.added.steps);
  append(curves_.epochs, snapshot.added.epochs);
  append(curves_.marks, snapshot.added.marks);
  if (snapshot.statistics.empty()) snapshot.statistics = std::move(snapshot_.statistics);
  fresh_inspection_ |= snapshot.inspection.has_value();
  if (!snapshot.inspection) snapshot.inspection = std::move(snapshot_.inspection);
  if (snapshot.trainable != snapshot_.trainable) trainable_ = snapshot.trainable;
  snapshot_ = std::move(snapshot);
  const bool first = !task_;
  if (first) {
    task_ = task;
    folder_ = folder;
    document_.reload_runs();
    Q_EMIT started();
  }
  // Until it has planned its first stage, a run names no layers.
  if (!snapshot_.trainable.empty() || snapshot_.paused) document_.follow_run(task_, snapshot_.trainable);
  const State reported = snapshot_.paused ? State::Paused : State::Running;
  if (state_ != State::Stopping && state_ != reported) set_state(reported);
  if (first) Q_EMIT progressed({}, 0, 0);
  if (first || snapshot_.paused) return announce();
  if (!pace_.isActive()) pace_.start();
}

void Training::announce() {
  pace_.stop();
  if (!task_) return;
  if (std::exchange(announced_epochs_, curves_.epochs.size()) != curves_.epochs.size())
    document_.reload_run(folder_);
  if (std::exchange(fresh_inspection_, false)) Q_EMIT inspected();
  Q_EMIT advanced();
}

void Training::finish(Ending ending, const QString& problem) {
  controls_ = nullptr;
  task_ = nullptr;
  const Path folder = std::exchange(folder_, {});
  document_.follow_run(nullptr, {});
  document_.reload_runs();
  set_state(queue_.empty() ? State::Idle : State::Starting);
  if (!problem.isEmpty()) Q_EMIT failed(problem);
  if (!folder.empty()) Q_EMIT finished(folder, ending);
  start_next();
}

void Training::set_paused(bool paused) {
  if (steerable()) paused ? controls_->pause() : controls_->resume();
}

void Training::step() {
  if (steerable()) controls_->step();
}

void Training::set_learning_rate(float rate) {
  if (steerable()) controls_->set_learning_rate(rate);
}

void Training::set_trainable(std::vector<int> operators) {
  if (!steerable()) return;
  trainable_ = operators;
  controls_->set_trainable(std::move(operators));
}

void Training::stop() {
  queue_.clear();
  if (controls_) controls_->stop();
  set_state(controls_ ? State::Stopping : State::Idle);
}

bool Training::stop_and_wait() {
  if (!active()) return true;
  bool sound = true;
  const QObject while_waiting;
  connect(this, &Training::failed, &while_waiting, [&] { sound = false; });
  stop();
  worker_.wait();
  return sound;
}

void Training::set_state(State state) {
  state_ = state;
  document_.hold_estimates(active());
  Q_EMIT state_changed();
}

void Training::watch() {
  if (!controls_) return;
  const auto& task = task_ ? task_ : document_.task();
  const int first = task && task->train.size() > 0 ? task->train.indices.front() : 0;
  const bool same_data = task && document_.task() && task->train.dataset == document_.task()->train.dataset;
  controls_->watch(document_.operation(), same_data && document_.sample() != kNone ? document_.sample() : first);
}

}  // namespace hone::ui
