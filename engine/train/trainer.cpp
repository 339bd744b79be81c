#include "engine/train/trainer.h"

#include <chrono>
#include <utility>

#include "engine/backends/group.h"
#include "engine/kernels/share.h"
#include "engine/plan/selection.h"
#include "engine/train/cross_validation.h"
#include "engine/train/reporter.h"

namespace hone {
namespace {

/// Steps are taken on windows, while folds and validation go by whole clips.
Training on_windows(Training training) {
  if (training.features && training.features->pooled) training.features.reset();
  training.train = training.train.by_window();
  training.old = training.old.by_window();
  return training;
}

class Trainer {
 public:
  Trainer(const Training& training, Controls& controls, const Observer& observer,
          const std::function<void(const TrainState&)>& save, TrainState state)
      : given_(training),
        training_(on_windows(training)),
        recipe_(training.recipe),
        controls_(controls),
        save_(save),
        state_(std::move(state)),
        reporter_(training_, state_, observer) {}

  Outcome run() {
    Outcome outcome;
    try {
      reporter_.send(nullptr, {});
      if (recipe_.folds > 0 && state_.curves.epochs.empty()) cross_validate();
      run_stages();
    } catch (const Cancelled&) {
      outcome.ending = Ending::Stopped;
      checkpoint();
    } catch (const Diverged& error) {
      outcome = {Ending::Diverged, error.what()};
    }
    reporter_.send(nullptr, {});
    outcome.backend = training_.machine.backend;
    outcome.graph = state_.kept;
    outcome.kept_epoch = state_.kept_epoch;
    outcome.curves = state_.curves;
    outcome.out_of_fold = kept_answers(state_);
    outcome.kept_score = kept_validation(state_);
    return outcome;
  }

 private:
  const Stage& stage() const { return recipe_.stages[state_.stage]; }

  void run_stages() {
    while (state_.stage < std::ssize(recipe_.stages)) run_epoch();
  }

  /// The folds and the run solve their heads on the same features.
  void share_features() {
    const Stage& first = recipe_.stages.front();
    const Arithmetic arithmetic = first.rounded ? Arithmetic::Rounded : Arithmetic::Float;
    if (first.method != Method::Solve || (training_.features && training_.features->arithmetic == arithmetic))
      return;
    training_.features = std::make_shared<const Features>(
        measure_features(training_.graph, training_.train, training_.machine, progress_, arithmetic));
  }

  void cross_validate() {
    std::vector<std::vector<SampleResult>> answers;
    share_features();
    for (int fold = 0; fold < recipe_.folds; ++fold) {
      Training part = without_fold(given_, fold);
      part.features = training_.features;
      const Observer observer = [&](const Snapshot& snapshot) {
        const int64_t steps = snapshot.steps + 1;
        progress_("Cross-validating", fold * steps + snapshot.step, recipe_.folds * steps);
      };
      Controls none;
      const std::function<void(const TrainState&)> unsaved;
      Trainer trainer(part, none, observer, unsaved, {.current = part.graph, .kept = part.graph});
      trainer.answers_ = &answers;
      trainer.run_stages();
    }
    state_.out_of_fold = std::move(answers);
  }

  /// Ranks must keep the same epochs and end the same stages, however their processors round.
  Score agreed(Score score) const {
    Group* group = training_.machine.group;
    if (!group) return score;
    group->broadcast(std::as_writable_bytes(std::span(&score.loss, 1)), 0);
    for (Metric& metric : score.metrics) group->broadcast(std::as_writable_bytes(std::span(&metric.value, 1)), 0);
    return score;
  }

  Score validate(int epoch) { return agreed(measure_validation(epoch)); }

  Score measure_validation(int epoch) {
    Evaluation evaluation = stepper_->validate(progress_);
    if (answers_) {
      answers_->resize(std::max<size_t>(answers_->size(), epoch + 1));
      std::ranges::move(evaluation.outputs.at(0).samples, std::back_inserter((*answers_)[epoch]));
      return evaluation.score;
    }
    if (epoch < std::ssize(state_.out_of_fold))
      evaluation = pool_answers(*training_.train.problems.front(), state_.out_of_fold[epoch]);
    if (recipe_.tracks_agreement && evaluation.score.measured()) {
      const Arithmetic arithmetic = stepper_->executor().plan().request.arithmetic;
      evaluation.score.metrics.push_back(
          {"agreement", measure_agreement(training_, stepper_->result(), arithmetic)});
    }
    return evaluation.score;
  }

  void run_epoch() {
    if (!stepper_) start_stepper();
    if (state_.curves.epochs.empty()) score_original();
    if (state_.stage_epoch >= stage().epochs) return next_stage();
    // Epochs that round must compete with weights that are rounded too.
    const bool begins_rounding = stage().rounded && state_.stage > 0 && !recipe_.stages[state_.stage - 1].rounded;
    if (begins_rounding && !stage().keeps_latest && recipe_.folds == 0 && state_.stage_epoch == 0 &&
        state_.epoch_step == 0)
      state_.kept_score = agreed(stepper_->validate(progress_).score);
    if (stage().method != Method::Steps) return run_stepless_epoch();
    const Random random = Random(recipe_.seed).fork(state_.epoch);
    std::vector<int> order = training_.train.indices;
    Random(random).shuffle(order);
    while (state_.epoch_step < training_.steps_per_epoch()) {
      obey();
      take_step(order, random);
    }
    finish_epoch();
  }

  /// Batch norm gets nearly equal batches, since a short last one would give it poor statistics.
  std::span<const int> batch_of(std::span<const int> order, int64_t step) const {
    if (step == training_.steps_per_epoch()) return {};
    const Share even(std::ssize(order), static_cast<int>(step), static_cast<int>(training_.steps_per_epoch()));
    if (stage().norm_group > 0) return order.subspan(even.begin, even.size());
    const size_t first = step * recipe_.batch;
    return order.subspan(first, std::min<size_t>(recipe_.batch, order.size() - first));
  }

  /// It counts as one step. The user's steering waits for a stage that takes steps.
  void run_stepless_epoch() {
    if (controls_.stopped()) throw Cancelled();
    if (stage().method == Method::Blend && state_.stage_epoch == 0)
      state_.kept_score = state_.curves.epochs.at(state_.kept_epoch).score();
    if (state_.epoch_step == 0) {
      state_.tally = stage().method == Method::Solve
                         ? stepper_->solve(stage().views, progress_)
                         : stepper_->blend(stage().blend > 0
                                               ? stage().blend
                                               : 1 / static_cast<float>(stage().epochs + 1 - state_.stage_epoch));
      record_step(state_.tally, 0);
    }
    finish_epoch();
  }

  void start_stepper() {
    Stage steered = stage();
    if (steered.method == Method::Steps) steered.trainable = state_.steered_trainable.value_or(steered.trainable);
    stepper_.emplace(training_, state_.current, steered, state_.moments, progress_);
    state_.moments = {};
    reporter_.send(&*stepper_, orders_);
  }

  void score_original() {
    state_.kept_score = validate(0);
    state_.curves.epochs.push_back({.seconds = tick(), .validation = state_.kept_score});
    reporter_.send(&*stepper_, orders_);
  }

  /// Returns when the next step is to be taken.
  void obey() {
    do {
      tick();
      orders_ = controls_.take();
      last_tick_ = Reporter::Clock::now();
      if (controls_.stopped()) throw Cancelled();
      // The folds were not steered, so they tell nothing of the epochs to come.
      if ((orders_.learning_rate || orders_.trainable) && recipe_.folds > 0)
        state_.out_of_fold.resize(std::min<size_t>(state_.out_of_fold.size(), state_.epoch + 1));
      if (orders_.learning_rate) {
        state_.steered_rate = orders_.learning_rate;
        mark(fmt::format("Learning rate {:g}", *orders_.learning_rate));
      }
      if (orders_.trainable) {
        state_.steered_trainable = orders_.trainable;
        mark("Train " + describe_selection(compile(training_.graph, {}), *orders_.trainable));
        state_.current = stepper_->current();
        start_stepper();
      }
      if (orders_.changed && !orders_.step) reporter_.send(&*stepper_, orders_);
      orders_.changed = false;
    } while (orders_.paused && !orders_.step);
  }

  void take_step(std::span<const int> order, const Random& random) {
    const int64_t steps = training_.steps_per_epoch();
    const float rate =
        state_.steered_rate.value_or(learning_rate(stage(), state_.stage_epoch * steps + state_.epoch_step, steps));
    if (stage().echoes > 1) stepper_->set_lasting(Random(~recipe_.seed).fork(state_.epoch / stage().echoes));
    reporter_.before_step(*stepper_, orders_);
    const Batch& batch =
        stepper_->step(batch_of(order, state_.epoch_step), random, rate, batch_of(order, state_.epoch_step + 1));
    Tally tally;
    tally.add(batch);
    state_.tally.add(batch);
    record_step(tally, rate);
    reporter_.after_step(*stepper_, orders_, batch.size);
  }

  void record_step(const Tally& tally, float rate) {
    const auto steps = static_cast<float>(training_.steps_per_epoch(stage().method));
    const float epoch = static_cast<float>(state_.epoch) + static_cast<float>(++state_.epoch_step) / steps;
    state_.curves.steps.push_back({++state_.step, epoch, static_cast<float>(tick()),
                                   static_cast<float>(tally.score().loss),
                                   static_cast<float>(tally.score().accuracy()), rate});
  }

  bool is_to_keep(const EpochPoint& point) const {
    if (recipe_.folds > 0 && !point.validation.measured()) return stage().method != Method::Blend;
    if (!recipe_.keep_best || (recipe_.blank_head && state_.kept_epoch == 0)) return true;
    const std::string& metric = recipe_.kept_by;
    if (!stage().keeps_latest) return beats(point.score(), state_.kept_score, metric);
    // At batch norm's high rates, an early epoch that does as well as the stage before does so by luck.
    if (stage().norm_group > 0 && state_.stage > 0 && 4 * state_.stage_epoch < 3 * stage().epochs) return false;
    return !(point.score()[metric] < state_.kept_score[metric] + stage().margin);
  }

  void finish_epoch() {
    const Score validation = validate(state_.epoch + 1);
    state_.curves.epochs.push_back(
        {++state_.epoch, state_.step, state_.stage, tick(), state_.tally.score(), validation});
    const Score score = state_.curves.epochs.back().score();
    state_.tally = {};
    state_.epoch_step = 0;
    ++state_.stage_epoch;
    if (is_to_keep(state_.curves.epochs.back())) {
      state_.kept = stepper_->result();
      state_.kept_epoch = state_.epoch;
      if (!stage().keeps_latest) state_.kept_score = score;
    }
    stepper_->begin_epoch();
    // Patience counts from the stage's own best, and not during warm-up: accuracy dips there before it rises.
    ++state_.stale_epochs;
    if (beats(score, state_.stage_best, recipe_.kept_by) ||
        static_cast<float>(state_.stage_epoch) <= stage().warmup_epochs + (stage().warmup_epochs > 0)) {
      state_.stage_best = score;
      state_.stale_epochs = 0;
    }
    const bool stale =
        recipe_.patience > 0 && state_.stale_epochs >= recipe_.patience && state_.stage_epoch < stage().epochs;
    if (stale) mark("Stopped early");
    if (stale || state_.stage_epoch == stage().epochs) next_stage();
    checkpoint();
    reporter_.send(stepper_ ? &*stepper_ : nullptr, orders_);
  }

  void next_stage() {
    // The folds go on from their last epoch, so the run must too.
    state_.current = recipe_.folds > 0 ? stepper_->result() : state_.kept;
    stepper_.reset();
    state_.stage_epoch = state_.stale_epochs = 0;
    state_.stage_best = {};
    if (++state_.stage < std::ssize(recipe_.stages)) mark(stage().name);
  }

  void checkpoint() {
    if (!save_) return;
    if (stepper_) {
      state_.current = stepper_->current();
      state_.moments = stepper_->moments();
    }
    save_(state_);
    if (stepper_) state_.moments = {};
  }

  void mark(std::string text) { state_.curves.marks.push_back({state_.step, std::move(text)}); }

  /// Seconds of training so far, without pauses.
  double tick() {
    const auto now = Reporter::Clock::now();
    return state_.seconds += std::chrono::duration<double>(now - std::exchange(last_tick_, now)).count();
  }

  const Training& given_;
  Training training_;
  const Recipe& recipe_;
  Controls& controls_;
  const std::function<void(const TrainState&)>& save_;
  TrainState state_;
  Reporter reporter_;
  std::optional<Stepper> stepper_;
  std::vector<std::vector<SampleResult>>* answers_ = nullptr;  ///< Where a fold adds its answers, by epoch.
  Controls::Orders orders_;
  Reporter::Clock::time_point last_tick_ = Reporter::Clock::now();
  const Progress progress_ = [this](std::string_view activity, size_t done, size_t total) {
    if (controls_.stopped() && done < total) throw Cancelled();
    reporter_.report_activity(activity, done, total, orders_);
  };
};

}  // namespace

Outcome run_training(const Training& training, Controls& controls, const Observer& observer,
                     const std::function<void(const TrainState&)>& save, std::optional<TrainState> state) {
  if (!state) state = {.current = training.graph, .kept = training.graph};
  return Trainer(training, controls, observer, save, std::move(*state)).run();
}

}  // namespace hone
