#include "ui/search/parallel_axes.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>

#include "engine/search/standings.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace hone::ui {

ParallelAxes::ParallelAxes() { setAccessibleName(tr("Settings against scores")); }

ParallelAxes::Axis ParallelAxes::numeric_axis(const QString& title, const std::vector<double>& values,
                                              bool logarithmic) {
  double low = NAN, high = NAN;
  for (const double value : values) std::tie(low, high) = std::pair(std::fmin(low, value), std::fmax(high, value));
  const auto height = [&](double value) {
    if (low == high) return value * 0 + 0.5;
    return logarithmic && low > 0 ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
  };
  Axis axis{title};
  for (const double value : values) axis.heights.push_back(height(value));
  for (const double end : {low, high}) {
    if (std::isfinite(end)) axis.labels[height(end)] = number_text(end);
  }
  return axis;
}

ParallelAxes::Axis ParallelAxes::axis_of(const SearchState& search, const Dimension& dimension) {
  const QString title = qt(setting_named(dimension.setting).title);
  QStringList texts;
  std::vector<double> numbers;
  bool numeric = true;
  for (const Trial& trial : search.trials) {
    bool is_number = false;
    texts << qt(SearchState::value_of(trial, dimension));
    numbers.push_back(texts.last().toDouble(&is_number));
    numeric = numeric && is_number;
  }
  if (numeric) return numeric_axis(title, numbers, true);
  QStringList values = texts;
  values.sort();
  values.removeDuplicates();
  Axis axis{title};
  for (const QString& text : texts) {
    axis.heights.push_back((static_cast<double>(values.indexOf(text)) + 0.5) / static_cast<double>(values.size()));
    axis.labels[axis.heights.back()] = text;
  }
  return axis;
}

void ParallelAxes::show_search(const SearchState& search) {
  axes_.clear();
  finished_.clear();
  std::vector<double> scores;
  for (const Trial& trial : search.trials) {
    scores.push_back(shown_score(search, trial));
    finished_.push_back(trial.state == TrialState::Finished);
  }
  for (const Dimension& dimension : search.space) axes_.push_back(axis_of(search, dimension));
  axes_.push_back(numeric_axis(metric_text(search.headline), scores, false));
  update();
}

void ParallelAxes::mark(int trial) {
  marked_ = trial;
  update();
}

QPointF ParallelAxes::place(size_t axis, double level) const {
  const double top = 9 * kGrid, bottom = height() - 5 * kGrid;
  return {(static_cast<double>(axis) + 0.5) * width() / static_cast<double>(axes_.size()),
          bottom + (top - bottom) * level};
}

QPolygonF ParallelAxes::line_of(int trial) const {
  QPolygonF line;
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    if (const double level = axes_[axis].heights.at(trial); std::isfinite(level)) line << place(axis, level);
  }
  return line;
}

void ParallelAxes::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().surface);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(theme().border);
  for (size_t axis = 0; axis < axes_.size(); ++axis) painter.drawLine(place(axis, 0), place(axis, 1));
  for (int trial = 0; trial < std::ssize(finished_); ++trial) {
    painter.setPen(QPen(finished_[trial] ? run_colour(trial + 1) : theme().faint, trial == marked_ ? 3.5 : 1.2,
                        finished_[trial] ? Qt::SolidLine : Qt::DashLine));
    painter.drawPolyline(line_of(trial));
  }
  painter.setFont(ui::font(Type::Small));
  const double room = width() / std::max<double>(1, static_cast<double>(axes_.size())) - kGrid;
  const auto write = [&](QPointF centre, const QString& text, const QColor& colour) {
    const QString fitted = painter.fontMetrics().elidedText(text, Qt::ElideRight, static_cast<int>(room));
    QRectF box(QPointF(), QSizeF(painter.fontMetrics().size(0, fitted) + QSize(kGrid, 0)));
    box.moveCenter(centre);
    painter.fillRect(box, theme().surface);
    painter.setPen(colour);
    painter.drawText(box, Qt::AlignCenter, fitted);
  };
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    write({place(axis, 0).x(), 3.0 * kGrid}, axes_[axis].title, theme().text);
    for (const auto& [level, text] : axes_[axis].labels)
      write(place(axis, level) + QPointF(0, (level < 0.5 ? 2.5 : -2.5) * kGrid), text, theme().muted);
  }
}

void ParallelAxes::mousePressEvent(QMouseEvent* event) {
  const QPointF at = event->position();
  double least = 3 * kGrid;
  int nearest = kNone;
  for (int trial = 0; trial < std::ssize(finished_); ++trial) {
    const QPolygonF line = line_of(trial);
    for (qsizetype end = 1; end < line.size(); ++end) {
      const QLineF part(line[end - 1], line[end]);
      const double distance =
          QLineF(at, part.pointAt(std::clamp((at.x() - part.x1()) / part.dx(), 0.0, 1.0))).length();
      if (distance < least) std::tie(least, nearest) = std::tie(distance, trial);
    }
  }
  if (nearest != kNone) Q_EMIT picked(nearest);
}

}  // namespace hone::ui
