#include "ui/graph/overlay.h"

#include <QObject>
#include <algorithm>
#include <array>

#include "ui/style/text.h"

namespace hone::ui {

QString measure_title(Measure measure) {
  return std::array{QObject::tr("Gradient norm"), QObject::tr("Update / weight"), QObject::tr("Time"),
                    QObject::tr("MACs"),          QObject::tr("Memory"),          QObject::tr("Quantization error"),
                    QObject::tr("Runs on")}[static_cast<size_t>(measure)];
}

QString measure_text(Measure measure, double value) {
  if (std::isnan(value)) return {};
  switch (measure) {
    case Measure::Time: return QObject::tr("%1 ms").arg(value, 0, 'f', value < 10 ? 2 : 0);
    case Measure::Macs: return count_text(value);
    case Measure::Memory: return bytes_text(value);
    case Measure::QuantizationError: return percent_text(value);
    case Measure::Place: return value == kOnDevice ? QObject::tr("device") : QObject::tr("processor");
    default: return number_text(value);
  }
}

std::vector<double> measure_operators(Measure measure, const Plan& plan,
                                      std::span<const OperatorStatistics> statistics,
                                      std::span<const float> rounding) {
  std::vector<double> values(plan.steps.size(), NAN);
  for (const OperatorStatistics& of : statistics) {
    if (of.operation >= std::ssize(values)) continue;
    const bool trained = of.weight_norm != 0 || of.gradient_norm != 0;
    if (measure == Measure::GradientNorm && trained) values[of.operation] = of.gradient_norm;
    if (measure == Measure::UpdateRatio && trained) values[of.operation] = of.update_ratio;
    if (measure == Measure::Time) values[of.operation] = of.forward_ms + of.backward_ms;
  }
  // A tensor for one sample, with its gradient where there is one.
  const auto bytes = [&](int tensor) {
    double count = plan.values[tensor].gradient_shape ? 2 * sizeof(float) : sizeof(float);
    for (const int length : plan.values[tensor].shape) count *= length;
    return count;
  };
  for (size_t index = 0; index < values.size(); ++index) {
    const Step& step = plan.steps[index];
    if (step.folded || step.view) continue;
    if (measure == Measure::Macs && step.macs > 0) {
      values[index] = static_cast<double>(step.macs + step.backward_macs);
    } else if (measure == Measure::QuantizationError && index < rounding.size()) {
      values[index] = rounding[index];
    } else if (measure == Measure::Place && (step.on_device || !step.off_device.empty())) {
      values[index] = step.on_device ? kOnDevice : kOnProcessor;
    } else if (measure == Measure::Memory) {
      values[index] = 0;
      for (const int tensor : step.weights) values[index] += bytes(tensor);
      for (const int tensor : plan.graph.operations[index].outputs) values[index] += bytes(tensor);
    }
  }
  return values;
}

Overlay::Overlay(Measure measure, std::vector<double> values) : measure(measure), values(std::move(values)) {
  for (const double value : this->values) {
    if (!(value > 0) || std::isinf(value)) continue;
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  if (measure == Measure::Place && !std::isnan(low)) std::tie(low, high) = std::pair(kOnDevice, kOnProcessor);
}

bool Overlay::operator==(const Overlay& other) const {
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  return title == other.title && std::ranges::equal(values, other.values, same);
}

double Overlay::share(double value) const {
  if (!(value > 0)) return 0;
  return high > low ? std::log(value / low) / std::log(high / low) : 0.5;
}

}  // namespace hone::ui
