#pragma once

#include "engine/project/export.h"

namespace hone {

/// Fills in the report's scores, layer errors and notes on them. `written` is the graph as read back from the file.
void score_export(const Task& task, const Graph& trained, Graph written, const Outcome* outcome,
                  const Progress& progress, ExportReport& report);

}  // namespace hone
