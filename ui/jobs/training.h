#pragma once

#include <QTimer>
#include <deque>

#include "engine/jobs/run_queue.h"
#include "ui/document/document.h"

namespace hone::ui {

/// The engine's queue of runs as the window sees it: the state, the curves and the latest snapshot of the run under
/// way.
class Training : public QObject {
  Q_OBJECT

 public:
  enum class State { Idle, Starting, Running, Paused, Stopping };
  explicit Training(Document& document);
  ~Training() override { stop_and_wait(); }

  /// Starts at once if nothing is running. The job needs only its settings, or the run to carry on.
  void enqueue(FineTune job);
  void dequeue(size_t place);
  const std::deque<FineTune>& queue() const { return queue_.waiting(); }

  void set_paused(bool paused);
  void step();
  void set_learning_rate(float rate);
  void set_trainable(std::vector<int> operators);
  /// Stops the run and empties the queue.
  void stop();
  /// The same, and returns once the checkpoint is written. False if the run failed instead.
  bool stop_and_wait();

  State state() const { return state_; }
  bool active() const { return state_ != State::Idle; }
  bool steerable() const { return state_ == State::Running || state_ == State::Paused; }
  /// Of the run under way. The task is null and the folder empty until its first snapshot.
  const std::shared_ptr<const Setup>& task() const { return task_; }
  const Path& folder() const { return folder_; }
  const Curves& curves() const { return curves_; }
  /// The latest, with the latest statistics and inspection that came.
  const Snapshot& snapshot() const { return snapshot_; }
  /// What the run trains, or has just been told to.
  const std::vector<int>& trainable() const { return trainable_; }

 Q_SIGNALS:
  void state_changed();
  void started();
  void inspected();  ///< The snapshot has a new inspection.
  void advanced();   ///< A few times a second, and at once while paused.
  void finished(const hone::Path& folder, hone::Ending ending);
  void progressed(const QString& activity, qint64 done, qint64 total);
  void failed(const QString& message);
  /// The run could not be resumed, but could be from the checkpoint before its last.
  void checkpoint_refused(const hone::FineTune& job);

 private:
  void begin(FineTune& job);
  void receive(Snapshot snapshot);
  void finish(const FineTune& job, const FineTuned& result, const std::exception_ptr& failure);
  void set_state(State state);
  void announce();
  void watch();

  Document& document_;
  State state_ = State::Idle;
  std::shared_ptr<const Setup> task_;
  Path folder_;
  Curves curves_;
  Snapshot snapshot_;
  std::vector<int> trainable_;
  QTimer pace_;
  size_t announced_epochs_ = 0;
  bool fresh_inspection_ = false;
  std::pair<std::shared_ptr<const Setup>, Path> begun_;  ///< The task and the folder, until the first snapshot.
  RunQueue queue_;
};

}  // namespace hone::ui
