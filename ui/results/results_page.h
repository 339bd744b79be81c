#pragma once

#include <QStackedWidget>
#include <array>

#include "ui/jobs/review.h"

class QButtonGroup;
class QComboBox;
class QLabel;
class QPushButton;

namespace hone::ui {

class Figure;
class ConfidenceView;
class Notice;
class Overview;
class SampleView;
class ScoredChoice;
class ThresholdView;
class TryBar;

/// How good the current run is, and on which samples it fails.
class ResultsPage : public QStackedWidget {
  Q_OBJECT
 public:
  ResultsPage(Document& document, Review& review);

  /// Shows what the current run makes of a photo or a clip.
  void try_file(const Path& file);

 Q_SIGNALS:
  /// For an export with a fitted temperature.
  void temperature_wanted();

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
  ScoredChoice* scored_;
  TryBar* try_;
  QButtonGroup*
      views_;  ///< The buttons of the pages below them. Each shows only where its page has something to say.
  ThresholdView* thresholds_;
  ConfidenceView* confidence_;
  Notice* answer_;
  Notice* warning_;
  std::vector<Overview*> overviews_;
  Overview* overview_ = nullptr;  ///< The one that is shown.
  QComboBox* filter_;
  QLabel* count_;
  SampleView* samples_;
  QPushButton* why_;
};

}  // namespace hone::ui
