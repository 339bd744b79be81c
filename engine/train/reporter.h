#pragma once

#include <chrono>

#include "engine/train/controls.h"
#include "engine/train/outcome.h"
#include "engine/train/state.h"
#include "engine/train/stepper.h"

namespace hone {

/// Turns a run's state into snapshots, at the rate of a display, and at a small share of the run's time.
class Reporter {
 public:
  using Clock = std::chrono::steady_clock;

  Reporter(const Training& training, const TrainState& state, const Observer& observer);

  /// Call around each step. Only a step that will be shown is measured.
  void before_step(Stepper& stepper, const Controls::Orders& orders);
  void after_step(Stepper& stepper, const Controls::Orders& orders, int samples);
  /// Sends a snapshot now.
  void send(Stepper* stepper, const Controls::Orders& orders);
  /// Tells of work other than steps, when a snapshot is due.
  void report_activity(std::string_view activity, size_t done, size_t total, const Controls::Orders& orders);

 private:
  Snapshot progress();
  double seconds_left() const;
  Inspection inspect_live(Stepper& stepper, const Controls::Orders& orders) const;

  const Training& training_;
  const TrainState& state_;
  const Observer& observer_;
  size_t sent_steps_ = 0, sent_epochs_ = 0, sent_marks_ = 0;
  Clock::time_point step_start_, next_snapshot_, next_statistics_, next_inspection_;
  double sample_seconds_ = 0;  ///< A running mean.
  double timed_samples_ = 0;
  int timed_stage_ = 0;
  std::vector<int> trainable_;
  std::vector<float> before_;  ///< The parameters before a measured step; otherwise empty.
  std::vector<OperatorStatistics> statistics_;
};

}  // namespace hone
