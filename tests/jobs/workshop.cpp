#include "tests/jobs/workshop.h"

#include <QImage>

#include "engine/data/readers/arrays/npy.h"
#include "engine/format/model_file.h"
#include "engine/format/zip.h"
#include "engine/jobs/convert.h"

namespace hone::testing {

Settings Workshop::settings(const Path& model, const Path& data, const Flags& flags) const {
  Settings result = settings_of(flags);
  result.model = model;
  result.set(keys::data, data.string());

  return result;
}

Setup Workshop::task(Net& net, const Path& data, const Flags& flags) const {
  return prepare(settings(net.save(*this / "model.tflite"), data, flags));
}

Model Workshop::tune(const Setup& task) const {
  export_graph(task, run(task).graph, *this / "tuned.tflite");
  return read_model(*this / "tuned.tflite");
}

Path Workshop::photos(const std::vector<std::string>& names) const {
  Random random(4);
  remove_all(*this / "photos");
  for (const std::string& name : names) {
    create_directories(*this / "photos" / name);
    for (int index = 0; index < 14; ++index) {
      const auto level = [&](char letter) {
        return random.integer(0, 50) + (std::tolower(name[0]) == letter ? 200 : 0);
      };
      QImage image(8, 8, QImage::Format_RGB32);
      image.fill(qRgb(level('r'), level('g'), level('b')));
      image.save(QString::fromStdString((*this / "photos" / name / (std::to_string(index) + ".png")).string()));
    }
  }
  return *this / "photos";
}

Outcome run(const Setup& task) {
  Controls controls;
  return fine_tune({.settings = task.settings, .ready = std::make_shared<Setup>(task)}, controls).outcome;
}

StoredRun run_in_project(const Workshop& shop, const Setup& task,
                         const std::function<void(const Snapshot&, Controls&)>& observer, bool paused) {
  save_project(shop / "project", task.settings);
  Controls controls;
  if (paused) controls.pause();
  controls.watch(0, 0);
  Path folder;
  const FineTuneEvents events{.started = [&](const Path& run) { folder = run; },
                              .observer =
                                  [&](const Snapshot& snapshot) {
                                    if (observer) observer(snapshot, controls);
                                  }};
  const Outcome outcome =
      fine_tune({.settings = task.settings, .project = shop / "project", .ready = std::make_shared<Setup>(task)},
                controls, events)
          .outcome;
  return {outcome, folder};
}

Outcome resume(const Path& run, const Settings& given) {
  Controls controls;
  return fine_tune({.settings = given, .resumed = run}, controls).outcome;
}

Graph stored_weights(const Path& run) { return best_weights(open_run(read_run(run, 0))); }

ExportReport export_graph(const Task& task, const Graph& graph, const Path& output, Precision precision) {
  Calibration calibration;
  return export_trained(task, graph, output, precision, calibration);
}

ExportReport convert(Settings settings, const Path& output, const std::string& precision) {
  settings.set(keys::precision, precision);
  return convert_model(settings, output);
}

Path write_arrays(const Path& path, const std::map<std::string, std::vector<std::vector<float>>>& arrays) {
  std::vector<NamedBytes> files;
  for (const auto& [name, rows] : arrays) {
    std::vector<float> values;
    for (const std::vector<float>& row : rows) values.insert(values.end(), row.begin(), row.end());
    files.push_back(
        {name + ".npy", encode_npy({static_cast<int>(rows.size()), static_cast<int>(rows[0].size())}, values)});
  }
  write_file(path, write_zip(files));
  return path;
}

Setup blob_task(const Workshop& shop, const Flags& flags, uint64_t seed) {
  Net net({1, 4}, seed);
  return shop.task(net.dense(16, "RELU").dense(3).softmax(), shop.blobs(), flags);
}

void build_colour_classifier(Net& net, const std::vector<int>& channels) {
  std::vector<float> weights;
  for (const int channel : channels)
    weights.insert(weights.end(), {channel == 0 ? 5.0F : 0, channel == 1 ? 5.0F : 0, channel == 2 ? 5.0F : 0});
  const auto count = static_cast<int>(channels.size());
  net.mean()
      .then("FULLY_CONNECTED",
            {net.constant({count, 3}, weights), net.constant({count}, std::vector<float>(count))})
      .softmax();
}

}  // namespace hone::testing
