#pragma once

#include "ui/data/sample_model.h"
#include "ui/jobs/review.h"

namespace hone::ui {

/// What the current run makes of each sample: its held-out answer where there is one, and else that of its file.
class SampleScores : public QObject {
  Q_OBJECT

 public:
  explicit SampleScores(const Review& review);

  /// Starts scoring, unless that is done or under way. Returns what to say until it is done, and then nothing.
  QString want();
  /// Null for a sample that the run has not seen.
  const SampleResult* find(const Task& task, const SampleEntry& entry) const;

 Q_SIGNALS:
  void changed();

 private:
  const Review& review_;
  std::map<std::string, SampleResult> results_;
  QString state_;
  Worker worker_;
};

}  // namespace hone::ui
