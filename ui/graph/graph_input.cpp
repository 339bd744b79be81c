// GraphView's mouse and keys.
#include <QMouseEvent>
#include <QToolTip>
#include <cmath>

#include "ui/graph/graph_view.h"
#include "ui/style/text.h"

namespace hone::ui {

const Node* GraphView::node_at(QPointF point) const {
  if (!diagram_ || minimap().contains(point)) return nullptr;
  for (const Node& node : diagram_->nodes) {
    if (node.card.contains(to_diagram(point))) return &node;
  }
  return nullptr;
}

int GraphView::tensor_at(QPointF point) const {
  if (const Node* node = node_at(point); node || !diagram_) return node ? node->tensor : kNone;
  const QPointF reach = QPointF(5, 5) / zoom_;
  const QRectF near(to_diagram(point) - reach, to_diagram(point) + reach);
  for (const Edge& edge : diagram_->edges) {
    const QPainterPath route = route_of(*diagram_, edge);
    if (route.controlPointRect().adjusted(-1, -1, 1, 1).intersects(near) &&
        QPainterPathStroker().createStroke(route).intersects(near))
      return edge.tensor;
  }
  return kNone;
}

bool GraphView::event(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) minimap_ = {};
  if (event->type() == QEvent::Resize) look_at(centre_, zoom_);
  if (event->type() == QEvent::NativeGesture) {
    const auto* gesture = static_cast<QNativeGestureEvent*>(event);
    if (gesture->gestureType() == Qt::ZoomNativeGesture) zoom_around(gesture->position(), 1 + gesture->value());
  }
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const Node* node = node_at(help->pos());
  QString tip;
  if (node && node->kind == Node::Kind::Frozen) tip = tr("Click to unfold");
  if (node && node->kind == Node::Kind::Block) tip = plain_tip(node->tip + tr("Click to unfold"));
  if (node && node->freezable) {
    tip = node->trainable ? tr("Training. Click the lock to freeze.") : tr("Frozen. Click the lock to train.");
  }
  QToolTip::showText(help->globalPos(), tip, this);
  return true;
}

void GraphView::wheelEvent(QWheelEvent* event) {
  if (!diagram_) return;
  if (event->modifiers() & Qt::ControlModifier) {
    return zoom_around(event->position(), std::pow(1.0015, event->angleDelta().y()));
  }
  QPointF move = event->pixelDelta().isNull() ? event->angleDelta() : event->pixelDelta();
  const bool sideways = diagram_->options.horizontal != event->modifiers().testFlag(Qt::ShiftModifier);
  if (sideways && move.x() == 0) move = move.transposed();
  glide_.stop();
  look_at(centre_ - move / zoom_, zoom_);
}

void GraphView::mousePressEvent(QMouseEvent* event) {
  pressed_ = pointer_ = event->position();
  if (!diagram_) return;
  if (event->button() == Qt::RightButton) {
    const Node* node = node_at(pointer_);
    if (node && !highlights_.selected.contains(node->operation)) choose(node->operation);
    return;
  }
  glide_.stop();
  drag_ = minimap().contains(pointer_) ? Drag::Minimap : Drag::Click;
  mouseMoveEvent(event);
}

void GraphView::mouseMoveEvent(QMouseEvent* event) {
  const QPointF point = event->position();
  if (!diagram_) return;
  if (drag_ == Drag::Click && (point - pressed_).manhattanLength() > 4) {
    drag_ = event->modifiers() & Qt::ShiftModifier ? Drag::Band : Drag::Pan;
  }
  if (drag_ == Drag::Pan) look_at(centre_ - (point - pointer_) / zoom_, zoom_);
  if (drag_ == Drag::Band) update();
  if (const QRectF map = minimap(); drag_ == Drag::Minimap && !map.isEmpty()) {
    const QRectF& bounds = diagram_->bounds;
    look_at({bounds.left() + (point.x() - map.left()) / map.width() * bounds.width(),
             bounds.top() + (point.y() - map.top()) / map.height() * bounds.height()},
            zoom_);
  }
  pointer_ = point;
  setCursor(drag_ == Drag::Pan ? Qt::ClosedHandCursor : node_at(point) ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void GraphView::mouseReleaseEvent(QMouseEvent* event) {
  const Drag drag = std::exchange(drag_, Drag::None);
  unsetCursor();
  if (drag == Drag::Click) click(*event);
  if (drag != Drag::Band || !diagram_) return;
  const QRectF band = QRectF(to_diagram(pressed_), to_diagram(pointer_)).normalized();
  for (const Node& node : diagram_->nodes) {
    if (node.operation != kNone && band.intersects(node.card)) highlights_.selected.insert(node.operation);
  }
  update();
}

void GraphView::click(const QMouseEvent& event) {
  const Node* node = node_at(event.position());
  const int operation = node ? node->entry() : kNone;
  const int tensor = tensor_at(event.position());
  if (node && node->kind == Node::Kind::Frozen) {
    Q_EMIT unfold_requested();
  } else if (tensor != kNone) {
    select_tensor(tensor);
    Q_EMIT tensor_chosen(tensor);
  } else if (operation != kNone && event.modifiers() & (Qt::ControlModifier | Qt::ShiftModifier)) {
    if (highlights_.selected.erase(operation) == 0) highlights_.selected.insert(operation);
    update();
  } else {
    const bool on_lock =
        node && node->freezable && zoom_ >= kDetailZoom && lock_of(*node).contains(to_diagram(event.position()));
    choose(operation);
    if (on_lock) Q_EMIT freeze_toggled({operation});
  }
}

void GraphView::choose(int operation) {
  current_ = operation;
  highlights_.tensor = kNone;
  highlights_.selected.clear();
  if (operation != kNone) highlights_.selected = {operation};
  update();
  Q_EMIT operator_chosen(operation);
}

void GraphView::keyPressEvent(QKeyEvent* event) {
  if (!diagram_) return QWidget::keyPressEvent(event);
  const auto go = [&](int x, int y) { diagram_->options.horizontal ? walk(x, y) : walk(y, x); };
  switch (event->key()) {
    case Qt::Key_Down: return go(0, 1);
    case Qt::Key_Up: return go(0, -1);
    case Qt::Key_Right: return go(1, 0);
    case Qt::Key_Left: return go(-1, 0);
    case Qt::Key_Escape: return choose(kNone);
    case Qt::Key_Space: return Q_EMIT freeze_toggled(highlights_.selected);
    default: return QWidget::keyPressEvent(event);
  }
}

/// Follows an edge, or steps sideways to the nearest operator on that side.
void GraphView::walk(int along, int across) {
  const std::vector<Node>& nodes = diagram_->nodes;
  const bool started = current_ != kNone && current_ < std::ssize(diagram_->node_of);
  const int here = started ? diagram_->node_of[current_] : kNone;
  const QPointF origin = started ? nodes[here].card.center() : centre_;
  const Node* best = nullptr;
  const auto distance = [&](const Node& node) {
    return (node.card.center() - origin).manhattanLength() + (node.kind == Node::Kind::Constant ? 1000 : 0);
  };
  const auto consider = [&](const Node& node) {
    if (node.entry() != kNone && (!best || distance(node) < distance(*best))) best = &node;
  };
  for (const Edge& edge : diagram_->edges) {
    if (along > 0 && edge.from == here) consider(nodes[edge.to]);
    if (along < 0 && edge.to == here) consider(nodes[edge.from]);
  }
  for (const Node& node : nodes) {
    const QPointF offset = node.card.center() - origin;
    if (!started || across * (diagram_->options.horizontal ? offset.y() : offset.x()) > 40) consider(node);
  }
  if (!best) return;
  select(best->entry());
  Q_EMIT operator_chosen(current_);
}

}  // namespace hone::ui
