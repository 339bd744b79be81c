// A project is a folder with a settings file and its runs. docs/formats.md describes the files.
#pragma once

#include "engine/settings/settings.h"
#include "engine/train/snapshot.h"

namespace hone {

struct Run {
  enum class State { Running, Interrupted, Stopped, Finished, Diverged, Damaged };
  Path folder;
  int number = 0;
  std::string name;
  State state = State::Interrupted;
  Settings settings;  ///< As given. Of these, opening the run reads only where its data lies.
  Settings chosen;
  int kept_epoch = 0;
  /// With `final`, it is that of the file which the run would write.
  /// Until then it is the one that training measured for the kept epoch.
  Score score;
  bool final = false;
  std::string headline;  ///< The metric that stands for the score.
  Basis basis = Basis::Training;
  size_t samples = 0;          ///< That the score is from.
  std::string scored_on;       ///< SplitSpec::scored_on. Empty until a run of version 1 is migrated.
  std::string data_and_split;  ///< A hash of the data, the split and the edits.
  std::string problem;         ///< Why it is Damaged. Only its folder and number are then known.
};

struct Project {
  Path folder;
  Settings settings;
  std::vector<Run> runs;  ///< Oldest first.
};

/// A hash as the stored files spell it.
std::string hex(uint64_t hash);

Path run_path(const Path& project, int number);
bool is_project(const Path& folder);
bool is_run(const Path& folder);
Project open_project(const Path& folder);
Run read_run(const Path& folder, int number);
/// Throws, with the remedy, if the project's model is not where it says.
void require_model(const Project& project);

/// Writes the settings, and creates the folder if need be.
void save_project(const Path& folder, const Settings& settings);

/// The folder of the lists of samples that were added to the project's data.
Path added_path(const Path& project);

/// Saves the settings, and a copy of every run and added list, in a folder that is no project yet.
void copy_project(const Project& project, const Path& folder);

/// Creates the folder of the project's next run.
Path add_run(const Path& project);
Curves read_curves(const Path& run);
void rename_run(const Path& run, const std::string& name);
void delete_run(const Path& run);

}  // namespace hone
