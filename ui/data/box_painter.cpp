#include "ui/data/box_painter.h"

#include <QPainter>

#include "ui/style/theme.h"

namespace hone::ui {

QColor box_colour(int label) { return run_colour(label + 1); }

QRectF box_place(const Box& box, const QRectF& picture) {
  return {picture.left() + box.left * picture.width(), picture.top() + box.top * picture.height(),
          box.width() * picture.width(), box.height() * picture.height()};
}

void paint_box(QPainter& painter, const Box& box, const QRectF& picture, double width, const QString& caption) {
  const QRectF place = box_place(box, picture);
  const QColor colour = box_colour(box.label);
  painter.setBrush(Qt::NoBrush);
  painter.setPen(QPen(colour, width, box.kind == Box::Kind::Object ? Qt::SolidLine : Qt::DotLine));
  painter.drawRect(place);
  if (caption.isEmpty()) return;
  painter.setFont(font(Type::Small));
  QRectF tag(place.topLeft(), painter.fontMetrics().size(Qt::TextSingleLine, caption) + QSize(kGrid, 0));
  tag.moveRight(std::min(tag.right(), picture.right()));
  painter.fillRect(tag, colour);
  painter.setPen(ink_on(colour));
  painter.drawText(tag, Qt::AlignCenter, caption);
}

}  // namespace hone::ui
