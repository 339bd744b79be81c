#pragma once

#include <QColor>
#include <QRectF>

#include "engine/model/box.h"

class QPainter;

namespace hone::ui {

QColor box_colour(int label);

/// Where a box lies on a picture that is shown in `picture`.
QRectF box_place(const Box& box, const QRectF& picture);

/// In its class's colour, dotted if it is difficult or a crowd, and with any caption in its upper left corner.
void paint_box(QPainter& painter, const Box& box, const QRectF& picture, double width, const QString& caption = {});

}  // namespace hone::ui
