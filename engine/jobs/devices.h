// Where a run trains, and what becomes of it if that device fails.
#pragma once

#include "engine/backends/residence.h"
#include "engine/train/trainer.h"

namespace hone {

/// Whether the run is long enough to repay loading drivers and timing them.
bool is_worth_a_device(const Training& training);

struct DeviceChoice {
  const Backend* backend = nullptr;  ///< Null: the processor.
  std::string failure;               ///< Why a device could not be timed, if one could not.
};

/// The one of these, or the processor, on which some steps of the run's main stage are fastest. Unless a device
/// fails, the answer is remembered for this machine and such steps.
DeviceChoice fastest_backend(const Training& training, std::span<const Backend* const> candidates,
                             const Progress& progress = {});

/// What --device auto gives the run.
DeviceChoice choose_backend(const Training& training, const Progress& progress);

/// Marks the place where the run stands, or its start.
void add_mark(const Training& training, std::optional<TrainState>& state, std::string text);

/// A device has failed. The run stands at its last finished epoch, if it has got so far.
struct DeviceLost : DeviceError {
  DeviceLost(const DeviceError& error, std::optional<TrainState> state)
      : DeviceError(error), state(std::move(state)) {}
  std::optional<TrainState> state;
};

/// Like run_training(). If the device fails, and Hone chose it, the epoch under way starts again on the processor,
/// with a mark that says why. Otherwise this throws DeviceLost.
Outcome train_surviving(Training training, Controls& controls, const Observer& observer,
                        const std::function<void(const TrainState&)>& save, std::optional<TrainState> state);

}  // namespace hone
