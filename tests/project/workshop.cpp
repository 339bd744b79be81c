#include "tests/project/workshop.h"

#include <QImage>

#include "engine/format/model_file.h"
#include "engine/project/project.h"

namespace hone::testing {

Settings Workshop::settings(const Path& model, const Path& data, const Flags& flags) const {
  Settings result;
  result.model = model;
  result.set("data", data.string());
  for (const auto& [name, value] : flags) result.set(name, value);
  return result;
}

Task Workshop::task(Net& net, const Path& data, const Flags& flags) const {
  return prepare_task(settings(net.save(*this / "model.tflite"), data, flags));
}

Model Workshop::tune(const Task& task) const {
  export_trained(task, run(task).graph, *this / "tuned.tflite");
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

Outcome run(const Task& task, const Path& folder, bool resume) {
  Controls controls;
  return train(task, controls, {}, folder, resume);
}

Task blob_task(const Workshop& shop, const Flags& flags, uint64_t seed) {
  Net net({1, 4}, seed);
  return shop.task(net.dense(16, "RELU").dense(3).softmax(), shop.blobs(), flags);
}

Path new_run(const Workshop& shop, const Task& task) {
  save_project(shop / "project", task.settings);
  return add_run(shop / "project");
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

std::string joined(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

}  // namespace hone::testing
