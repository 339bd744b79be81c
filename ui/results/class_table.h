#pragma once

#include "ui/jobs/review.h"

class QTableWidget;

namespace hone::ui {

/// Lists each class or label that occurs at one output, with its precision, its recall, and `measure` before and
/// after training. `titles` head the first two columns and that of the measure. Returns the class of each row.
std::vector<int> list_classes(QTableWidget* table, const RunResult& result, size_t output,
                              const QStringList& titles, double (ClassResult::*measure)() const);

}  // namespace hone::ui
