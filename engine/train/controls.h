#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

namespace hone {

/// Steers a run from another thread. The trainer looks between steps.
class Controls {
 public:
  /// Safe in a signal handler.
  void stop() { stopped_ = true; }
  void pause();
  void resume();
  /// While paused, trains on one batch.
  void step();
  /// From now on, in place of the schedule.
  void set_learning_rate(float rate);
  /// From now to the end of the run.
  void set_trainable(std::vector<int> operators);
  /// Asks for statistics in every snapshot and, unless `operation` is -1, its Inspection for one sample of the
  /// data.
  void watch(int operation = -1, int sample = 0);

  bool stopped() const { return stopped_; }

  /// The trainer's side.
  struct Orders {
    bool paused = false;
    bool step = false;
    bool changed = false;  ///< Whether anything was asked since the last call.
    std::optional<float> learning_rate;
    std::optional<std::vector<int>> trainable;
    bool watching = false;
    int operation = -1;
    int sample = 0;
  };
  /// Hands over what was asked. While paused, first waits for something new or for stop().
  Orders take();

 private:
  template <class Change>
  void order(Change change);

  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  Orders orders_;
  int steps_ = 0;  ///< Asked for while paused, and not yet taken.
};

}  // namespace hone
