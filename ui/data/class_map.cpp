#include "ui/data/class_map.h"

#include <fmt/core.h>

#include "engine/data/labels.h"

namespace hone::ui {

std::map<std::string, int> class_outputs(const Task& task) {
  const Annotation* annotation = task.train.dataset->annotation(task.spec.outputs.front().index);
  if (!annotation || annotation->class_names.empty()) return {};
  std::map<std::string, int> outputs;
  std::map<int, std::vector<std::string>> spellings;
  for (const auto& [name, output] : task.spec.outputs.front().class_outputs) {
    // Validation data may spell a class otherwise, and a map names each class once.
    if (find_label(spellings[output], name) == kNone) outputs[name] = output;
    spellings[output].push_back(name);
  }
  return outputs;
}

std::string with_outputs_swapped(const std::map<std::string, int>& outputs, int one, int other) {
  std::string text;
  for (const auto& [name, output] : outputs) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", name,
                        output == one     ? other
                        : output == other ? one
                                          : output);
  }
  return text;
}

}  // namespace hone::ui
