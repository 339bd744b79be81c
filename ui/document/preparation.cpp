#include "ui/document/preparation.h"

#include <utility>

namespace hone::ui {

Preparation::Preparation() {
  connect(&checker_, &Worker::failed, this, [this] { prepare(settings_); });
  connect(&preparer_, &Worker::progressed, this, &Preparation::progressed);
  connect(&preparer_, &Worker::failed, this, [this](const QString& message) { adopt(nullptr, message); });
}

void Preparation::prepare(const Settings& settings) {
  settings_ = settings;
  checker_.cancel();
  estimator_.cancel();
  cost_.reset();
  if (!settings.has(keys::data)) {
    preparer_.cancel();
    return adopt(nullptr, {});
  }
  preparer_.run([settings, lender = lender_](
                    const Progress& progress) { return hone::prepare(settings, progress, lender.get()); },
                [this](Setup task) { adopt(std::make_shared<const Setup>(std::move(task)), {}); });
  Q_EMIT cost_changed();
}

void Preparation::refresh() {
  if (!settings_.has(keys::data) || busy()) return;
  checker_.run([task = task_](const Progress&) { return task && task->is_current(); },
               [this](bool current) {
                 if (!current) prepare(settings_);
               });
}

void Preparation::take_if_newer(const std::shared_ptr<const Setup>& task) {
  // A run that is carried on has the spec that it began with, which today's settings need not give.
  if (task->data_key.empty() || task->settings != settings_ || !task_ || task_->stamps == task->stamps || busy())
    return;
  cost_.reset();
  adopt(task, {});
}

void Preparation::forget() {
  task_ = lender_ = nullptr;
  problem_.clear();
}

void Preparation::hold_estimates(bool held) {
  if (std::exchange(estimates_held_, held) != held) estimate_cost();
}

void Preparation::adopt(std::shared_ptr<const Setup> task, const QString& problem) {
  const bool other_data = !task || !task_ || task->train.dataset != task_->train.dataset;
  task_ = std::move(task);
  problem_ = problem;
  if (task_) lender_ = task_;
  estimate_cost();
  Q_EMIT task_changed(other_data);
  Q_EMIT cost_changed();
}

void Preparation::estimate_cost() {
  if (!task_ || cost_ || estimates_held_ || busy()) return;
  estimator_.run([task = task_](const Progress&) { return estimate(*task); },
                 [this](Estimate cost) {
                   cost_ = cost;
                   Q_EMIT cost_changed();
                 });
}

}  // namespace hone::ui
