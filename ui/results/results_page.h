#pragma once

#include <QStackedWidget>
#include <array>

#include "ui/jobs/review.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace hone::ui {

class Figure;
class LiveButton;
class Notice;
class Overview;
class SampleView;

/// How good the current run is, and on which samples it fails.
class ResultsPage : public QStackedWidget {
  Q_OBJECT
 public:
  explicit ResultsPage(Review& review);

  /// Shows what the current run makes of a photo or a clip.
  void try_file(const Path& file);

 private:
  void refresh();
  void show_output();
  void show_figures(const RunResult& result);
  void list_samples();
  void explain();

  Review& review_;
  QLabel* hint_;
  QLabel* title_;
  std::array<Figure*, 4> figures_;
  QComboBox* output_;  ///< Shown for a model with several.
  QPushButton* try_;
  LiveButton* live_;
  QPushButton* kept_;  ///< Shown for a run that keeps the model's classes.
  Notice* answer_;
  Notice* warning_;
  std::vector<Overview*> overviews_;
  Overview* overview_ = nullptr;  ///< The one that is shown.
  QComboBox* filter_;
  QLabel* count_;
  SampleView* samples_;
  QPushButton* why_;
  Worker worker_;
};

}  // namespace hone::ui
