#include "ui/data/class_map.h"

#include <fmt/core.h>

#include "engine/project/fitting.h"

namespace hone::ui {

std::map<std::string, int> class_outputs(const Task& task) {
  std::map<std::string, int> outputs;
  for (const Examples* examples : {&task.train, &task.validation}) {
    if (examples->classes.empty() || examples->dataset->class_names.empty()) continue;
    const Dataset& dataset = *examples->dataset;
    const std::vector<int> stored = stored_classes(dataset);
    const auto& edits = task.settings.edits;
    for (size_t sample = 0; sample < stored.size(); ++sample) {
      const auto edit = examples->dataset == task.train.dataset ? edits.find(dataset.name(sample)) : edits.end();
      const bool relabelled = edit != edits.end() && !edit->second.empty();
      outputs.try_emplace(relabelled ? edit->second : dataset.class_names[stored[sample]],
                          examples->classes[sample]);
    }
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
