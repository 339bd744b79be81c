#include "engine/data/labels.h"

#include <QRegularExpression>
#include <algorithm>

#include "engine/format/metadata.h"
#include "engine/project/fitting.h"
#include "engine/project/focus.h"
#include "engine/project/name_files.h"

namespace hone {

bool focuses_on_first_output(const Task& task) {
  const std::vector<int> ports = choose_graph(task.file, task.settings).graph().outputs;
  return !ports.empty() &&
         std::find(ports.begin() + 1, ports.end(), task.original.graph().outputs[0]) == ports.end();
}

std::vector<std::string> known_labels(const Task& task) {
  if (task.settings.has("labels")) return read_labels(task.settings.text("labels"));
  std::vector<std::string> labels =
      parse_labels(focuses_on_first_output(task) ? read_description(task.original).labels : Bytes());
  const Path beside = labels_beside(task.settings.model);
  if (labels.empty() && is_regular_file(beside)) labels = read_labels(beside);
  const Shape output = data_shapes(task.original, task.settings).output;
  return !output.empty() && std::ssize(labels) == std::max(2, output.back()) ? labels : std::vector<std::string>();
}

int find_label(const std::vector<std::string>& labels, const std::string& name) {
  const auto plain = [](const std::string& text) {
    static const QRegularExpression gaps("[\\s_-]+");
    return QString::fromStdString(text)
        .normalized(QString::NormalizationForm_C)
        .toCaseFolded()
        .replace(gaps, " ")
        .trimmed();
  };
  auto found = std::ranges::find(labels, name);
  if (found == labels.end()) found = std::ranges::find(labels, plain(name), plain);
  return found == labels.end() ? kNone : static_cast<int>(found - labels.begin());
}

std::vector<int> stored_classes(const Dataset& dataset) {
  if (!dataset.targets || elements(dataset.targets->shape()) != 1) return {};
  std::vector<int> classes;
  for (size_t index = 0; index < dataset.size(); ++index) {
    float value = 0;
    dataset.targets->read(index, {&value, 1});
    if (!(std::abs(value) < 1e9F) || value != std::floor(value)) return {};
    classes.push_back(static_cast<int>(value));
  }
  return classes;
}

}  // namespace hone
