#include "ui/inspector/histogram.h"

#include <QPainter>
#include <cmath>
#include <numeric>

#include "ui/style/text.h"

namespace hone::ui {

Histogram::Histogram(const QString& name, QColor Theme::*colour) : colour_(colour) {
  setAccessibleName(name);
  setFixedHeight(20 * kGrid);
  hide();
}

void Histogram::show_values(std::span<const float> values, std::span<const float> original) {
  setVisible(!values.empty());
  compares_ = !original.empty();
  low_ = INFINITY;
  high_ = -INFINITY;
  for (const auto list : {values, original}) {
    for (const float value : list) {
      if (!std::isfinite(value)) continue;
      low_ = std::min(low_, value);
      high_ = std::max(high_, value);
    }
  }
  double squares = 0;
  const auto count = [&](std::span<const float> list) {
    Counts counts{};
    squares = 0;
    const double scale = high_ > low_ ? kBins / (double{high_} - low_) : 0;
    for (const double value : list) {
      if (!std::isfinite(value)) continue;
      ++counts[scale > 0 ? std::min(kBins - 1, static_cast<size_t>((value - low_) * scale)) : kBins / 2];
      squares += value * value;
    }
    return counts;
  };
  original_ = count(original);
  counts_ = count(values);
  const int finite = std::accumulate(counts_.begin(), counts_.end(), 0);
  setAccessibleDescription(finite < std::ssize(values)
                               ? tr("%1 not finite").arg(std::ssize(values) - finite)
                               : tr("rms %1").arg(number_text(std::sqrt(squares / finite))));
  update();
}

void Histogram::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.setFont(ui::font(Type::Heading));
  painter.setPen(theme().muted);
  painter.drawText(rect(), Qt::AlignTop, accessibleName());
  painter.setFont(ui::font(Type::Small));
  if (compares_) painter.drawText(rect(), Qt::AlignTop | Qt::AlignRight, tr("bars now, line original"));
  painter.drawText(rect(), Qt::AlignBottom, number_text(low_));
  painter.drawText(rect(), Qt::AlignBottom | Qt::AlignHCenter, accessibleDescription());
  painter.drawText(rect(), Qt::AlignBottom | Qt::AlignRight, number_text(high_));

  const QRectF plot = QRectF(rect()).adjusted(0, 4 * kGrid + 2, 0, -4 * kGrid);
  const double most = std::max({1, std::ranges::max(counts_), std::ranges::max(original_)});
  const double bin = plot.width() / kBins;
  const auto top = [&](int count) { return plot.bottom() - std::ceil(plot.height() * count / most); };
  painter.fillRect(QRectF(plot.bottomLeft(), QSizeF(plot.width(), 1)), theme().border);
  painter.setRenderHint(QPainter::Antialiasing);
  QPolygonF outline;
  for (size_t index = 0; index < kBins; ++index) {
    const double left = bin * static_cast<double>(index);
    painter.fillRect(QRectF(QPointF(left, top(counts_[index])), QPointF(left + bin - 1, plot.bottom())),
                     blend(theme().panel, theme().*colour_, 0.75));
    outline << QPointF(left + bin / 2, top(original_[index]));
  }
  painter.setPen(theme().text);
  if (compares_) painter.drawPolyline(outline);
}

}  // namespace hone::ui
