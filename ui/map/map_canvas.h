#pragma once

#include <QWidget>
#include <functional>

namespace hone::ui {

struct Dot {
  QPointF place;  ///< In the unit square.
  int mark = 0;
  bool faint = false;
};

/// Dots that can be hovered, and caught with a lasso.
class MapCanvas : public QWidget {
  Q_OBJECT

 public:
  /// A picture and a caption for the dot under the pointer.
  using Describe = std::function<std::pair<QImage, QString>(size_t dot)>;
  explicit MapCanvas(Describe describe);

  /// `legend` names the marks from 0 on, and `message` stands in for an empty map.
  void show_dots(std::vector<Dot> dots, const QStringList& legend, const QString& message);
  const std::vector<Dot>& dots() const { return dots_; }
  QPointF to_screen(QPointF place) const;
  /// In the dots' square. Empty while nothing is caught.
  const QPolygonF& lasso() const { return lasso_; }
  void drop_lasso();

 Q_SIGNALS:
  void lasso_changed();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  QTransform screen_transform() const;
  /// Makes the lasso a small square.
  void catch_around(QPointF place);
  void paint_hovered(QPainter& painter, size_t dot) const;

  Describe describe_;
  std::vector<Dot> dots_;
  QStringList legend_;
  QString message_;
  QPolygonF lasso_;
  std::optional<size_t> hovered_;
};

}  // namespace hone::ui
