#pragma once

#include <QStackedWidget>
#include <array>

#include "ui/results/confusion_model.h"

class QComboBox;
class QLabel;
class QPushButton;
class QTableView;

namespace hone::ui {

class Chart;
class Figure;
class Notice;
class SampleView;

/// How good the current run is, and on which samples it fails.
class ResultsPage : public QStackedWidget {
  Q_OBJECT

 public:
  explicit ResultsPage(Review& review);

  /// Shows what the current run makes of a photo.
  void try_file(const Path& file);

 private:
  void refresh();
  void show_figures(const RunResult& result);
  void show_scatter(const RunResult& result);
  void list_samples();

  Review& review_;
  QLabel* hint_;
  QLabel* title_;
  std::array<Figure*, 4> figures_;
  QPushButton* try_;
  Notice* answer_;
  Notice* warning_;
  ConfusionModel confusion_;
  QTableView* matrix_;
  QWidget* matrix_part_;
  Chart* scatter_;
  QComboBox* filter_;
  QLabel* count_;
  SampleView* samples_;
  Worker worker_;
};

}  // namespace hone::ui
