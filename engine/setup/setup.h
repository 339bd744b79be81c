// Settings + model + data -> RunSpec. Each setting that the user gave is obeyed or refused.
#pragma once

#include "engine/setup/file_stamps.h"
#include "engine/setup/task.h"

namespace hone {

/// A task, with how it came about: what the front ends show.
struct Setup : Task {
  Settings settings;  ///< As given.
  Settings chosen;    ///< The same, with the values that were decided.
  Remarks remarks;
  std::string obstacle;  ///< Why it can be looked at, but not yet trained. Usually empty.
  FileStamps stamps;     ///< From before the files were read.
  std::string data_key;  ///< Says which files were read, and how. A setup with the same key may borrow the data.

  /// Whether its files are still as they were. Looks at each of them.
  bool is_current() const { return stamps == stamp_files(settings); }
};

/// The run whose weights a new one starts from.
struct EarlierRun {
  Path folder;
  RunSpec spec;
};

/// Reads the model and the data, and decides the rest. Takes as long as decoding the data once, unless `lender` has
/// read the same files in the same way. With `earlier`, the task suits that run's weights, but does not yet hold
/// them: prepare() in jobs/ does both.
Setup set_up_training(const Settings& settings, const Progress& progress = {}, const Setup* lender = nullptr,
                      const EarlierRun* earlier = nullptr);

enum class TargetUse { Needed, IfPresent, Ignored };

/// The same for a model that is only run. It stays as it is, `train` has the samples, and there is no recipe.
/// `obeyed_elsewhere` are settings that the caller acts on.
Setup set_up_scoring(const Settings& settings, TargetUse targets, const Progress& progress = {},
                     const Setup* lender = nullptr, const std::vector<const Setting*>& obeyed_elsewhere = {});

/// The same for a model that is only converted. Data, if the settings have any, serves to calibrate and to score.
Setup set_up_conversion(const Settings& settings, const Progress& progress = {});

/// The threads, the cache and the device that the settings allow. Throws if there is no such device.
Machine machine_for(const Settings& settings);

/// The model's file, its name files, and the other files that the settings name.
std::vector<Path> input_files(const Settings& settings);

}  // namespace hone
