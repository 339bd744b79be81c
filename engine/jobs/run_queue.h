#pragma once

#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "engine/jobs/fine_tune.h"

namespace hone {

/// Runs fine_tune() jobs one after another, away from its owner's thread. All its functions are for that one
/// thread, and its listener is called there too, from deliver().
class RunQueue {
 public:
  /// Each may be empty.
  struct Listener {
    std::function<void(FineTune&)> starting;  ///< The last chance to change the job.
    Progress progress;                        ///< At most ten times a second.
    std::function<void(std::shared_ptr<const Setup>, const Path& run)> started;
    Observer observer;
    /// With what the job threw, or null.
    std::function<void(const FineTune&, const FineTuned&, std::exception_ptr)> ended;
  };

  /// `wake` is called from a job's thread whenever there is something for deliver().
  RunQueue(Listener listener, std::function<void()> wake);
  /// Stops, and waits for the checkpoint. The listener hears no more.
  ~RunQueue();
  RunQueue(const RunQueue&) = delete;
  RunQueue& operator=(const RunQueue&) = delete;

  /// Starts at once, unless a job is under way or the queue is held.
  void push(FineTune job);
  void remove(size_t place);
  const std::deque<FineTune>& waiting() const { return waiting_; }
  /// While it is held, no job starts.
  void hold(bool held);

  /// Those of the job under way, or null.
  Controls* controls() const { return controls_.get(); }
  /// Stops the job under way, and drops those that wait.
  void stop();

  /// Tells the listener what has happened, and starts the next job once one has ended.
  void deliver();
  /// Delivers until no job is under way.
  void wait();

 private:
  void start_next();
  void run(const FineTune& job, Controls& controls);
  void post(std::function<void()> news);

  Listener listener_;
  std::function<void()> wake_;
  std::deque<FineTune> waiting_;
  bool held_ = false;
  std::unique_ptr<Controls> controls_;
  std::mutex mutex_;  ///< Guards the news, which is all that both threads touch besides the controls.
  std::deque<std::function<void()>> news_;
  std::thread thread_;
};

}  // namespace hone
