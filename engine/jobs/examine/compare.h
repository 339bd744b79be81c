// Two model files side by side.
#pragma once

#include <cmath>
#include "engine/model/progress.h"
#include "engine/runs/project.h"

namespace hone {

struct Setup;

/// An operator that both have. Each distance is the norm of the difference over that of the first file's values,
/// and not a number where it was not measured.
struct LayerChange {
  int first = 0;  ///< Its index in each.
  int second = 0;
  std::string type;
  double weights = NAN;
  double outputs = NAN;
};

struct Comparison {
  std::vector<std::string> differences;  ///< See list_differences().
  std::vector<LayerChange> layers;
  size_t samples = 0;      ///< That the outputs are from.
  double agreement = NAN;  ///< The share of them for which both favour the same output.
};

/// The first file is the settings' model. With data among them, both run on some of its samples, as the first takes
/// those.
Comparison compare_models(const Settings& settings, const Path& second, const Progress& progress = {});

/// The same for the files that two runs would write, on the second one's data. Without a first, that is the model
/// which the second began with. `lender` may spare reading the data.
Comparison compare_runs(const std::optional<Run>& first, const Run& second, const Progress& progress = {},
                        const Setup* lender = nullptr);

}  // namespace hone
