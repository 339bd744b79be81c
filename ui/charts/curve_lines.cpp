#include "ui/charts/curve_lines.h"

#include <fmt/core.h>

namespace hone::ui {

std::vector<Line> curve_lines(const Curves& curves, const CurveStyle& style, Range range, int columns) {
  const std::array fields{&StepPoint::loss, &StepPoint::accuracy, &StepPoint::learning_rate};
  const Thinned steps =
      thin(curves.steps, fields[static_cast<size_t>(style.quantity)], style.axis, range, columns, style.smoothing);
  if (style.quantity == Quantity::LearningRate) return {{style.name, style.colour, Line::Style::Solid, steps.raw}};

  Line validation{Chart::tr("%1 validation").arg(style.name), style.colour, Line::Style::Dotted};
  for (const EpochPoint& epoch : curves.epochs) {
    const QPointF point(position(epoch, style.axis),
                        style.quantity == Quantity::Loss ? epoch.validation.loss : epoch.validation[style.metric]);
    if (!std::isfinite(point.y())) continue;
    if (point.x() <= range.low) validation.points.clear();
    validation.points << point;
    if (point.x() >= range.high) break;
  }
  if (style.quantity == Quantity::Accuracy && style.metric != "accuracy") return {validation};
  const bool smoothed = style.smoothing > 0;
  return {{{}, style.colour, Line::Style::Faint, smoothed ? steps.raw : QList<QPointF>()},
          {Chart::tr("%1 training").arg(style.name), style.colour, Line::Style::Solid,
           smoothed ? steps.smooth : steps.raw},
          validation};
}

std::string curves_csv(const std::map<int, const Curves*>& runs) {
  const auto cell = [](double value) { return std::isnan(value) ? std::string() : fmt::format("{:.7g}", value); };
  std::string csv = "run,set,step,epoch,seconds,loss,accuracy,learning_rate\n";
  for (const auto& [number, curves] : runs) {
    for (const StepPoint& point : curves->steps) {
      csv += fmt::format("{},training,{},{},{},{},{},{}\n", number, point.step, point.epoch, point.seconds,
                         cell(point.loss), cell(point.accuracy), point.learning_rate);
    }
    for (const EpochPoint& point : curves->epochs) {
      csv += fmt::format("{},validation,{},{},{},{},{},\n", number, point.step, point.epoch, cell(point.seconds),
                         cell(point.validation.loss), cell(point.validation.accuracy()));
    }
  }
  return csv;
}

}  // namespace hone::ui
