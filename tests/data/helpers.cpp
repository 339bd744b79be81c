#include "tests/data/helpers.h"

#include <fstream>

#include "engine/model/error.h"
#include "engine/model/random.h"

namespace hone::testing {

Dataset open_data(const Source& source, const Ports& ports, const Progress& progress) {
  return open_dataset({.path = source.path,
                       .targets = source.targets,
                       .inputs = {{ports.input, ports.input_type}},
                       .outputs = {{ports.output, ports.output_type}},
                       .settings = settings_of(source.flags),
                       .cache_bytes = source.cache_bytes},
                      progress);
}

std::shared_ptr<const Samples> targets_of(const Dataset& dataset) {
  return dataset.annotation(0) ? dataset.annotation(0)->values : nullptr;
}

Floats all_values(const std::shared_ptr<const Samples>& samples) {
  if (!samples) return {};
  const size_t width = elements(samples->shape());
  Floats values(samples->size() * width);
  for (size_t index = 0; index < samples->size(); ++index) samples->read(index, {&values[index * width], width});
  return values;
}

Names classes_of(const Dataset& dataset) {
  Names names;
  for (const float index : all_values(targets_of(dataset)))
    names.push_back(dataset.annotations.at(0).class_names.at(static_cast<size_t>(index)));
  return names;
}

std::string skipped_of(const Dataset& dataset) {
  std::string text;
  for (const Skipped& skipped : dataset.skipped) text += skipped.name + ": " + skipped.reason + "\n";
  return text;
}

int count_refused_mutants(const Source& source, const Ports& ports) {
  const Scratch scratch;
  const Bytes original = read_file(source.path);
  Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string content(original.text());
    for (int edits = random.integer(1, 4); edits > 0 && !content.empty(); --edits) {
      const auto anywhere = [&] { return random.next() % content.size(); };
      const char byte = random.integer(0, 1) ? content[anywhere()] : static_cast<char>(random.next());
      const int edit = random.integer(0, 7);
      if (edit < 5) content[anywhere()] = byte;
      if (edit == 5) content.insert(anywhere(), 1, byte);
      if (edit == 6) content.erase(anywhere(), 1);
      if (edit == 7) content.resize(anywhere());
    }
    Source mutant = source;
    // A new file each time, since replacing one waits for the disk.
    mutant.path = scratch / (std::to_string(trial) + source.path.filename().string());
    std::ofstream(mutant.path) << content;
    try {
      const Dataset dataset = open_data(mutant, ports);
      all_values(dataset.inputs);
      all_values(targets_of(dataset));
    } catch (const Error&) {
      ++refused;
    }
  }
  return refused;
}

}  // namespace hone::testing
