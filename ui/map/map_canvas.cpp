#include "ui/map/map_canvas.h"

#include <QMouseEvent>
#include <QPainter>

#include "ui/map/marks.h"
#include "ui/style/theme.h"

namespace hone::ui {

MapCanvas::MapCanvas(Describe describe) : describe_(std::move(describe)) {
  setAccessibleName(tr("Map of the samples"));
  setAccessibleDescription(
      tr("Draw around samples to list them, or move a square with the arrow keys. Escape lists all."));
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setMinimumSize(40 * kGrid, 24 * kGrid);
}

void MapCanvas::show_dots(std::vector<Dot> dots, const QStringList& legend, const QString& message) {
  dots_ = std::move(dots);
  legend_ = legend;
  message_ = message;
  hovered_.reset();
  update();
}

QTransform MapCanvas::screen_transform() const {
  const QRectF room = QRectF(rect()).adjusted(3 * kGrid, 3 * kGrid, -3 * kGrid, -7 * kGrid);
  return QTransform::fromScale(room.width(), room.height()) * QTransform::fromTranslate(room.left(), room.top());
}

QPointF MapCanvas::to_screen(QPointF place) const { return screen_transform().map(place); }

void MapCanvas::drop_lasso() {
  lasso_.clear();
  update();
}

void MapCanvas::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().surface);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(theme().muted);
  if (dots_.empty())
    return painter.drawText(rect().adjusted(12, 0, -12, 0), Qt::AlignCenter | Qt::TextWordWrap, message_);
  const double radius = dots_.size() > 1500 ? 2 : 3;
  for (const bool faint : {true, false}) {
    painter.setOpacity(faint ? 0.12 : 0.85);
    for (const Dot& dot : dots_) {
      if (dot.faint == faint) paint_mark(painter, to_screen(dot.place), radius, dot.mark);
    }
  }
  painter.setOpacity(1);
  painter.setFont(ui::font(Type::Small));
  QPointF at(3 * kGrid, height() - 3 * kGrid);
  for (int mark = 0; mark < legend_.size(); ++mark) {
    paint_mark(painter, at, 3, mark);
    painter.setPen(theme().muted);
    painter.drawText(at + QPointF(2 * kGrid, kGrid), legend_[mark]);
    at.rx() += painter.fontMetrics().horizontalAdvance(legend_[mark]) + 6 * kGrid;
  }
  painter.setPen(theme().muted);
  if (legend_.isEmpty()) painter.drawText(at + QPointF(-kGrid, kGrid), tr("Draw around samples to list them."));
  painter.setPen(QPen(theme().text, 1, Qt::DashLine));
  painter.setBrush(Qt::NoBrush);
  painter.drawPolygon(screen_transform().map(lasso_));
  if (hovered_) paint_hovered(painter, *hovered_);
}

void MapCanvas::paint_hovered(QPainter& painter, size_t dot) const {
  constexpr int kSide = 22 * kGrid;
  const auto [picture, caption] = describe_(dot);
  const QPointF centre = to_screen(dots_[dot].place);
  painter.setPen(theme().text);
  painter.drawEllipse(centre, 5, 5);
  QRectF box(0, 0, 36 * kGrid, (picture.isNull() ? 0 : kSide) + 10 * kGrid);
  box.moveTopLeft({centre.x() + (centre.x() > width() / 2.0 ? -box.width() - 12 : 12),
                   std::clamp(centre.y() - box.height() / 2, 0.0, std::max(0.0, height() - box.height()))});
  painter.setPen(theme().border);
  painter.setBrush(theme().panel);
  painter.drawRoundedRect(box, kGrid, kGrid);
  box.adjust(kGrid, kGrid, -kGrid, -kGrid);
  painter.drawImage(QRectF(box.topLeft(), picture.size().scaled(kSide, kSide, Qt::KeepAspectRatio)), picture);
  QStringList lines = caption.split('\n');
  for (QString& line : lines)
    line = painter.fontMetrics().elidedText(line, Qt::ElideMiddle, static_cast<int>(box.width()));
  painter.setPen(theme().text);
  painter.drawText(box, Qt::AlignBottom, lines.join('\n'));
}

void MapCanvas::mousePressEvent(QMouseEvent* event) {
  lasso_ = {screen_transform().inverted().map(event->position())};
}

void MapCanvas::mouseMoveEvent(QMouseEvent* event) {
  hovered_.reset();
  update();
  if (event->buttons() & Qt::LeftButton) return lasso_.append(screen_transform().inverted().map(event->position()));
  double nearest = 3 * kGrid;
  for (size_t dot = 0; dot < dots_.size(); ++dot) {
    const double distance = QLineF(to_screen(dots_[dot].place), event->position()).length();
    if (distance >= nearest) continue;
    nearest = distance;
    hovered_ = dot;
  }
}

void MapCanvas::mouseReleaseEvent(QMouseEvent*) {
  // A click catches nothing.
  if (screen_transform().mapRect(lasso_.boundingRect()).width() < kGrid) drop_lasso();
  Q_EMIT lasso_changed();
}

void MapCanvas::catch_around(QPointF place) {
  constexpr double kHalf = 0.08;
  lasso_ = QRectF(std::clamp(place.x(), 0.0, 1.0) - kHalf, std::clamp(place.y(), 0.0, 1.0) - kHalf, 2 * kHalf,
                  2 * kHalf);
  update();
}

void MapCanvas::keyPressEvent(QKeyEvent* event) {
  constexpr double kStep = 0.05;
  const QPointF now = lasso_.isEmpty() ? QPointF(0.5, 0.5) : lasso_.boundingRect().center();
  switch (event->key()) {
    case Qt::Key_Left: catch_around(now - QPointF(kStep, 0)); break;
    case Qt::Key_Right: catch_around(now + QPointF(kStep, 0)); break;
    case Qt::Key_Up: catch_around(now - QPointF(0, kStep)); break;
    case Qt::Key_Down: catch_around(now + QPointF(0, kStep)); break;
    case Qt::Key_Escape: drop_lasso(); break;
    default: return QWidget::keyPressEvent(event);
  }
  Q_EMIT lasso_changed();
}

void MapCanvas::leaveEvent(QEvent*) {
  hovered_.reset();
  update();
}

}  // namespace hone::ui
