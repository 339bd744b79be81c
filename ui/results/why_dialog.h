#pragma once

#include <QDialog>

#include "ui/data/sample_model.h"
#include "ui/jobs/review.h"

namespace hone::ui {

/// What a run's answer for one sample rests on, beside the original's, and the training samples most like it.
class WhyDialog : public QDialog {
  Q_OBJECT

 public:
  WhyDialog(const std::shared_ptr<const RunResult>& result, const SampleEntry& entry, QWidget* parent);

 private:
  Worker worker_;
};

}  // namespace hone::ui
