// A run's curves as a chart's lines, or as a table.
#pragma once

#include <map>

#include "ui/charts/chart.h"

namespace hone::ui {

enum class Quantity { Loss, Accuracy, LearningRate };

struct CurveStyle {
  QString name;
  QColor colour;
  Quantity quantity = Quantity::Loss;
  Axis axis = Axis::Step;
  double smoothing = 0;
  std::string metric = "accuracy";  ///< What Quantity::Accuracy shows. Steps measure no other.
};

/// The steps, faint under their smoothed line, and the validation of each epoch.
std::vector<Line> curve_lines(const Curves& curves, const CurveStyle& style, Range range, int columns);

/// Every point of the runs, which go by number.
std::string curves_csv(const std::map<int, const Curves*>& runs);

}  // namespace hone::ui
