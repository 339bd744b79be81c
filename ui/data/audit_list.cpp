#include "ui/data/audit_list.h"

#include "engine/setup/load_data.h"
#include "ui/style/text.h"

namespace hone::ui {
namespace {

SampleEntry audited_entry(const Task& task, int sample, const QString& detail) {
  if (is_excluded(task.spec.data.edits, *task.train.dataset, sample)) return {Part::Excluded, sample};
  return {Part::Training, sample, detail};
}

}  // namespace

AuditList::AuditList() {
  connect(&worker_, &Worker::failed, this, [this](const QString& message) {
    state_ = message;
    Q_EMIT changed();
  });
}

void AuditList::forget() {
  worker_.cancel();
  dataset_ = nullptr;
  found_ = {};
}

void AuditList::want(const std::shared_ptr<const Task>& task) {
  if (dataset_ == task->train.dataset) return;
  forget();
  dataset_ = task->train.dataset;
  classes_ = task->classes();
  state_ = tr("Judging each sample by the others…");
  worker_.run([task](const Progress& progress) { return audit(*task, progress); },
              [this](Audit found) {
                found_ = std::move(found);
                state_ = tr("There are none.");
                Q_EMIT changed();
              });
}

std::vector<SampleEntry> AuditList::suspects(const Task& task) const {
  std::vector<SampleEntry> entries;
  for (const Suspect& suspect : found_.suspects)
    entries.push_back(audited_entry(task, suspect.sample, tr("%1?").arg(qt(classes_[suspect.suggested]))));
  return entries;
}

std::vector<SampleEntry> AuditList::duplicates(const Task& task) const {
  std::vector<SampleEntry> entries;
  for (size_t set = 0; set < found_.duplicates.size(); ++set) {
    for (const int sample : found_.duplicates[set])
      entries.push_back(audited_entry(task, sample, tr("set %1").arg(set + 1)));
  }
  return entries;
}

std::vector<SampleEntry> AuditList::outliers(const Task& task) const {
  std::vector<SampleEntry> entries;
  for (const int sample : found_.outliers) entries.push_back(audited_entry(task, sample, tr("unlike others")));
  return entries;
}

}  // namespace hone::ui
