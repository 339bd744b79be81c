#pragma once

#include <map>

#include "engine/jobs/fine_tune.h"
#include "engine/jobs/prepare.h"
#include "tests/support/models.h"

namespace hone::testing {

/// A scratch folder in which to fit, train and export.
class Workshop : public Scratch {
 public:
  Settings settings(const Path& model, const Path& data, const Flags& flags = {}) const;
  Setup task(Net& net, const Path& data, const Flags& flags = {}) const;
  /// Trains, exports to "tuned.tflite" and reads that back.
  Model tune(const Setup& task) const;

  /// 60 samples of four values for each of three classes.
  Path blobs(const std::vector<int>& counts = {60, 60, 60}) const {
    return write_blobs(*this / "blobs.npz", counts, 4);
  }
  /// A folder of 8x8 photos for each name, mostly red, green or blue by the name's first letter.
  Path photos(const std::vector<std::string>& names) const;
};

/// Trains without a project.
Outcome run(const Setup& task);

struct StoredRun : Outcome {
  Path folder;
};

/// Trains as the next run of the shop's "project". `observer` may steer.
StoredRun run_in_project(const Workshop& shop, const Setup& task,
                         const std::function<void(const Snapshot&, Controls&)>& observer = {}, bool paused = false);
Outcome resume(const Path& run, const Settings& given = {});
Graph stored_weights(const Path& run);

ExportReport export_graph(const Task& task, const Graph& graph, const Path& output,
                          Precision precision = Precision::Same);
ExportReport convert(Settings settings, const Path& output, const std::string& precision = "");

/// Writes an .npz of these arrays, each with one row for each sample.
Path write_arrays(const Path& path, const std::map<std::string, std::vector<std::vector<float>>>& arrays);

/// Two dense layers on three classes of blobs.
Setup blob_task(const Workshop& shop, const Flags& flags = {}, uint64_t seed = 1);

/// Takes photos of 8x8 pixels from 0 to 1, and answers red, green or blue with these outputs.
void build_colour_classifier(Net& net, const std::vector<int>& channels);

}  // namespace hone::testing
