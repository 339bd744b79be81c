#pragma once

#include "engine/jobs/prepare.h"
#include "ui/threads/worker.h"

namespace hone::ui {

/// Keeps a task and its cost up to date with some settings, in the background.
class Preparation : public QObject {
  Q_OBJECT
 public:
  Preparation();

  void prepare(const Settings& settings);
  /// Prepares again if the data's files have changed, or if the data did not fit.
  void refresh();
  /// Takes a run's task if it has the same settings, and found that the files had changed.
  void take_if_newer(const std::shared_ptr<const Setup>& task);
  /// Drops the task and its decoded data.
  void forget();
  void hold_estimates(bool held);

  bool busy() const { return preparer_.busy(); }
  const std::shared_ptr<const Setup>& task() const { return task_; }
  const QString& problem() const { return problem_; }
  const std::optional<Estimate>& cost() const { return cost_; }

 Q_SIGNALS:
  void task_changed(bool other_data);
  void cost_changed();
  void progressed(const QString& activity, qint64 done, qint64 total);

 private:
  void adopt(std::shared_ptr<const Setup> task, const QString& problem);
  void estimate_cost();

  Settings settings_;
  std::shared_ptr<const Setup> task_;
  std::shared_ptr<const Setup> lender_;  ///< The last task that was made, for its decoded data.
  QString problem_;
  std::optional<Estimate> cost_;
  bool estimates_held_ = false;
  Worker checker_;
  Worker preparer_;
  Worker estimator_;
};

}  // namespace hone::ui
