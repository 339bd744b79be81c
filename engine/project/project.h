// A project is a folder with a settings file and its runs. docs/formats.md describes the files.
#pragma once

#include "engine/project/settings.h"
#include "engine/train/snapshot.h"

namespace hone {

struct Run {
  enum class State { Running, Interrupted, Stopped, Finished, Diverged, Damaged };
  Path folder;
  int number = 0;
  std::string name;
  State state = State::Interrupted;
  Settings settings;  ///< As given: prepare_task() of these is the run's task.
  Settings chosen;
  int kept_epoch = 0;
  Score score;  ///< Of the kept epoch: on validation data, or else on training data.
  std::string data_hash;
  std::string problem;  ///< Why it is Damaged. Only its folder and number are then known.
};

struct Project {
  Path folder;
  Settings settings;
  std::vector<Run> runs;  ///< Oldest first.
};

bool is_project(const Path& folder);
bool is_run(const Path& folder);
Project open_project(const Path& folder);
Run read_run(const Path& folder, int number);
/// Throws, with the remedy, if the project's model is not where it says.
void require_model(const Project& project);
/// Where a stored run's model or data is gone, takes that of `current`. open_project() does so with its own
/// settings.
void follow_moved_files(Settings& run, const Settings& current);
/// Writes the settings, and creates the folder if need be.
void save_project(const Path& folder, const Settings& settings);

/// Saves the settings and a copy of every run in a folder that is no project yet.
void copy_project(const Project& project, const Path& folder);

/// Creates the folder of the project's next run, for train().
Path add_run(const Path& project);
Curves read_curves(const Path& run);
void rename_run(const Path& run, const std::string& name);
void delete_run(const Path& run);

}  // namespace hone
