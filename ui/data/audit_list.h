#pragma once

#include "engine/jobs/examine/audit.h"
#include "ui/data/sample_model.h"

namespace hone::ui {

/// An audit of the data. It outlasts edits, so that the list stays in place while the user works through it.
class AuditList : public QObject {
  Q_OBJECT

 public:
  AuditList();

  /// Starts an audit, unless that of this data is there or under way.
  void want(const std::shared_ptr<const Task>& task);
  void forget();
  /// The likeliest first, or set by set.
  std::vector<SampleEntry> suspects(const Task& task) const;
  std::vector<SampleEntry> duplicates(const Task& task) const;
  std::vector<SampleEntry> outliers(const Task& task) const;
  /// What to say in place of an empty list.
  const QString& state() const { return state_; }

 Q_SIGNALS:
  void changed();

 private:
  std::shared_ptr<const Dataset> dataset_;
  Audit found_;
  std::vector<std::string> classes_;  ///< At the time of the audit.
  QString state_;
  Worker worker_;
};

}  // namespace hone::ui
