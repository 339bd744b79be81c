#include "ui/data/prediction_text.h"

#include <QObject>
#include <QStringList>
#include <algorithm>
#include <numeric>

#include "engine/problems/boxes/matching.h"
#include "ui/style/text.h"

namespace hone::ui {
namespace {

constexpr size_t kMostParts = 4;

QString largest_shares(const Problem& problem, const std::vector<float>& shares) {
  std::vector<size_t> order(shares.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) { return shares[index]; });
  order.resize(std::min(order.size(), kMostParts - 1));
  QStringList parts;
  for (const size_t index : order) parts << qt(problem.classes()[index]) + ' ' + percent_text(shares[index]);
  return parts.join(", ");
}

QString objects_text(const Problem& problem, const Boxes& boxes) {
  std::map<int, int> counts;
  for (const Box& box : boxes.list) {
    if (box.score >= kUsualThreshold) ++counts[box.label];
  }
  QStringList parts;
  for (const auto& [label, count] : counts)
    parts << QString("%1 × %2").arg(count).arg(qt(problem.classes()[label]));
  return QObject::tr("%1 with a score of %2 or more")
      .arg(parts.isEmpty() ? QObject::tr("nothing") : parts.join(", "))
      .arg(kUsualThreshold);
}

}  // namespace

QString prediction_text(const Problem& problem, const Prediction& prediction) {
  if (const auto* one = std::get_if<OneClass>(&prediction)) return qt(problem.classes()[one->index]);
  if (const auto* boxes = std::get_if<Boxes>(&prediction))
    return boxes->list.size() == 1 ? QObject::tr("1 box") : QObject::tr("%1 boxes").arg(boxes->list.size());
  QStringList parts;
  if (const auto* labels = std::get_if<Labels>(&prediction);
      labels && problem.size() == std::ssize(problem.classes())) {
    for (const int index : labels->present) parts << qt(problem.classes()[index]);
    if (parts.isEmpty()) return QObject::tr("no label");
  }
  if (const auto* values = std::get_if<Values>(&prediction); values && problem.size() <= int64_t{kMostParts}) {
    for (const float value : values->values) parts << QString::number(value);
  }
  return parts.join(", ");
}

QString answer_text(const Problem& problem, const Prediction& prediction) {
  if (const auto* one = std::get_if<OneClass>(&prediction)) return largest_shares(problem, one->probabilities);
  if (const auto* labels = std::get_if<Labels>(&prediction)) return largest_shares(problem, labels->probabilities);
  if (const auto* mask = std::get_if<Mask>(&prediction)) {
    std::vector<float> shares(problem.classes().size());
    for (const auto& [index, share] : class_shares(*mask)) shares[index] = static_cast<float>(share);
    return QObject::tr("of its pixels, %1").arg(largest_shares(problem, shares));
  }
  if (const auto* boxes = std::get_if<Boxes>(&prediction)) return objects_text(problem, *boxes);
  const std::vector<float>& values = std::get<Values>(prediction).values;
  QStringList parts;
  for (const float value : std::span(values).first(std::min(values.size(), kMostParts)))
    parts << number_text(value);
  return parts.join(", ");
}

std::map<int, double> class_shares(const Mask& mask) {
  std::map<int, double> shares;
  for (const int index : mask.classes) {
    if (index != kNone) shares[index] += 1 / static_cast<double>(mask.classes.size());
  }
  return shares;
}

}  // namespace hone::ui
