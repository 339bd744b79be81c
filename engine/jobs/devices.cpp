#include "engine/jobs/devices.h"

#include <algorithm>

#include "engine/backends/device_cache.h"
#include "engine/backends/registry.h"
#include "engine/jobs/bench.h"
#include "engine/settings/message.h"
#include "engine/train/checkpoint.h"
#include "engine/train/stepper.h"

namespace hone {
namespace {

/// A restarted run reports its curves from their beginning. This leaves out what was already sent.
class CurveFilter {
 public:
  void operator()(Curves& added) {
    std::erase_if(added.steps, [&](const StepPoint& point) { return point.step <= step_; });
    std::erase_if(added.epochs, [&](const EpochPoint& point) { return point.epoch <= epoch_; });
    if (!added.steps.empty()) step_ = added.steps.back().step;
    if (!added.epochs.empty()) epoch_ = added.epochs.back().epoch;
    const size_t repeated = std::min(repeated_marks_, added.marks.size());
    added.marks.erase(added.marks.begin(), added.marks.begin() + static_cast<ptrdiff_t>(repeated));
    repeated_marks_ -= repeated;
    marks_ += added.marks.size();
  }

  /// From a state that has so many marks.
  void restart(size_t marks) { repeated_marks_ = std::min(marks_, marks); }

 private:
  int64_t step_ = 0;
  int epoch_ = -1;
  size_t marks_ = 0;
  size_t repeated_marks_ = 0;
};

}  // namespace

bool is_worth_a_device(const Training& training) {
  // A core takes about ten seconds for so many.
  constexpr double kLeastMacs = 2e11;
  double macs = 0;
  for (const Stage& stage : training.recipe.stages) {
    if (stage.method != Method::Steps) continue;
    const Plan plan = plan_stage(training, training.graph, stage);
    const int64_t each = plan.backward_macs + (cached_frontier(training, plan, stage).empty() ? plan.macs : 0);
    macs += static_cast<double>(each) * stage.epochs * static_cast<double>(training.train.window_count());
  }
  return macs * std::max(1, training.recipe.folds) >= kLeastMacs * training.machine.threads;
}

DeviceChoice fastest_backend(const Training& training, std::span<const Backend* const> candidates,
                             const Progress& progress) {
  if (candidates.empty()) return {};
  const Plan plan = plan_stage(training, training.graph, training.recipe.main_stage());
  PlanRequest request = with_plain_losses(plan.request);
  std::string key = fmt::format("fastest for {} {} {} {}", graph_hash(plan.graph), plan.backward_macs,
                                request.batch, request.threads);
  for (const Backend* backend : candidates) key += "\n" + backend->facts().name + backend->facts().driver;
  const DeviceFacts& owner = candidates.front()->facts();
  if (const std::optional<Bytes> known = recall(owner, key)) {
    const auto found =
        std::ranges::find(candidates, known->text(), [](const Backend* one) { return one->facts().id; });
    return {found == candidates.end() ? nullptr : *found};
  }
  const auto step_ms = [&](const Backend* backend) {
    request.backend = backend;
    return benchmark(compile(plan.graph, request), 0, 3).step_ms;
  };
  DeviceChoice best;
  double least = step_ms(nullptr);
  for (size_t index = 0; index < candidates.size(); ++index) {
    if (progress) progress("Timing " + candidates[index]->facts().name, index, candidates.size());
    try {
      const double time = step_ms(candidates[index]);
      if (time < least) std::tie(best.backend, least) = std::tie(candidates[index], time);
    } catch (const DeviceError& error) {
      best.failure = with_flags(error.cause) + ", so it is not used";
    } catch (const Error& error) {
      best.failure = fmt::format("{} is not used: {}", candidates[index]->facts().name, with_flags(error.what()));
    }
  }
  // Another program may hold its memory just now.
  if (best.failure.empty()) remember(owner, key, to_bytes(best.backend ? best.backend->facts().id : "cpu"));
  return best;
}

DeviceChoice choose_backend(const Training& training, const Progress& progress) {
  if (!is_worth_a_device(training)) return {};
  std::vector<const Backend*> gpus;
  std::ranges::copy_if(all_backends(), std::back_inserter(gpus),
                       [](const Backend* one) { return one->facts().gpu; });
  return fastest_backend(training, gpus, progress);
}

void add_mark(const Training& training, std::optional<TrainState>& state, std::string text) {
  if (!state) state = {.current = training.graph, .kept = training.graph};
  state->curves.marks.push_back({state->step, std::move(text)});
}

Outcome train_surviving(Training training, Controls& controls, const Observer& observer,
                        const std::function<void(const TrainState&)>& save, std::optional<TrainState> state) {
  if (!training.machine.backend) return run_training(training, controls, observer, save, std::move(state));
  CurveFilter filter;
  const Observer filtered = [&](Snapshot snapshot) {
    filter(snapshot.added);
    if (observer) observer(std::move(snapshot));
  };
  const auto keep = [&](const TrainState& now) {
    state = now;
    if (save) save(now);
  };
  try {
    return run_training(training, controls, filtered, keep, state);
  } catch (const DeviceError& error) {
    if (!training.machine.chooses_device) throw DeviceLost(error, std::move(state));
    filter.restart(state ? state->curves.marks.size() : 0);
    add_mark(training, state, with_flags(error.cause) + ". Carrying on with the processor");
  }
  training.machine.backend = nullptr;
  return run_training(training, controls, filtered, save, std::move(state));
}

}  // namespace hone
