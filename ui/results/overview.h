// The part of Results that depends on the kind of Prediction.
#pragma once

#include <QWidget>

#include "ui/jobs/review.h"

namespace hone::ui {

/// Sums up one output of a run, and may let the user choose some of its samples.
class Overview : public QWidget {
  Q_OBJECT
 public:
  /// Whether it is the view for results like this one.
  virtual bool suits(const OutputResult& result) const = 0;
  virtual void show_result(const std::shared_ptr<const RunResult>& result, size_t output) = 0;
  /// Whether the user's choice in this view covers a sample. False for all while nothing is chosen.
  virtual bool covers(const SampleResult& /*sample*/) const { return false; }
  virtual QString choice_title() const { return tr("Selected cell"); }
  /// The samples are listed from the highest down.
  virtual double badness(const SampleResult& sample) const { return sample.loss; }
  /// What to say under a sample in place of its answer. Usually empty.
  virtual QString caption(const SampleResult& /*sample*/) const { return {}; }
  /// The user has picked one of the scored samples, or kNone.
  virtual void show_sample(int /*sample*/) {}

 Q_SIGNALS:
  void choice_changed();
};

template <class Kind>
bool answers_are(const OutputResult& result) {
  return std::holds_alternative<Kind>(result.samples.front().predicted);
}

// One for each kind.
Overview* new_box_view();
Overview* new_confusion_view();
Overview* new_cutoff_view();
Overview* new_label_view();
Overview* new_mask_view();
Overview* new_scatter_view();

}  // namespace hone::ui
