#pragma once

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QSpinBox;
class QStackedWidget;

namespace hone::ui {

class Chart;
class Notice;
class ParallelAxes;
class TrialTable;
struct Session;

/// Starts, stops and resumes a search, and shows its trials as they come.
class SearchPage : public QWidget {
  Q_OBJECT

 public:
  explicit SearchPage(Session& session);

 private:
  void start(bool resume);
  void adopt();
  void refresh();
  void show_selection();
  void show_curves();
  void show_sizes();

  Session& session_;
  QSpinBox* budget_;
  QComboBox* unit_;
  QSpinBox* most_kilobytes_;
  QLineEdit* bounds_;
  QPushButton* start_;
  QPushButton* stop_;
  QPushButton* resume_;
  QPushButton* adopt_;
  Notice* problem_;
  QLabel* hint_;
  QLabel* verdict_;
  TrialTable* table_;
  QComboBox* view_;
  QStackedWidget* views_;
  ParallelAxes* axes_;
  Chart* curves_;
  Chart* sizes_;
  QWidget* content_;
};

}  // namespace hone::ui
