#include "ui/data/box_canvas.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>

#include "engine/data/boxes.h"
#include "ui/data/box_painter.h"
#include "ui/style/theme.h"

namespace hone::ui {
namespace {

constexpr Qt::Edges kAllEdges = Qt::LeftEdge | Qt::TopEdge | Qt::RightEdge | Qt::BottomEdge;
constexpr double kGrip = 5;

}  // namespace

BoxCanvas::BoxCanvas() {
  setAccessibleName(tr("Photo with boxes"));
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setMinimumSize(80 * kGrid, 60 * kGrid);
}

void BoxCanvas::show_photo(QImage photo, std::vector<Box> boxes) {
  photo_ = std::move(photo);
  boxes_ = std::move(boxes);
  dragging_ = false;
  select(-1);
}

QRectF BoxCanvas::picture() const {
  QRectF place({}, QSizeF(photo_.size()).scaled(size() - QSize(2 * kGrid, 2 * kGrid), Qt::KeepAspectRatio));
  place.moveCenter(QRectF(rect()).center());
  return place;
}

void BoxCanvas::set_label(int label, QStringList names) {
  names_ = std::move(names);
  label_ = label;
  if (selected()) boxes_[selected_].label = label;
  update();
}

void BoxCanvas::remove_selected() {
  if (selected()) boxes_.erase(boxes_.begin() + selected_);
  dragging_ = false;
  held_ = {};
  select(-1);
}

void BoxCanvas::select(int index) {
  selected_ = index;
  update();
  Q_EMIT selection_changed();
}

void BoxCanvas::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  painter.fillRect(rect(), theme().surface);
  painter.drawImage(picture(), photo_);
  for (const Box& box : boxes_)
    paint_box(painter, box, picture(), &box == selected() ? 3 : 1.5, names_.value(box.label));
  if (!selected()) return;
  const QRectF place = box_place(*selected(), picture());
  painter.setPen(Qt::black);
  painter.setBrush(Qt::white);
  for (const QPointF corner : {place.topLeft(), place.topRight(), place.bottomLeft(), place.bottomRight()})
    painter.drawEllipse(corner, kGrid, kGrid);
}

Qt::Edges BoxCanvas::edges_at(QPointF point) const {
  if (!selected()) return {};
  const QRectF place = box_place(*selected(), picture());
  if (!place.adjusted(-kGrip, -kGrip, kGrip, kGrip).contains(point)) return {};
  const QRectF inner = place - QMarginsF(1, 1, 1, 1) * std::min({kGrip, place.width() / 4, place.height() / 4});
  Qt::Edges edges;
  edges.setFlag(Qt::LeftEdge, point.x() < inner.left()).setFlag(Qt::RightEdge, point.x() > inner.right());
  edges.setFlag(Qt::TopEdge, point.y() < inner.top()).setFlag(Qt::BottomEdge, point.y() > inner.bottom());
  return edges ? edges : kAllEdges;
}

void BoxCanvas::move_edges(Qt::Edges edges, QPointF distance) {
  const Box& from = pressed_box_;
  auto across = static_cast<float>(distance.x() / picture().width());
  auto down = static_cast<float>(distance.y() / picture().height());
  if (edges == kAllEdges) {
    across = std::clamp(across, -from.left, 1 - from.right);
    down = std::clamp(down, -from.top, 1 - from.bottom);
  }
  const auto moved = [&](Qt::Edge edge, float at, float by) { return edges.testFlag(edge) ? at + by : at; };
  const auto [left, right] =
      std::minmax({moved(Qt::LeftEdge, from.left, across), moved(Qt::RightEdge, from.right, across)});
  const auto [top, bottom] =
      std::minmax({moved(Qt::TopEdge, from.top, down), moved(Qt::BottomEdge, from.bottom, down)});
  boxes_[selected_] = from.with_edges(left, top, right, bottom).clipped({});
  update();
}

void BoxCanvas::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton) return;
  pressed_at_ = event->position();
  held_ = edges_at(pressed_at_);
  if (selected()) pressed_box_ = *selected();
}

void BoxCanvas::mouseMoveEvent(QMouseEvent* event) {
  if (!event->buttons().testFlag(Qt::LeftButton)) {
    const Qt::Edges edges = edges_at(event->position());
    return setCursor(edges == kAllEdges ? Qt::OpenHandCursor : edges ? Qt::SizeAllCursor : Qt::CrossCursor);
  }
  const QPointF distance = event->position() - pressed_at_;
  if (photo_.isNull() || (!dragging_ && distance.manhattanLength() < kGrid)) return;
  if (!dragging_ && !held_) {
    if (boxes_.size() == kMostBoxes) return;
    const auto x = static_cast<float>((pressed_at_.x() - picture().left()) / picture().width());
    const auto y = static_cast<float>((pressed_at_.y() - picture().top()) / picture().height());
    pressed_box_ = boxes_.emplace_back(Box{x, y, x, y, label_});
    held_ = Qt::RightEdge | Qt::BottomEdge;
    select(static_cast<int>(boxes_.size()) - 1);
  }
  dragging_ = true;
  move_edges(held_, distance);
}

void BoxCanvas::mouseReleaseEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton) return;
  if (std::exchange(dragging_, false)) {
    const QRectF pixels = box_place(boxes_[selected_], photo_.rect());
    if (std::min(pixels.width(), pixels.height()) < 2) remove_selected();
    return;
  }
  int smallest = -1;
  for (int index = 0; index < std::ssize(boxes_); ++index) {
    const bool under = box_place(boxes_[index], picture()).contains(event->position());
    if (under && (smallest < 0 || boxes_[index].area() < boxes_[smallest].area())) smallest = index;
  }
  select(smallest);
}

void BoxCanvas::keyPressEvent(QKeyEvent* event) {
  static const std::map<int, QPointF> kArrows{
      {Qt::Key_Left, {-1, 0}}, {Qt::Key_Right, {1, 0}}, {Qt::Key_Up, {0, -1}}, {Qt::Key_Down, {0, 1}}};
  if (event->key() == Qt::Key_Delete || event->key() == Qt::Key_Backspace) return remove_selected();
  if (event->key() == Qt::Key_Space && !boxes_.empty())
    return select((selected_ + 1) % static_cast<int>(boxes_.size()));
  if (!selected() || !kArrows.contains(event->key())) return QWidget::keyPressEvent(event);
  pressed_box_ = *selected();
  move_edges(kAllEdges, kArrows.at(event->key()));
}

}  // namespace hone::ui
