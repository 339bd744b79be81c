#pragma once

#include <QWidget>

#include "ui/jobs/review.h"

class QLabel;
class QTableWidget;

namespace hone::ui {

class Chart;

/// What the current run kept of the original, class by class, and what keeping it cost the compared runs.
class RetentionView : public QWidget {
  Q_OBJECT

 public:
  explicit RetentionView(const Review& review);

 private:
  void list_classes();
  void plot_trade_off();

  const Review& review_;
  QLabel* summary_;
  QTableWidget* classes_;
  Chart* trade_off_;
};

}  // namespace hone::ui
