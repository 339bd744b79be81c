#pragma once

#include <QWidget>

#include "ui/data/audit_list.h"
#include "ui/data/sample_scores.h"

class QComboBox;
class QLabel;
class QSlider;

namespace hone::ui {

/// Chooses which samples are shown, and in what order.
class SampleFilter : public QWidget {
  Q_OBJECT

 public:
  explicit SampleFilter(SampleScores& scores);

  /// The slider that limits the loss or the confidence, for the page to place.
  QWidget* limit_bar() const { return limit_bar_; }
  bool shows_skipped() const;
  /// Of one output's class, or of all for kNone. May start an audit or scoring, after which it emits changed().
  std::vector<SampleEntry> entries(const std::shared_ptr<const Setup>& task, int output);
  /// What to say in place of those, if there are none.
  const QString& if_none() const { return if_none_; }

 Q_SIGNALS:
  void changed();

 private:
  std::vector<SampleEntry> shown_entries(const std::shared_ptr<const Setup>& task, int output);
  void order_by_score(const Task& task, std::vector<SampleEntry>& entries);

  SampleScores& scores_;
  QComboBox* shown_;
  QComboBox* order_;
  QSlider* limit_;
  QLabel* limit_text_;
  QWidget* limit_bar_;
  QString if_none_;
  AuditList audit_;
};

}  // namespace hone::ui
