#pragma once

#include <QImage>
#include <QWidget>

#include "engine/model/box.h"

namespace hone::ui {

/// A photo with its boxes. Dragging draws a box, or moves the selected one or, from its edges, resizes it. A click
/// selects the smallest box under it.
class BoxCanvas : public QWidget {
  Q_OBJECT

 public:
  BoxCanvas();

  void show_photo(QImage photo, std::vector<Box> boxes);
  const std::vector<Box>& boxes() const { return boxes_; }
  /// Null if none is selected.
  const Box* selected() const { return selected_ < 0 ? nullptr : &boxes_[selected_]; }
  QRectF picture() const;

  /// For the selected box, and for those that are drawn from now on.
  void set_label(int label, QStringList names);
  void remove_selected();
  void remove_all() { show_photo(photo_, {}); }

 Q_SIGNALS:
  void selection_changed();

 protected:
  void paintEvent(QPaintEvent*) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  /// Those of the selected box that a drag from there would move: all four from inside it, and none from outside.
  Qt::Edges edges_at(QPointF point) const;
  void select(int index);
  void move_edges(Qt::Edges edges, QPointF distance);

  QImage photo_;
  std::vector<Box> boxes_;
  QStringList names_;
  int label_ = 0;
  int selected_ = -1;

  QPointF pressed_at_;
  Box pressed_box_;  ///< The selected box as the drag found it.
  Qt::Edges held_;
  bool dragging_ = false;
};

}  // namespace hone::ui
