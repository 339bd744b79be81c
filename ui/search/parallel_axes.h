#pragma once

#include <QWidget>

#include "engine/search/search_state.h"

namespace hone::ui {

/// Parallel coordinates: an axis for each setting and one for the score, and a line across them for each trial.
class ParallelAxes : public QWidget {
  Q_OBJECT

 public:
  ParallelAxes();

  void show_search(const SearchState& search);
  void mark(int trial);
  /// Where the trial's line meets each axis that it has a value on.
  QPolygonF line_of(int trial) const;

 Q_SIGNALS:
  void picked(int trial);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  struct Axis {
    QString title;
    std::map<double, QString> labels;  ///< By height, from 0 to 1.
    std::vector<double> heights;       ///< By trial.
  };

  static Axis numeric_axis(const QString& title, const std::vector<double>& values, bool logarithmic);
  static Axis axis_of(const SearchState& search, const Dimension& dimension);
  QPointF place(size_t axis, double height) const;

  std::vector<Axis> axes_;
  std::vector<bool> finished_;
  int marked_ = kNone;
};

}  // namespace hone::ui
