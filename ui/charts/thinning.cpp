#include "ui/charts/thinning.h"

#include <algorithm>

namespace hone::ui {

double position(const StepPoint& point, Axis axis) {
  return axis == Axis::Step ? static_cast<double>(point.step) : axis == Axis::Epoch ? point.epoch : point.seconds;
}

double position(const EpochPoint& point, Axis axis) {
  return axis == Axis::Step ? static_cast<double>(point.step) : axis == Axis::Epoch ? point.epoch : point.seconds;
}

Thinned thin(std::span<const StepPoint> steps, float StepPoint::*value, Axis axis, Range range, int columns,
             double smoothing) {
  const auto x = [axis](const StepPoint& point) { return position(point, axis); };
  auto first = std::ranges::lower_bound(steps, range.low, {}, x);
  auto last = std::ranges::upper_bound(steps, range.high, {}, x);
  if (first != steps.begin()) --first;
  if (last != steps.end()) ++last;

  double sum = 0;
  double weight = 0;
  const auto average_in = [&](float y) {
    sum = sum * smoothing + y;
    weight = weight * smoothing + 1;
  };
  // Steps further back than this weigh under a millionth.
  const auto memory = std::min<ptrdiff_t>(first - steps.begin(), std::lround(14 / (1 - smoothing)));
  for (auto point = first - memory; point != first; ++point) {
    if (std::isfinite((*point).*value)) average_in((*point).*value);
  }

  Thinned result;
  const double width = range.length() / std::max(1, columns);
  while (first < last) {
    // Columns lie on a fixed grid, so that a line keeps its form while it is panned.
    const double edge = width > 0 ? (std::floor(x(*first) / width) + 1) * width : INFINITY;
    const auto end = std::ranges::lower_bound(first + 1, last, edge, {}, x);
    const StepPoint* lowest = nullptr;
    const StepPoint* highest = nullptr;
    for (const StepPoint& point : std::span(first, end)) {
      if (!std::isfinite(point.*value)) continue;
      average_in(point.*value);
      if (!lowest || point.*value < lowest->*value) lowest = &point;
      if (!highest || point.*value > highest->*value) highest = &point;
    }
    first = end;
    if (!lowest) continue;
    const auto [early, late] = std::minmax(lowest, highest);
    result.raw << QPointF(x(*early), early->*value);
    if (late != early) result.raw << QPointF(x(*late), late->*value);
    result.smooth << QPointF(x(*(end - 1)), sum / weight);
  }
  return result;
}

std::vector<double> ticks(Range range, int most, bool logarithmic) {
  std::vector<double> result;
  if (!(range.length() > 0) || !std::isfinite(range.length())) return result;
  most = std::max(2, most);
  if (logarithmic && range.high > 8 * range.low) {
    const double decades = std::log10(range.high / range.low);
    const double stride = std::ceil(decades / most);
    for (double power = std::floor(std::log10(range.low)); power <= std::log10(range.high); power += stride) {
      for (const double digit : {1, 3}) {
        const double tick = digit * std::pow(10, power);
        if (tick >= range.low && tick <= range.high && (digit == 1 || 2 * decades <= most)) result.push_back(tick);
      }
    }
    return result;
  }
  const double rough = range.length() / most;
  const double unit = std::pow(10, std::floor(std::log10(rough)));
  const double step = unit * (rough <= unit ? 1 : rough <= 2 * unit ? 2 : rough <= 5 * unit ? 5 : 10);
  const double first = std::ceil(range.low / step);
  for (int index = 0; index <= most && (first + index) * step <= range.high + step * 1e-9; ++index) {
    result.push_back((first + index) * step);
  }
  return result;
}

}  // namespace hone::ui
