#pragma once

#include <QComboBox>

#include "ui/jobs/review.h"

namespace hone::ui {

/// Chooses what the current run is scored on: its own held-out samples, the test data, or any other.
class ScoredChoice : public QComboBox {
  Q_OBJECT

 public:
  ScoredChoice(const Document& document, const Review& review);

  /// On the chosen samples. Null while the review has none.
  const std::shared_ptr<const RunResult>& result() const { return result_; }
  /// As "150 validation samples".
  QString samples_text() const;

 Q_SIGNALS:
  void result_changed();
  /// That it is scoring, or why it could not.
  void said(const QString& text);

 private:
  void show_own();
  void choose(int item);

  const Document& document_;
  const Review& review_;
  std::shared_ptr<const RunResult> result_;
  QString other_;  ///< The name of the other data.
  Worker worker_;
};

}  // namespace hone::ui
