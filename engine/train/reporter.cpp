#include "engine/train/reporter.h"

#include <algorithm>
#include <utility>

#include "engine/data/sound/sounds.h"
#include "engine/plan/backend.h"
#include "engine/train/inspection.h"

namespace hone {
namespace {

constexpr auto kDisplayPeriod = std::chrono::milliseconds(100);

/// When work that began at `start` may next be done, if it is to take a fiftieth of the time.
Reporter::Clock::time_point after_rest(Reporter::Clock::time_point start) {
  return start + 50 * (Reporter::Clock::now() - start);
}

template <class Point>
std::vector<Point> unsent(const std::vector<Point>& all, size_t& sent) {
  return {all.begin() + static_cast<ptrdiff_t>(std::exchange(sent, all.size())), all.end()};
}

}  // namespace

Reporter::Reporter(const Training& training, const TrainState& state, const Observer& observer)
    : training_(training), state_(state), observer_(observer) {}

void Reporter::before_step(Stepper& stepper, const Controls::Orders& orders) {
  step_start_ = Clock::now();
  const bool measured = orders.watching && (orders.paused || stepper.executor().samples() == 0 ||
                                            step_start_ >= std::max(next_snapshot_, next_statistics_));
  before_.clear();
  if (measured) before_.assign(stepper.executor().parameters().begin(), stepper.executor().parameters().end());
  stepper.executor().set_timing(measured);
}

void Reporter::after_step(Stepper& stepper, const Controls::Orders& orders, int samples) {
  const auto now = Clock::now();
  if (std::exchange(timed_stage_, state_.stage) != state_.stage) timed_samples_ = 0;
  timed_samples_ = std::min(timed_samples_ + samples, 30.0 * samples);
  sample_seconds_ += (std::chrono::duration<double>(now - step_start_).count() / samples - sample_seconds_) *
                     samples / timed_samples_;
  if (!before_.empty()) {
    statistics_ = collect_statistics(stepper.executor(), before_);
    next_statistics_ = after_rest(now);
  }
  if (orders.paused || step_start_ >= next_snapshot_) send(&stepper, orders);
}

double Reporter::seconds_left() const {
  const std::vector<Stage>& stages = training_.recipe.stages;
  double samples = -static_cast<double>(state_.stage_epoch * training_.train.size() + state_.tally.samples);
  for (const Stage& stage : std::span(stages).subspan(std::min<size_t>(state_.stage, stages.size())))
    samples += stage.method == Method::Steps ? static_cast<double>(stage.epochs * training_.train.size()) : 0;
  // Validation is a forward pass, about a third of a step.
  const double validation =
      static_cast<double>(training_.validation.size()) / static_cast<double>(3 * training_.train.size());
  return std::max(0.0, samples * sample_seconds_ * (1 + validation));
}

Snapshot Reporter::progress() {
  const std::vector<Stage>& stages = training_.recipe.stages;
  Snapshot snapshot{.added = {unsent(state_.curves.steps, sent_steps_), unsent(state_.curves.epochs, sent_epochs_),
                              unsent(state_.curves.marks, sent_marks_)},
                    .epochs = state_.epoch - state_.stage_epoch,
                    .step = state_.step,
                    .samples_per_second = sample_seconds_ > 0 ? 1 / sample_seconds_ : 0,
                    .seconds_left = seconds_left(),
                    .learning_rate = state_.steered_rate.value_or(
                        state_.curves.steps.empty() ? 0 : state_.curves.steps.back().learning_rate),
                    .trainable = trainable_,
                    .statistics = statistics_};
  snapshot.steps = state_.step - state_.epoch_step;
  for (int stage = state_.stage; stage < std::ssize(stages); ++stage) {
    snapshot.epochs += stages[stage].epochs;
    snapshot.steps += (stages[stage].epochs - (stage == state_.stage ? state_.stage_epoch : 0)) *
                      training_.steps_per_epoch(stages[stage].method);
  }
  if (const Backend* backend = training_.machine.backend) snapshot.device = backend->facts().name;
  snapshot.epoch = std::min(state_.epoch + 1, snapshot.epochs);
  next_snapshot_ = Clock::now() + kDisplayPeriod;
  return snapshot;
}

Inspection Reporter::inspect_live(Stepper& stepper, const Controls::Orders& orders) const {
  const Executor& executor = stepper.executor();
  const Plan& plan = executor.plan();
  // The user picks a clip, and the steps are on windows.
  const Sounds* sounds = training_.train.dataset->sounds.get();
  const int sample =
      sounds ? sounds->first_window(std::min(orders.sample, static_cast<int>(sounds->clips().size()) - 1))
             : orders.sample;
  Inspection inspection = inspect(executor.graph(), training_.objective, plan.request.trainable, training_.train,
                                  orders.operation, sample);
  for (TensorView& view : inspection.tensors) {
    const int parameter = plan.values[view.tensor].parameter;
    if (parameter != kNone && executor.samples() > 0) view.gradient = executor.gradient(plan.parameters[parameter]);
  }
  return inspection;
}

void Reporter::send(Stepper* stepper, const Controls::Orders& orders) {
  if (!observer_) return;
  if (stepper) trainable_ = stepper->executor().plan().request.trainable;
  Snapshot snapshot = progress();
  snapshot.paused = orders.paused;
  const auto now = Clock::now();
  const bool exists = stepper && orders.operation >= 0 &&
                      orders.operation < std::ssize(stepper->executor().plan().steps) && orders.sample >= 0 &&
                      orders.sample < std::ssize(*training_.train.dataset);
  if (exists && (orders.paused || orders.changed || now >= next_inspection_)) {
    try {
      snapshot.inspection = inspect_live(*stepper, orders);
    } catch (const std::exception&) {
      // Keeping every tensor may need more memory than there is. That is no reason to end the run.
    }
    next_inspection_ = after_rest(now);
  }
  observer_(std::move(snapshot));
}

void Reporter::report_activity(std::string_view activity, size_t done, size_t total,
                               const Controls::Orders& orders) {
  if (!observer_ || Clock::now() < next_snapshot_) return;
  Snapshot snapshot = progress();
  snapshot.paused = orders.paused;
  snapshot.activity = activity;
  snapshot.activity_share = static_cast<double>(done) / static_cast<double>(total);
  observer_(std::move(snapshot));
}

}  // namespace hone
