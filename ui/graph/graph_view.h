#pragma once

#include <QPixmap>
#include <QVariantAnimation>
#include <QWidget>
#include <memory>

#include "ui/graph/paint.h"

namespace hone::ui {

/// A diagram that can be zoomed, panned, walked and clicked.
class GraphView : public QWidget {
  Q_OBJECT

 public:
  GraphView();

  /// With `keep_place`, the operator that was looked at stays where it was on the screen.
  void show_diagram(std::shared_ptr<const Diagram> diagram, bool keep_place);
  /// In place of a diagram.
  void show_message(const QString& message);
  const std::shared_ptr<const Diagram>& diagram() const { return diagram_; }

  const Highlights& highlights() const { return highlights_; }
  void set_overlay(std::optional<Overlay> overlay, std::map<int, QString> flags);
  /// Selects one operator, and brings it into view.
  void select(int operation);

  /// Marks an edge or a port instead.
  void select_tensor(int tensor);
  void show_selected();

  double fitting_zoom() const;
  void fit();
  void zoom_by(double factor);
  bool gliding() const { return glide_.state() == QVariantAnimation::Running; }
  QPointF to_screen(QPointF point) const { return (point - centre_) * zoom_ + QRectF(rect()).center(); }

 Q_SIGNALS:
  void operator_chosen(int operation);
  void tensor_chosen(int tensor);
  void freeze_toggled(const std::set<int>& operators);
  void unfold_requested();

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  enum class Drag { None, Click, Pan, Minimap, Band };

  QPointF to_diagram(QPointF point) const { return (point - QRectF(rect()).center()) / zoom_ + centre_; }
  QRectF visible() const { return {to_diagram({0, 0}), to_diagram(QPointF(width(), height()))}; }
  const Node* node_at(QPointF point) const;
  /// Of the port or the edge there, or kNone.
  int tensor_at(QPointF point) const;
  void look_at(QPointF centre, double zoom);
  void glide_to(QPointF centre, double zoom);
  void zoom_around(QPointF point, double factor);
  void click(const QMouseEvent& event);
  void choose(int operation);
  void walk(int along, int across);
  void paint_legend(QPainter& painter);
  QRectF minimap() const;
  void paint_minimap(QPainter& painter);

  std::shared_ptr<const Diagram> diagram_;
  QString message_;
  Highlights highlights_;
  int current_ = kNone;
  QPointF centre_;
  double zoom_ = 1;
  QVariantAnimation glide_;
  QPixmap minimap_;
  Drag drag_ = Drag::None;
  QPointF pressed_;
  QPointF pointer_;
};

}  // namespace hone::ui
