#pragma once

#include <QWidget>

#include "engine/problems/confidence.h"
#include "ui/jobs/review.h"

class QComboBox;
class QLabel;
class QSlider;

namespace hone::ui {

class Chart;

/// One class's precision-recall and ROC curves, with a threshold to drag and the counts that follow.
class ThresholdView : public QWidget {
  Q_OBJECT

 public:
  ThresholdView();

  /// False if that output has no such curves.
  bool show_result(const RunResult& result, size_t output);

 private:
  const ClassCurve& curve() const;
  void set_threshold(float threshold);
  /// Moves the threshold to where this measure is nearest to a percentage.
  void drag_to(double percentage, double (*measure)(const AtThreshold&));

  QComboBox* class_;
  QSlider* slider_;
  QLabel* facts_;
  Chart* precision_;
  Chart* roc_;
  std::vector<ClassCurve> curves_;
};

}  // namespace hone::ui
