// A single output that is to fire for one class and for nothing else, as a wake word's does. Accuracy says little
// of it. What counts is how many it hears at a cutoff that lets few others through.
#include <functional>

#include "engine/data/labels.h"
#include "engine/data/text.h"
#include "engine/format/front_end_entry.h"
#include "engine/model/error.h"
#include "engine/problems/class_outputs.h"
#include "engine/problems/classes.h"
#include "engine/problems/course.h"

namespace hone {
namespace {

constexpr int kCutoffSteps = 100;

float cutoff_at(int step) { return static_cast<float>(step) / kCutoffSteps; }

/// The step of the spec's cutoff, or 0 if it has none.
int given_step(const OutputSpec& spec) {
  return spec.cutoff > 0
             ? static_cast<int>(std::clamp(std::round(spec.cutoff * kCutoffSteps), 1.0, kCutoffSteps - 1.0))
             : 0;
}

OneClass judged(float score, int step) {
  const bool fires = score > (step > 0 ? cutoff_at(step) : 0.5F);
  return {fires, fires ? score : 1 - score, {1 - score, score}};
}

class TriggerScorer : public Scorer {
 public:
  explicit TriggerScorer(int given) : given_(given) {}

  float add(const Prediction& truth, const Prediction& predicted) override {
    const int wanted = std::get<OneClass>(truth).index;
    const auto& answer = std::get<OneClass>(predicted);
    const int said = judged(share_of_second(answer), given_).index;
    result_.count(wanted, said);
    peaks_.emplace_back(share_of_second(answer), wanted);
    constexpr float kLongSeconds = 10;
    Passes& passes = wanted == 1 ? positives_ : answer.seconds < kLongSeconds ? others_ : recordings_;
    ++passes.samples;
    passes.hours += answer.seconds / 3600;
    for (int step = 1; step < kCutoffSteps && share_of_second(answer) > cutoff_at(step); ++step) {
      ++passes.firsts[step];
      passes.all[step] += 1 + static_cast<double>(std::ranges::count_if(
                                  answer.repeats, [&](float score) { return score > cutoff_at(step); }));
    }
    return wanted == said ? 1 : 0;
  }

  OutputResult finish() override {
    result_.other_hours = others_.hours + recordings_.hours;
    for (int step = 1; step < kCutoffSteps; ++step) {
      result_.cutoffs.push_back(
          {1.0 * step / kCutoffSteps, positives_.firsts[step] / positives_.samples,
           (others_.firsts[step] + recordings_.firsts[step]) / (others_.samples + recordings_.samples),
           result_.other_hours > 0 ? (others_.all[step] + recordings_.all[step]) / result_.other_hours : NAN});
    }
    const AtCutoff& chosen = result_.cutoffs[(given_ > 0 ? given_ : best_step()) - 1];
    result_.score.metrics = {{"mean_recall", mean_over(result_.classes, &ClassResult::recall)},
                             {"average_precision", average_precision()},
                             {"cutoff", chosen.cutoff},
                             {"recall", chosen.recall},
                             {"false_accept_rate", chosen.false_accept_rate},
                             {"false_accepts_per_hour", chosen.false_accepts_per_hour}};
    std::erase_if(result_.score.metrics, [](const Metric& metric) { return std::isnan(metric.value); });
    return std::move(result_);
  }

 private:
  struct Passes {
    double samples = 0;
    double hours = 0;
    std::vector<double> firsts = std::vector<double>(kCutoffSteps);  ///< By cutoff: the samples that pass it,
    std::vector<double> all = firsts;                                ///< and how often.
  };

  /// Accepting 1% of other words is as bad as missing 10%, and so are two false accepts in an hour of long
  /// recordings. Among the cutoffs that cost about the least, the middle one has the most room on both sides.
  int best_step() const {
    constexpr double kNearlyAsGood = 0.02;
    std::vector<double> costs;
    for (int step = 1; step < kCutoffSteps; ++step) {
      costs.push_back(-positives_.firsts[step] / std::max(1.0, positives_.samples) +
                      10 * others_.firsts[step] / std::max(1.0, others_.samples) +
                      0.05 * recordings_.all[step] / std::max(1e-9, recordings_.hours));
    }
    std::vector<int> good;
    for (int step = 1; step < kCutoffSteps; ++step) {
      if (costs[step - 1] <= std::ranges::min(costs) + kNearlyAsGood) good.push_back(step);
    }
    return good[good.size() / 2];
  }

  /// The mean, over the positive samples, of the precision at their own score.
  double average_precision() {
    std::ranges::sort(peaks_, std::greater());
    double sum = 0;
    double hits = 0;
    double tied = 0;
    for (size_t seen = 1; seen <= peaks_.size(); ++seen) {
      tied += peaks_[seen - 1].second;
      if (seen < peaks_.size() && peaks_[seen].first == peaks_[seen - 1].first) continue;
      hits += tied;
      sum += std::exchange(tied, 0) * hits / static_cast<double>(seen);
    }
    return sum / hits;
  }

  int given_;
  OutputResult result_{.classes = std::vector<ClassResult>(2)};
  std::vector<std::pair<float, int>> peaks_;
  Passes positives_;
  Passes others_;
  Passes recordings_;
};

class TriggerProblem : public ClassProblem {
 public:
  TriggerProblem(const OutputSpec& spec, const Plan& plan, int output) : ClassProblem(spec, plan, output) {
    require(size() == 1, "the model has {} outputs, and not the one of a trigger", size());
  }

  bool fires() const override { return true; }

  Prediction decode(const float* values) const override {
    return judged(unweighted_.probabilities(values, 0).front(), given_step(spec_));
  }

  /// Firmware goes by the file's own output, and after a pass it ignores three quarters of a second.
  Prediction decode_course(const Course& course, const float* pooled) const override {
    constexpr size_t kMostRepeats = 10'000;
    const std::vector<float> scores = course.smoothed(objective_.tensor == objective_.output);
    const float peak = std::ranges::max(scores);
    if (!std::isfinite(peak)) return decode(pooled);
    OneClass answer = judged(peak, given_step(spec_));
    answer.seconds = static_cast<float>(course.seconds);
    const int64_t rest = course.seconds > 0 ? std::lround(0.75 / course.step_seconds) : 0;
    for (int step = kCutoffSteps - 1; step > 0; --step) {
      size_t passes = 0;
      for (int64_t row = 0; peak > cutoff_at(step) && row < std::ssize(scores); ++row) {
        if (scores[row] <= cutoff_at(step)) continue;
        ++passes;
        row += rest;
      }
      if (passes > 1) answer.repeats.resize(std::min(passes - 1, kMostRepeats), cutoff_at(step + 1));
    }
    return answer;
  }

  std::unique_ptr<Scorer> scorer() const override { return std::make_unique<TriggerScorer>(given_step(spec_)); }
  std::string headline() const override { return "average_precision"; }

 private:
  int output_for(const std::string& name) const override {
    const auto known = spec_.class_outputs.find(name);
    return known != spec_.class_outputs.end() ? known->second : find_label({classes_.back()}, name) == 0;
  }
};

bool recognise_trigger(const Fitting& fitting) {
  const Settings& given = fitting.decisions.given();
  if (fitting.size() != 1 || fitting.given().position > 0) return false;
  if (fitting.given().earlier) return fitting.given().earlier->problem == "trigger";
  if (given.has(keys::positive)) return true;
  if (given.has(keys::class_map) || given.has(keys::classes)) return false;
  const bool named = !fitting.annotation() || !fitting.annotation()->class_names.empty();
  if (named && read_front_end_entry(fitting.model()).has(keys::positive)) return true;
  if (!fitting.given().sounds) return false;
  return fitting.annotation() ? !fitting.annotation()->class_names.empty()
                              : fitting.expected_loss() == Loss::BinaryCrossEntropy;
}

/// The class that the model is known for, or the only one whose name does not stand for everything else.
std::string guess_positive(const Fitting& fitting, const std::vector<std::string>& names) {
  const OutputSpec* earlier = fitting.given().earlier;
  std::vector<std::string> known = earlier ? earlier->names : fitting.given().names.for_classes(1);
  if (const auto word = known.empty() ? read_front_end_entry(fitting.model())[keys::positive] : std::nullopt)
    known = {*word};
  if (!known.empty() && (!fitting.given().may_edit || earlier || find_label(names, known.back()) != kNone))
    return known.back();
  std::vector<std::string> words = names;
  std::erase_if(words, [](const std::string& name) {
    return folded(name).starts_with("not") || folded(name).starts_with("neg") || name == "0" ||
           find_label({"background", "noise", "silence", "unknown", "other", "others", "unlabelled"}, name) !=
               kNone;
  });
  require(words.size() == 1 || !fitting.annotation(),
          "the model has a single output, and the data has the classes {}. Name the one that it detects with {}",
          list_of(names), keys::positive);
  return words.empty() ? "" : words.front();
}

void fit_trigger(Fitting& fitting, OutputSpec& spec) {
  Decisions& decisions = fitting.decisions;
  std::vector<std::string> names;
  if (fitting.annotation())
    names = class_of_samples(*fitting.given().datasets.front(), *fitting.annotation(), fitting.edits);
  std::ranges::sort(names, natural_less);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  if (fitting.given().names.given) decisions.mark_obeyed(keys::labels);
  std::string positive = decisions.given().has(keys::positive) ? decisions.obey(keys::positive).value_or("")
                                                               : guess_positive(fitting, names);
  const int found = find_label(names, positive);
  // A file may be scored on recordings without its word.
  require(found != kNone || names.empty() || (!fitting.given().may_edit && !decisions.given().has(keys::positive)),
          "{} is none of the data's classes, {}", keys::positive.with(positive), list_of(names));
  require(names.size() > 1 || !fitting.given().may_edit,
          "the data has only {}. Add samples of what must not pass for it", in_quotes(positive));
  if (found != kNone) positive = names[found];
  if (!positive.empty()) spec.names = {"not " + positive, positive};
  for (const std::string& name : names) spec.class_outputs[name] = name == positive;
  fitting.choose_loss(spec, Loss::BinaryCrossEntropy);
  require(spec.loss == Loss::BinaryCrossEntropy, "an output that detects one class needs {}",
          keys::loss.with("bce"));
  const std::optional<double> own =
      fitting.given().may_edit ? std::nullopt : read_front_end_entry(fitting.model())[keys::cutoff];
  spec.cutoff = decisions.obey(keys::cutoff).value_or(own.value_or(0));
  if (own && !decisions.given().has(keys::cutoff))
    decisions.note("The cutoff is the file's own, {:.2f}. {} overrules it.", *own, keys::cutoff);
  if (names.empty()) return;
  decisions.record(keys::positive, positive);
  decisions.note("The output detects {}, against all other classes.", in_quotes(positive));
  if (fitting.given().may_edit && fitting.given().sounds) spec.silence = spec.unknown = 0;
}

}  // namespace

ProblemKind trigger_problem() {
  return {"trigger", recognise_trigger, fit_trigger, make_problem_of<TriggerProblem>};
}

}  // namespace hone
