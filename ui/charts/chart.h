#pragma once

#include <QGraphicsView>
#include <functional>
#include <optional>

#include "ui/charts/thinning.h"

class QChart;
class QValueAxis;
class QXYSeries;

namespace hone::ui {

struct Line {
  enum class Style { Faint, Solid, Dotted, Scatter };  ///< Dotted is a line with a dot on each point.
  QString name;                                        ///< Without one, its values are not shown on hover.
  QColor colour;
  Style style = Style::Solid;
  QList<QPointF> points;
};

struct ChartMark {
  double x = 0;
  QString text;
};

/// Lines with zoom and hover values. It asks for its points again at each zoom, so it never holds many.
class Chart : public QGraphicsView {
  Q_OBJECT

 public:
  struct Scales {
    bool log_x = false;
    bool log_y = false;
    bool percent = false;
  };
  using Source = std::function<std::vector<Line>(Range visible, int columns)>;

  explicit Chart(const QString& title);
  void set_title(const QString& title) { setAccessibleName(title_ = title); }
  void set_scales(Scales scales) { scales_ = scales; }
  /// `whole` is the extent of the data along x.
  void show_lines(Range whole, Source source, std::vector<ChartMark> marks = {});
  /// None shows the whole.
  void zoom_to(std::optional<Range> range);

  Range visible() const { return zoom_.value_or(whole_); }
  const std::vector<Line>& lines() const { return lines_; }
  const std::vector<ChartMark>& marks() const { return marks_; }
  /// What hovering at `x` shows: the nearest point of each named line, and any mark close by.
  QList<std::pair<QColor, QString>> values_at(double x) const;

 Q_SIGNALS:
  /// The pointer is down at `x`, while the whole is shown.
  void dragged_to(double x);
  void zoomed(std::optional<hone::ui::Range> range);

 protected:
  void drawBackground(QPainter* painter, const QRectF& area) override;
  void drawForeground(QPainter* painter, const QRectF& area) override;
  bool viewportEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void showEvent(QShowEvent*) override { refresh(); }

 private:
  void refresh();
  void fit_values();
  QXYSeries* series_for(size_t index, const Line& line);
  QRectF plot() const;
  QPointF scaled(QPointF point) const;
  QPointF to_screen(QPointF point) const;
  double x_at(double pixel) const;
  QString value_text(double value) const;
  void move_view(double anchor, double factor, double shift);
  void paint_hover(QPainter& painter) const;

  QString title_;
  QChart* chart_;
  QValueAxis* x_axis_;
  QValueAxis* y_axis_;
  std::vector<QXYSeries*> series_;
  Scales scales_;
  Source source_;
  Range whole_;
  Range values_;
  std::optional<Range> zoom_;
  std::vector<Line> lines_;
  std::vector<ChartMark> marks_;
  std::optional<QPointF> pointer_;
};

}  // namespace hone::ui
