#include "ui/setup/number_box.h"

#include <QLineEdit>
#include <QWheelEvent>
#include <algorithm>
#include <cmath>

namespace hone::ui {
namespace {

double next_round_number(double value, bool up) {
  constexpr double kFirst = 1e-3;
  if (value <= 0) return up ? kFirst : 0;
  const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
  double below = 0;
  for (const double factor : {5, 10, 20, 50, 100, 200}) {
    if (up && factor * unit > value * 1.001) return factor * unit;
    if (factor * unit < value * 0.999) below = factor * unit;
  }
  return below;
}

}  // namespace

void NumberBox::stepBy(int steps) {
  const bool whole = setting_.type == Setting::Type::Integer;
  const double now = lineEdit()->text().isEmpty() ? chosen_ : lineEdit()->text().toDouble();
  const double next =
      std::clamp(whole ? std::round(now) + steps : next_round_number(now, steps > 0), setting_.low, setting_.high);
  Q_EMIT stepped(whole ? QString::number(next, 'f', 0) : QString::number(next));
}

void NumberBox::wheelEvent(QWheelEvent* event) { event->ignore(); }

}  // namespace hone::ui
