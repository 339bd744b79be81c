#include "engine/problems/results.h"
#include <fmt/format.h>
#include <numeric>

namespace hone {

double ClassResult::ap() const {
  return precisions.empty()
             ? NAN
             : std::reduce(precisions.begin(), precisions.end()) / static_cast<double>(precisions.size());
}

std::string describe_cutoff(const AtCutoff& at) {
  std::vector<std::string> parts;
  if (!std::isnan(at.recall)) parts.push_back(fmt::format("finds {:.1f}%", 100 * at.recall));
  if (!std::isnan(at.false_accept_rate))
    parts.push_back(fmt::format("accepts {:.1f}% of the others", 100 * at.false_accept_rate));
  return fmt::format("it {}{}", fmt::join(parts, " and "),
                     std::isnan(at.false_accepts_per_hour)
                         ? ""
                         : fmt::format(", or {:.1f} in an hour of them", at.false_accepts_per_hour));
}

ClassResult sum_of(const std::vector<ClassResult>& classes) {
  ClassResult all;
  for (const ClassResult& one : classes)
    all = {all.count + one.count, all.predicted + one.predicted, all.right + one.right};
  return all;
}

double mean_over(const std::vector<ClassResult>& classes, double (ClassResult::*measure)() const) {
  double sum = 0;
  double count = 0;
  for (const ClassResult& one : classes) {
    if (std::isnan((one.*measure)())) continue;
    sum += (one.*measure)();
    ++count;
  }
  return count > 0 ? sum / count : NAN;
}

void OutputResult::count(int truth, int predicted, int64_t times) {
  classes[truth].count += times;
  classes[predicted].predicted += times;
  if (truth == predicted) classes[truth].right += times;
  confusion[{truth, predicted}] += times;
}

int64_t OutputResult::confused(int truth, int predicted) const {
  const auto found = confusion.find({truth, predicted});
  return found == confusion.end() ? 0 : found->second;
}

std::pair<int, int> count_changes(const std::vector<SampleResult>& before, const std::vector<SampleResult>& after) {
  int better = 0, worse = 0;
  for (size_t place = 0; place < std::min(before.size(), after.size()); ++place) {
    better += after[place].merit > before[place].merit;
    worse += after[place].merit < before[place].merit;
  }
  return {better, worse};
}

}  // namespace hone
