#pragma once

#include <QDialog>
#include <array>

#include "ui/jobs/review.h"

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QProgressBar;

namespace hone {
struct ExportReport;
}

namespace hone::ui {

class Figure;
class Notice;

/// Writes the current run's model, and scores the written file beside the original and the tuned weights.
class ExportDialog : public QDialog {
  Q_OBJECT

 public:
  /// With `temperature`, it starts out set to fit one.
  ExportDialog(Review& review, QWidget* parent, bool temperature = false);

 private:
  void show_run();
  void write();
  void show_report(const ExportReport& report);

  Review& review_;
  QFormLayout* form_;
  QLabel* title_;
  QLineEdit* path_;
  QComboBox* format_;
  QComboBox* precision_;
  QComboBox* ports_;
  QLineEdit* float_layers_;
  QComboBox* runtime_;
  QComboBox* temperature_;
  std::array<Figure*, 3> figures_;
  QLabel* report_;
  Notice* problem_;
  QProgressBar* bar_;
  QPushButton* write_;
  Path confirmed_;  ///< A file that the user has agreed to replace.
  Worker worker_;
};

/// Where a tuned copy of the model is proposed.
Path suggested_output(const Path& model);

}  // namespace hone::ui
