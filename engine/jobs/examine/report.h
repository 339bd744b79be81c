#pragma once

#include "engine/model/progress.h"
#include "engine/runs/project.h"

namespace hone {

struct Setup;

/// Writes one HTML file about a run, which needs no other file, no script and no network. `lender` may spare
/// reading the data.
void write_report(const Run& run, const Path& output, const Progress& progress = {}, const Setup* lender = nullptr);

}  // namespace hone
