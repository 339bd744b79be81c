#include "ui/data/sample_scores.h"

namespace hone::ui {

SampleScores::SampleScores(const Review& review) : review_(review) {
  connect(&review, &Review::result_changed, this, [this] {
    worker_.cancel();
    results_.clear();
    state_.clear();
    Q_EMIT changed();
  });
  connect(&worker_, &Worker::failed, this, [this](const QString& message) {
    state_ = message;
    Q_EMIT changed();
  });
}

QString SampleScores::want() {
  const std::shared_ptr<const RunResult>& result = review_.result();
  if (!result || !result->scored()) return tr("This needs the answers of a run. Press Train.");
  if (!results_.empty() || !state_.isEmpty()) return state_;
  worker_.run(
      [result](const Progress& progress) {
        const Task& file = result->written;
        std::map<std::string, SampleResult> found;
        const auto add = [&](const Evaluation& evaluation, Part part) {
          for (const SampleResult& sample : evaluation.outputs.front().samples)
            found[sample_key(file, {part, sample.sample})] = sample;
        };
        if (result->on_validation()) add(evaluate(file, file.model.graph(), file.train, progress), Part::Training);
        add(result->after, result->on_validation() ? Part::Validation : Part::Training);
        return found;
      },
      [this](std::map<std::string, SampleResult> found) {
        results_ = std::move(found);
        state_.clear();
        Q_EMIT changed();
      });
  return state_ = tr("Scoring the samples…");
}

const SampleResult* SampleScores::find(const Task& task, const SampleEntry& entry) const {
  const auto found = results_.find(sample_key(task, entry));
  return found == results_.end() ? nullptr : &found->second;
}

}  // namespace hone::ui
