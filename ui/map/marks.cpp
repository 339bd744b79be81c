#include "ui/map/marks.h"

#include <QGuiApplication>
#include <QPainter>

#include "ui/style/theme.h"

namespace hone::ui {

void paint_mark(QPainter& painter, QPointF centre, double radius, int number) {
  constexpr int kColours = 6, kShapes = 3;
  painter.setPen(Qt::NoPen);
  painter.setBrush(run_colour(number + 1));
  const QPointF right(radius, 0), down(0, radius);
  switch (number / kColours % kShapes) {
    case 0: return painter.drawEllipse(centre, radius, radius);
    case 1:
      return painter.drawPolygon(
          QPolygonF({centre - 1.4 * down, centre + down + 1.3 * right, centre + down - 1.3 * right}));
    default: return painter.drawRect(QRectF(centre - right - down, centre + right + down));
  }
}

QPixmap mark_picture(int number) {
  constexpr int kSide = 3 * kGrid;
  QPixmap picture(QSize(kSide, kSide) * qGuiApp->devicePixelRatio());
  picture.setDevicePixelRatio(qGuiApp->devicePixelRatio());
  picture.fill(Qt::transparent);
  QPainter painter(&picture);
  painter.setRenderHint(QPainter::Antialiasing);
  paint_mark(painter, {kSide / 2.0, kSide / 2.0}, kGrid, number);
  painter.end();
  return picture;
}

}  // namespace hone::ui
