#pragma once

#include <map>

#include "engine/project/jobs.h"
#include "tests/support/models.h"

namespace hone::testing {

using Flags = std::map<std::string, std::string>;

/// A scratch folder in which to fit, train and export.
class Workshop : public Scratch {
 public:
  Settings settings(const Path& model, const Path& data, const Flags& flags = {}) const;
  Task task(Net& net, const Path& data, const Flags& flags = {}) const;
  /// Trains, exports to "tuned.tflite" and reads that back.
  Model tune(const Task& task) const;

  /// 60 samples of four values for each of three classes.
  Path blobs(const std::vector<int>& counts = {60, 60, 60}) const {
    return write_blobs(*this / "blobs.npz", counts, 4);
  }
  /// A folder of 8x8 photos for each name, mostly red, green or blue by the name's first letter.
  Path photos(const std::vector<std::string>& names) const;
};

Outcome run(const Task& task, const Path& folder = {}, bool resume = false);

/// Two dense layers on three classes of blobs.
Task blob_task(const Workshop& shop, const Flags& flags = {}, uint64_t seed = 1);

/// Saves the task's settings in "project", and returns the folder for its next run.
Path new_run(const Workshop& shop, const Task& task);

/// Takes photos of 8x8 pixels from 0 to 1, and answers red, green or blue with these outputs.
void build_colour_classifier(Net& net, const std::vector<int>& channels);

std::string joined(const std::vector<std::string>& lines);

}  // namespace hone::testing
