// A colour and a shape for each number, so that more classes than colours stay apart.
#pragma once

#include <QPixmap>

namespace hone::ui {

void paint_mark(QPainter& painter, QPointF centre, double radius, int number);
QPixmap mark_picture(int number);

}  // namespace hone::ui
