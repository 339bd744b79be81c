#include "ui/charts/chart.h"

#include <QChart>
#include <QLineSeries>
#include <QMouseEvent>
#include <QScatterSeries>
#include <QValueAxis>

#include "ui/style/theme.h"

namespace hone::ui {

Chart::Chart(const QString& title)
    : title_(title), chart_(new QChart), x_axis_(new QValueAxis), y_axis_(new QValueAxis) {
  setAccessibleName(title);
  setAccessibleDescription(tr("Plus and minus zoom, the arrow keys pan, and Home shows all."));
  setScene(new QGraphicsScene(this));
  scene()->setItemIndexMethod(QGraphicsScene::NoIndex);
  scene()->addItem(chart_);
  chart_->legend()->hide();
  chart_->setBackgroundVisible(false);
  chart_->addAxis(x_axis_, Qt::AlignBottom);
  chart_->addAxis(y_axis_, Qt::AlignLeft);
  x_axis_->hide();
  y_axis_->hide();
  setFrameShape(QFrame::NoFrame);
  setAcceptDrops(false);  // Files that are dropped here are for the window.
  setRenderHint(QPainter::Antialiasing);
  setViewportUpdateMode(FullViewportUpdate);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  setMinimumSize(140, 110);
  viewport()->setMouseTracking(true);
}

void Chart::show_lines(Range whole, Source source, std::vector<ChartMark> marks) {
  whole_ = whole.length() > 0 ? whole : Range{whole.low, whole.low + 1};
  source_ = std::move(source);
  marks_ = std::move(marks);
  refresh();
}

void Chart::zoom_to(std::optional<Range> range) {
  if (std::exchange(zoom_, range) != range) refresh();
}

void Chart::resizeEvent(QResizeEvent*) {
  setSceneRect(rect());
  chart_->resize(size());
  chart_->setPlotArea(plot());
  refresh();
}

QRectF Chart::plot() const { return QRectF(rect()).adjusted(12 * kGrid, 7 * kGrid, -4 * kGrid, -6 * kGrid); }

QPointF Chart::scaled(QPointF point) const {
  return {scales_.log_x ? std::log10(point.x()) : point.x(),
          scales_.log_y ? std::log10(std::max(point.y(), values_.low)) : point.y()};
}

QPointF Chart::to_screen(QPointF point) const {
  const QPointF at = scaled(point);
  return {plot().left() + plot().width() * (at.x() - x_axis_->min()) / (x_axis_->max() - x_axis_->min()),
          plot().bottom() - plot().height() * (at.y() - y_axis_->min()) / (y_axis_->max() - y_axis_->min())};
}

double Chart::x_at(double pixel) const {
  const double at = std::lerp(x_axis_->min(), x_axis_->max(), (pixel - plot().left()) / plot().width());
  return scales_.log_x ? std::pow(10, at) : at;
}

void Chart::refresh() {
  if (!source_ || !isVisible()) return;
  lines_ = source_(visible(), static_cast<int>(plot().width() / 2));
  fit_values();
  const QPointF low = scaled({visible().low, values_.low});
  const QPointF high = scaled({visible().high, values_.high});
  // Emptied first, or each change of range would lay the old points out again.
  for (QXYSeries* series : series_) series->replace(QList<QPointF>());
  x_axis_->setRange(low.x(), high.x());
  y_axis_->setRange(low.y(), high.y());
  for (size_t index = 0; index < lines_.size(); ++index) {
    QList<QPointF> points = lines_[index].points;
    for (QPointF& point : points) point = scaled(point);
    series_for(index, lines_[index])->replace(points);
  }
  viewport()->update();
}

void Chart::fit_values() {
  values_ = {INFINITY, -INFINITY};
  for (const Line& line : lines_) {
    for (const QPointF& point : line.points) {
      if (scales_.log_y && point.y() <= 0) continue;
      values_ = {std::min(values_.low, point.y()), std::max(values_.high, point.y())};
    }
  }
  if (values_.length() < 0) values_ = {scales_.log_y ? 0.1 : 0, 1};
  if (scales_.log_y) {
    values_ = {values_.low / 1.2, values_.high * 1.2};
    return;
  }
  const double margin = std::max({values_.length() * 0.05, std::abs(values_.high) * 0.01, 1e-9});
  values_ = {values_.low - margin, values_.high + margin};
}

QXYSeries* Chart::series_for(size_t index, const Line& line) {
  const bool scatter = line.style == Line::Style::Scatter;
  if (index == series_.size()) series_.push_back(nullptr);
  QXYSeries*& series = series_[index];
  if (!series || scatter != (series->type() == QAbstractSeries::SeriesTypeScatter)) {
    delete series;
    series = scatter ? static_cast<QXYSeries*>(new QScatterSeries) : new QLineSeries;
    chart_->addSeries(series);
    series->attachAxis(x_axis_);
    series->attachAxis(y_axis_);
  }
  QColor colour = line.colour;
  if (scatter) {
    colour.setAlphaF(0.6F);
    series->setBrush(colour);
    static_cast<QScatterSeries*>(series)->setMarkerSize(6);
  }
  if (line.style == Line::Style::Faint) colour.setAlphaF(0.22F);
  series->setPen(QPen(colour, line.style == Line::Style::Dotted ? 2 : 1));
  return series;
}

/// Scales the visible range about `anchor`, and shifts it by a share of its length.
void Chart::move_view(double anchor, double factor, double shift) {
  if (scales_.log_x) return;
  const double length = std::max(visible().length() * factor, whole_.length() * 1e-6);
  std::optional<Range> range;
  if (length < whole_.length()) {
    const double wanted = anchor - (anchor - visible().low) * length / visible().length() + shift * length;
    const double low = std::clamp(wanted, whole_.low, std::max(whole_.low, whole_.high - length));
    range = Range{low, low + length};
  }
  zoom_to(range);
  Q_EMIT zoomed(range);
}

bool Chart::viewportEvent(QEvent* event) {
  switch (event->type()) {
    case QEvent::Wheel: {
      const auto* wheel = static_cast<QWheelEvent*>(event);
      move_view(x_at(wheel->position().x()), std::pow(0.998, wheel->angleDelta().y()), 0);
      return true;
    }
    case QEvent::MouseButtonPress:
    case QEvent::MouseMove: {
      const auto* mouse = static_cast<QMouseEvent*>(event);
      if (event->type() == QEvent::MouseMove && mouse->buttons() & Qt::LeftButton && pointer_) {
        move_view(0, 1, (pointer_->x() - mouse->position().x()) / plot().width());
      }
      pointer_ = mouse->position();
      if (mouse->buttons() & Qt::LeftButton && !zoom_) Q_EMIT dragged_to(x_at(pointer_->x()));
      break;
    }
    case QEvent::MouseButtonDblClick: move_view(0, INFINITY, 0); break;
    case QEvent::Leave: pointer_.reset(); break;
    default: return QGraphicsView::viewportEvent(event);
  }
  viewport()->update();
  return true;
}

void Chart::keyPressEvent(QKeyEvent* event) {
  const double middle = visible().low + visible().length() / 2;
  switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal: return move_view(middle, 0.5, 0);
    case Qt::Key_Minus: return move_view(middle, 2, 0);
    case Qt::Key_Left: return move_view(middle, 1, -0.2);
    case Qt::Key_Right: return move_view(middle, 1, 0.2);
    case Qt::Key_Home: return move_view(0, INFINITY, 0);
    default: event->ignore();
  }
}

}  // namespace hone::ui
