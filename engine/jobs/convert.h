// The jobs that write a model without training it.
#pragma once

#include "engine/export/export.h"
#include "engine/runs/best_run.h"
#include "engine/runs/open_run.h"

namespace hone {

/// Writes a model in another format or precision. Data, if the settings have any, serves to calibrate and to score.
ExportReport convert_model(const Settings& settings, const Path& output, const Progress& progress = {});

/// find_best_run(), after giving each run that has only the score from training that of its file.
BestRun choose_best_run(Project project, const Progress& progress = {});

/// Writes a run's best weights. `given` may have any of kWritingSettings, and name the classes anew. Its other
/// settings are as open_run() takes them.
ExportReport export_run(const Run& run, const Settings& given, const Path& output, const Progress& progress = {},
                        const Setup* lender = nullptr);

/// A sentence for the user if the run's data is not as it was, and otherwise nothing.
std::string describe_found_data(const OpenedRun& run);

}  // namespace hone
