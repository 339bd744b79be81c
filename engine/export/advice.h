#pragma once

#include "engine/export/export.h"

namespace hone {

/// Warns if the scored report shows the file far below the tuned model. It advises only what has not been tried,
/// would be accepted, and runs where the file is going.
void warn_of_loss_in_export(const Task& task, const Model& written, Precision precision, ExportReport& report);

}  // namespace hone
