// Turns any number of steps into as many points as a chart has room for.
#pragma once

#include <QList>
#include <QPointF>
#include <span>

#include "engine/train/snapshot.h"

namespace hone::ui {

enum class Axis { Step, Epoch, Time };

struct Range {
  double low = 0;
  double high = 0;

  double length() const { return high - low; }
  bool operator==(const Range&) const = default;
};

double position(const StepPoint& point, Axis axis);
double position(const EpochPoint& point, Axis axis);

struct Thinned {
  QList<QPointF> raw;  ///< The lowest and the highest step of each column, in order, so that no spike is lost.
  QList<QPointF> smooth;
};

/// The steps within `range`, and one beyond each end. Values that are not finite are left out. `smoothing`, from 0
/// to under 1, is the weight of the past in a moving average that is corrected for its start.
Thinned thin(std::span<const StepPoint> steps, float StepPoint::*value, Axis axis, Range range, int columns,
             double smoothing);

/// Round numbers within the range, about `most` of them at most.
std::vector<double> ticks(Range range, int most, bool logarithmic);

}  // namespace hone::ui
