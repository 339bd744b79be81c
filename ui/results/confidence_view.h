#pragma once

#include <QWidget>

#include "ui/jobs/review.h"

class QLabel;
class QPushButton;
class QSlider;

namespace hone::ui {

class Chart;

/// What answering "unsure" below a confidence would gain, and how far that confidence can be trusted.
class ConfidenceView : public QWidget {
  Q_OBJECT

 public:
  ConfidenceView();

  /// False if that output is no classifier's. A temperature is fitted to `own`, the run's result on its own data.
  bool show_result(const std::shared_ptr<const RunResult>& result, const std::shared_ptr<const RunResult>& own,
                   size_t output);

 Q_SIGNALS:
  void temperature_wanted();

 protected:
  void showEvent(QShowEvent*) override;

 private:
  void show_unsure();

  QSlider* unsure_;
  QLabel* answered_;
  Chart* coverage_;
  QLabel* gap_;
  QPushButton* export_;
  Chart* reliability_;
  std::shared_ptr<const std::vector<SampleResult>> samples_;
  std::shared_ptr<const std::vector<SampleResult>> own_;
  double folded_ = 1;  ///< The temperature that the answers have already.
  size_t classes_ = 0;
};

}  // namespace hone::ui
