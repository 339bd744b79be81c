// All of a Chart but its lines, which Qt Charts draws. Qt's own axes stay hidden: they elide their labels in a
// small chart, and show none on a logarithmic scale of less than a decade.
#include "ui/charts/chart.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace hone::ui {
namespace {

constexpr int kLineHeight = 4 * kGrid;
constexpr int kUnclipped = Qt::TextDontClip | Qt::TextSingleLine;

}  // namespace

QString Chart::value_text(double value) const { return scales_.percent ? percent_text(value) : number_text(value); }

void Chart::drawBackground(QPainter* painter, const QRectF& area) {
  painter->fillRect(area, theme().surface);
  painter->setPen(theme().text);
  painter->setFont(ui::font(Type::Strong));
  painter->drawText(QRectF(3 * kGrid, 0, 0, plot().top()), Qt::AlignVCenter | kUnclipped, title_);
  painter->setFont(ui::font(Type::Small));
  if (lines_.empty()) return;
  for (const double y : ticks(values_, static_cast<int>(plot().height() / 17), scales_.log_y)) {
    if (scales_.percent && y > 1 + 1e-9) continue;
    const double at = std::round(to_screen({visible().low, y}).y());
    painter->fillRect(QRectF(plot().left(), at, plot().width(), 1), theme().line);
    painter->setPen(theme().muted);
    painter->drawText(QRectF(plot().left() - 6, at, 0, 0), Qt::AlignRight | Qt::AlignVCenter | kUnclipped,
                      scales_.percent ? number_text(100 * y) + '%' : number_text(y));
  }
  const bool coarse = visible().length() > visible().high / 20;
  for (const double x : ticks(visible(), static_cast<int>(plot().width() / (coarse ? 44 : 60)), scales_.log_x)) {
    const double at = std::round(to_screen({x, values_.low}).x());
    painter->fillRect(QRectF(at, plot().bottom(), 1, kGrid), theme().border);
    painter->drawText(QRectF(at, plot().bottom() + kGrid, 0, 0), Qt::AlignHCenter | kUnclipped,
                      coarse ? count_text(x) : QString::number(x, 'g', 7));
  }
}

void Chart::drawForeground(QPainter* painter, const QRectF&) {
  painter->setFont(ui::font(Type::Small));
  double free_from = 0;
  for (const ChartMark& mark : marks_) {
    if (mark.x < visible().low || mark.x > visible().high) continue;
    const double at = std::round(to_screen({mark.x, values_.low}).x()) + 0.5;
    painter->setPen(QPen(theme().muted, 1, Qt::DashLine));
    painter->drawLine(QPointF(at, plot().top()), QPointF(at, plot().bottom()));
    // Above the plot where there is room beside the title. Hovering shows the others.
    const double length = painter->fontMetrics().horizontalAdvance(mark.text);
    const double left = std::min(at - length / 2, width() - length - kGrid);
    if (left < std::max(free_from, QFontMetricsF(ui::font(Type::Strong)).horizontalAdvance(title_) + 20)) continue;
    painter->drawText(QPointF(left, plot().top() - kGrid), mark.text);
    free_from = left + length + 2 * kGrid;
  }
  for (const Line& line : lines_) {
    if (line.style != Line::Style::Dotted || static_cast<double>(line.points.size()) > plot().width() / 6) continue;
    painter->setPen(QPen(theme().surface, 1));
    painter->setBrush(line.colour);
    for (const QPointF& point : line.points) {
      if (plot().adjusted(-1, -1, 1, 1).contains(to_screen(point)))
        painter->drawEllipse(to_screen(point), 3.5, 3.5);
    }
  }
  if (pointer_ && plot().contains(*pointer_)) paint_hover(*painter);
}

QList<std::pair<QColor, QString>> Chart::values_at(double x) const {
  QList<std::pair<QColor, QString>> values;
  for (const Line& line : lines_) {
    if (line.name.isEmpty() || line.points.isEmpty()) continue;
    const QPointF nearest =
        std::ranges::min(line.points, {}, [x](QPointF point) { return std::abs(point.x() - x); });
    values.append(
        {line.colour, tr("%1: %2 at %3").arg(line.name, value_text(nearest.y()), number_text(nearest.x()))});
  }
  for (const ChartMark& mark : marks_) {
    if (std::abs(to_screen({mark.x, 1}).x() - to_screen({x, 1}).x()) < 8) values.append({theme().muted, mark.text});
  }
  return values;
}

void Chart::paint_hover(QPainter& painter) const {
  const auto values = values_at(x_at(pointer_->x()));
  if (values.isEmpty()) return;
  painter.fillRect(QRectF(pointer_->x(), plot().top(), 1, plot().height()), theme().faint);
  int longest = 0;
  for (const auto& value : values)
    longest = std::max(longest, painter.fontMetrics().horizontalAdvance(value.second));
  QRectF box(pointer_->x() + 2 * kGrid, kGrid, longest + 7 * kGrid,
             static_cast<int>(values.size()) * kLineHeight + 8);
  if (box.right() > width()) box.moveLeft(std::max(0.0, pointer_->x() - box.width() - 2 * kGrid));
  painter.setPen(theme().border);
  painter.setBrush(theme().panel);
  painter.drawRoundedRect(box, kGrid, kGrid);
  painter.setPen(theme().text);
  QRectF line(box.left() + 5 * kGrid, box.top() + kGrid, longest, kLineHeight);
  for (const auto& [colour, text] : values) {
    painter.fillRect(QRectF(line.left() - 12, line.top() + 4, 8, 8), colour);
    painter.drawText(line, Qt::AlignVCenter | kUnclipped, text);
    line.translate(0, kLineHeight);
  }
}

}  // namespace hone::ui
