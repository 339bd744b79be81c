#include "engine/search/standings.h"

#include <algorithm>
#include <numeric>

#include "engine/model/random.h"

namespace hone {
namespace {

struct Piles {
  std::vector<double> merits = std::vector<double>(FoldResult::kPiles);
  std::vector<double> counts = merits;

  Piles(const Trial& trial, int folds) {
    for (const FoldResult& result : trial.results) {
      for (int pile = 0; result.fold < folds && pile < FoldResult::kPiles; ++pile) {
        merits[pile] += result.merits[pile];
        counts[pile] += static_cast<double>(result.counts[pile]);
      }
    }
  }

  /// Of the mean merit, if the piles are independent.
  double standard_error() const {
    const double count = std::reduce(counts.begin(), counts.end());
    const double mean = std::reduce(merits.begin(), merits.end()) / count;
    const auto used = static_cast<double>(FoldResult::kPiles - std::ranges::count(counts, 0));
    double squares = 0;
    for (int pile = 0; pile < FoldResult::kPiles; ++pile)
      squares += std::pow(merits[pile] - mean * counts[pile], 2);
    return std::sqrt(squares * used / (used - 1)) / count;
  }
};

bool is_finished(const Trial& trial) { return trial.state == TrialState::Finished; }

}  // namespace

Standing standing_of(const SearchState& search, const Trial& trial, int folds) {
  Standing standing;
  double score = 0, loss = 0;
  for (const FoldResult& result : trial.results) {
    if (result.fold >= folds) continue;
    const int64_t samples = std::reduce(result.counts.begin(), result.counts.end());
    score += result.score * static_cast<double>(samples);
    loss += result.loss * static_cast<double>(samples);
    standing.samples += samples;
    ++standing.folds;
  }
  if (standing.samples == 0) return standing;
  const auto samples = static_cast<double>(standing.samples);
  standing.score.loss = loss / samples;
  if (search.headline != "loss") standing.score.metrics = {{search.headline, score / samples}};
  const double value = standing.score[search.headline], reach = 1.96 * Piles(trial, folds).standard_error();
  std::tie(standing.low, standing.high) = std::pair(std::max(0.0, value - reach), value + reach);
  if (search.headline != "loss") standing.high = std::min(standing.high, 1.0);
  if (search.headline != "accuracy") return standing;
  // A few piles may happen to agree, which does not make the samples more.
  const auto [low, high] = confidence_interval(value, samples);
  std::tie(standing.low, standing.high) =
      std::pair(std::fmin(low, reach > 0 ? standing.low : low), std::fmax(high, standing.high));
  return standing;
}

double shown_score(const SearchState& search, const Trial& trial) {
  if (!trial.results.empty() || trial.rungs.empty()) return standing_of(search, trial).score[search.headline];
  return search.headline == "loss" ? -trial.rungs.back() : trial.rungs.back();
}

int best_trial(const SearchState& search) {
  int best = kNone;
  Score highest;
  for (int index = 0; index < std::ssize(search.trials); ++index) {
    const Trial& trial = search.trials[index];
    const Score score = standing_of(search, trial).score;
    if (is_finished(trial) && search.fits(trial) && beats(score, highest, search.headline))
      std::tie(best, highest) = std::tie(index, score);
  }
  return best;
}

std::vector<int> size_front(const SearchState& search) {
  std::set<int64_t> sizes;
  for (const Trial& trial : search.trials) sizes.insert(search.bytes_of(trial));
  std::vector<int> front;
  SearchState limited = search;
  for (const int64_t size : sizes) {
    limited.most_bytes = size;
    const int best = best_trial(limited);
    if (best != kNone && (front.empty() || front.back() != best)) front.push_back(best);
  }
  return front;
}

Lead lead_of(const SearchState& search, int trial) {
  constexpr int kDraws = 20'000;
  const auto score = [&](int index) { return standing_of(search, search.trials[index]).score[search.headline]; };
  Lead lead{(score(trial) - score(0)) * (search.headline == "loss" ? -1 : 1)};
  std::vector<double> differences = Piles(search.trials[trial], search.folds).merits;
  std::ranges::transform(differences, Piles(search.trials[0], search.folds).merits, differences.begin(),
                         std::minus());
  const double found = std::reduce(differences.begin(), differences.end());
  Random random(0);
  int as_large = 1;
  for (int draw = 1; draw < kDraws; ++draw) {
    double sum = 0;
    for (const double difference : differences) sum += random.next() % 2 == 0 ? difference : -difference;
    as_large += !(sum < found - 1e-9);
  }
  lead.p_value =
      std::min(1.0, static_cast<double>(as_large * std::max<ptrdiff_t>(1, std::ssize(search.trials) - 1)) / kDraws);
  return lead;
}

std::vector<std::string> describe_verdict(const SearchState& search) {
  const int best = best_trial(search);
  if (best == kNone) return {};
  const Standing standing = standing_of(search, search.trials[best]);
  const std::string metric = metric_title(search.headline);
  std::vector<std::string> lines{fmt::format(
      "Trial {}{} is the best: {} {:.3f} (95% interval {:.3f} to {:.3f}) on {}.", best + 1,
      best == 0 ? ", the default recipe," : "", metric, standing.score[search.headline], standing.low,
      standing.high, describe_basis(search.folds > 1 ? Basis::OutOfFold : Basis::Validation, standing.samples))};
  if (best == 0 || !is_finished(search.trials[0])) return lines;
  const Lead lead = lead_of(search, best);
  lines.push_back(
      lead.gain < 0 ? fmt::format("The default recipe is {:.3f} better, but its file is too large.", -lead.gain)
                    : fmt::format("Its lead of {:.3f} over the default recipe {} (paired test, p = {:.2g}).",
                                  lead.gain, lead.is_real() ? "is more than noise" : "may be noise", lead.p_value));
  return lines;
}

}  // namespace hone
