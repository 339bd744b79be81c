#include "ui/jobs/training.h"

#include <utility>
#include "engine/runs/checkpoint_files.h"
#include "ui/style/text.h"

namespace hone::ui {
namespace {

/// While the window draws, a core is missing from the run, and the other lanes wait for it.
constexpr int kRedrawMilliseconds = 500;

template <class T>
void append(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

}  // namespace

Training::Training(Document& document)
    : document_(document),
      queue_({.starting = [this](FineTune& job) { begin(job); },
              .progress =
                  [this](std::string_view activity, size_t done, size_t total) {
                    Q_EMIT progressed(qt(activity), static_cast<qint64>(done), static_cast<qint64>(total));
                  },
              .started =
                  [this](std::shared_ptr<const Setup> task, const Path& folder) {
                    begun_ = {std::move(task), folder};
                  },
              .observer = [this](Snapshot snapshot) { receive(std::move(snapshot)); },
              .ended = [this](const FineTune& job, const FineTuned& result,
                              const std::exception_ptr& failure) { finish(job, result, failure); }},
             [this] {
               QMetaObject::invokeMethod(
                   this, [this] { queue_.deliver(); }, Qt::QueuedConnection);
             }) {
  pace_.setInterval(kRedrawMilliseconds);
  connect(&pace_, &QTimer::timeout, this, &Training::announce);
  connect(&document, &Document::closing, this, &Training::stop_and_wait);
  // Waiting for the document spares decoding the data twice.
  const auto wait_for_document = [this] { queue_.hold(document_.preparing()); };
  connect(&document, &Document::settings_changed, this, wait_for_document);
  connect(&document, &Document::task_changed, this, wait_for_document);
  connect(&document, &Document::selection_changed, this, &Training::watch);
}

void Training::enqueue(FineTune job) {
  try {
    if (!document_.saved()) document_.save();
  } catch (const std::exception& error) {
    return Q_EMIT failed(qt(error.what()));
  }
  job.project = document_.project().folder;
  if (!job.resumed.empty()) job.settings.set(keys::device, document_.settings().text(keys::device));
  queue_.hold(document_.preparing());
  queue_.push(std::move(job));
  set_state(active() ? state_ : State::Starting);
}

void Training::dequeue(size_t place) {
  queue_.remove(place);
  set_state(queue().empty() && !queue_.controls() ? State::Idle : state_);
}

void Training::begin(FineTune& job) {
  job.ready = document_.task();
  curves_ = {};
  snapshot_ = {};
  watch();
  set_state(State::Starting);
}

void Training::receive(Snapshot snapshot) {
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
    std::tie(task_, folder_) = std::exchange(begun_, {});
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

void Training::finish(const FineTune& job, const FineTuned& result, const std::exception_ptr& failure) {
  QString problem = qt(result.outcome.message);
  bool has_previous = false;
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    const auto* checkpoint = dynamic_cast<const BadCheckpoint*>(&error);
    has_previous = checkpoint && checkpoint->has_previous && !job.resumed.empty();
    if (!has_previous) problem = qt(error.what());
  }
  task_ = nullptr;
  const Path folder = std::exchange(folder_, {});
  document_.follow_run(nullptr, {});
  document_.reload_runs();
  Q_EMIT progressed({}, 0, 0);
  set_state(queue().empty() ? State::Idle : State::Starting);
  if (!problem.isEmpty()) Q_EMIT failed(problem);
  if (!folder.empty()) Q_EMIT finished(folder, failure ? Ending::Stopped : result.outcome.ending);
  if (has_previous) Q_EMIT checkpoint_refused(job);
}

void Training::set_paused(bool paused) {
  if (steerable()) paused ? queue_.controls()->pause() : queue_.controls()->resume();
}

void Training::step() {
  if (steerable()) queue_.controls()->step();
}

void Training::set_learning_rate(float rate) {
  if (steerable()) queue_.controls()->set_learning_rate(rate);
}

void Training::set_trainable(std::vector<int> operators) {
  if (!steerable()) return;
  trainable_ = operators;
  queue_.controls()->set_trainable(std::move(operators));
}

void Training::stop() {
  queue_.stop();
  set_state(queue_.controls() ? State::Stopping : State::Idle);
}

bool Training::stop_and_wait() {
  if (!active()) return true;
  bool sound = true;
  const QObject while_waiting;
  connect(this, &Training::failed, &while_waiting, [&] { sound = false; });
  stop();
  queue_.wait();
  return sound;
}

void Training::set_state(State state) {
  state_ = state;
  document_.hold_estimates(active());
  Q_EMIT state_changed();
}

void Training::watch() {
  if (!queue_.controls()) return;
  const auto& task = task_ ? task_ : document_.task();
  const int first = task && task->train.size() > 0 ? task->train.indices.front() : 0;
  const bool same_data = task && document_.task() && task->train.dataset == document_.task()->train.dataset;
  queue_.controls()->watch(document_.operation(),
                           same_data && document_.sample() != kNone ? document_.sample() : first);
}

}  // namespace hone::ui
