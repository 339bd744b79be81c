#pragma once

#include <QAbstractTableModel>

#include "ui/jobs/review.h"

namespace hone::ui {

/// True classes down, predicted ones across, with recall in the last column and precision in the last row. Classes
/// that neither occur nor are predicted are left out.
class ConfusionModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  /// Shows one output of the model, or nothing for null.
  void show_result(const std::shared_ptr<const RunResult>& result, size_t output);
  /// The output of a row or column, or kNone for the last.
  int output(int section) const { return section < std::ssize(outputs_) ? outputs_[section] : kNone; }

  int rowCount(const QModelIndex& = {}) const override {
    return result_ ? static_cast<int>(outputs_.size()) + 1 : 0;
  }
  int columnCount(const QModelIndex& = {}) const override { return rowCount(); }
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  QVariant data(const QModelIndex& at, int role) const override;

 private:
  std::shared_ptr<const OutputResult> result_;
  std::vector<std::string> names_;
  std::vector<int> outputs_;
};

}  // namespace hone::ui
