#pragma once

#include <QDialog>

#include "engine/model/path.h"
#include "engine/plan/plan.h"

namespace hone::ui {

/// A constant's real values as the file has them, with a column for each index of its last axis.
class NumbersDialog : public QDialog {
  Q_OBJECT

 public:
  NumbersDialog(const std::shared_ptr<const Plan>& plan, int tensor, const Path& model, QWidget* parent);
};

}  // namespace hone::ui
