// Figures for each operator, which colour the graph and fill the operator table.
#pragma once

#include <QString>
#include <span>

#include "engine/plan/plan.h"
#include "engine/train/snapshot.h"

namespace hone::ui {

enum class Measure { GradientNorm, UpdateRatio, Time, Macs, Memory, QuantizationError, Place };
inline constexpr int kMeasures = 7;
/// The two values of Measure::Place.
inline constexpr double kOnDevice = 1, kOnProcessor = 2;

QString measure_title(Measure measure);
QString measure_text(Measure measure, double value);
/// Whether it is known only while or after training.
inline bool needs_run(Measure measure) { return measure <= Measure::Time; }

/// By operator index, with not-a-number where the measure does not apply. `rounding` is quantization_errors().
std::vector<double> measure_operators(Measure measure, const Plan& plan,
                                      std::span<const OperatorStatistics> statistics,
                                      std::span<const float> rounding);

/// One measure on a logarithmic scale.
struct Overlay {
  Overlay(Measure measure, std::vector<double> values);
  /// From 0 for `low` to 1 for `high`.
  double share(double value) const;
  bool operator==(const Overlay& other) const;

  Measure measure;
  QString title = measure_title(measure);
  std::vector<double> values;
  double low = NAN;  ///< Of the values above zero.
  double high = NAN;
};

}  // namespace hone::ui
