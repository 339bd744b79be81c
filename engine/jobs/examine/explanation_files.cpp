#include <algorithm>

#include "engine/data/csv_writer.h"
#include "engine/data/readers/arrays/npy.h"
#include "engine/jobs/examine/explain.h"
#include "engine/jobs/pictures.h"
#include "engine/model/error.h"

namespace hone {
namespace {

std::string nearest_names(const Features& features, const Examples& examples, int sample) {
  std::vector<std::string> names;
  for (const int other : nearest_samples(features, examples, features.of(sample), sample, 3))
    names.push_back(examples.dataset->name(other));
  return fmt::format("{}", fmt::join(names, "; "));
}

}  // namespace

Setup write_explanations(const Settings& settings, const Path& folder, const Progress& progress) {
  constexpr size_t kMostSamples = 2000;
  std::error_code error;
  require(!exists(folder, error) || (is_directory(folder, error) && is_empty(folder, error)),
          "{} is there already. Choose a new or empty folder", folder.string());
  Setup setup = set_up_scoring(settings, TargetUse::Ignored, progress);
  const Examples examples = setup.train.by_window();
  const Dataset& dataset = *examples.dataset;
  require(examples.size() <= kMostSamples, "the data has {} samples, past the limit of {} to explain at once",
          examples.size(), kMostSamples);
  Explainer explainer(setup, setup.model.graph(), examples);
  const Features features = measure_features(setup.model.graph(), examples, setup.machine, progress);
  create_directories(folder, error);
  std::string table;
  std::vector<float> maps;
  Explanation found;
  for (size_t row = 0; row < examples.size(); ++row) {
    if (progress) progress("Explaining", row, examples.size());
    const int sample = examples.indices[row];
    found = explainer.explain(sample);
    table += fmt::format("{},{},{}", csv_cell(dataset.name(sample)), csv_cell(setup.classes().at(found.answer)),
                         csv_cell(nearest_names(features, examples, sample)));
    if (found.height == 0) {
      table += fmt::format(",{:.4f}\n", fmt::join(found.weights, ","));
      continue;
    }
    // A sample's name may lead anywhere, so only its last part names the file.
    const std::string name = fmt::format("{:04}-{:.100}.png", row + 1, Path(dataset.name(sample)).stem().string());
    const auto peak = std::ranges::max_element(found.weights) - found.weights.begin();
    table += fmt::format(",{},{},{}\n", csv_cell(name), peak % found.width, peak / found.width);
    write_file(folder / name, encode_picture(heat_picture(examples, sample, found), "PNG"));
    maps.insert(maps.end(), found.weights.begin(), found.weights.end());
  }
  std::string header =
      found.height > 0 ? "sample,predicted,nearest,picture,peak_x,peak_y" : "sample,predicted,nearest";
  for (size_t column = 0; found.height == 0 && column < found.weights.size(); ++column)
    header +=
        "," + csv_cell(dataset.feature_names.size() == found.weights.size() ? dataset.feature_names[column]
                                                                            : fmt::format("value_{}", column));
  if (found.height > 0)
    write_file(folder / "heat_maps.npy",
               encode_npy({static_cast<int>(examples.size()), found.height, found.width}, maps));
  write_file(folder / "explanations.csv", to_bytes(header + "\n" + table));
  return setup;
}

}  // namespace hone
