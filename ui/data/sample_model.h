#pragma once

#include <QAbstractTableModel>
#include <QCache>
#include <QImage>

#include "engine/setup/task.h"
#include "ui/threads/worker.h"

namespace hone::ui {

inline constexpr int kThumbnailSide = 80;

enum class Part { Training, Validation, Excluded };

struct SampleEntry {
  Part part = Part::Training;
  int index = 0;   ///< In that part's dataset.
  QString detail;  ///< In place of the part's name.

  bool operator==(const SampleEntry&) const = default;
};

const Examples& examples_of(const Task& task, Part part);
/// Tells the same sample in tasks that have read the same files.
std::string sample_key(const Task& task, const SampleEntry& entry);
/// A sample's class, its labels or its few targets.
QString target_text(const Task& task, const SampleEntry& entry);

/// Samples as rows. Thumbnails are made in the background when a view asks, and only the latest are kept.
class SampleModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  enum Column { Name, Target, Detail, FirstFeature };
  static constexpr int kThumbnailRole = Qt::UserRole;
  static constexpr int kCacheBytes = 32 << 20;

  void show_samples(std::shared_ptr<const Task> task, std::vector<SampleEntry> entries);
  /// Only while there are entries.
  const Task& task() const { return *task_; }
  const std::vector<SampleEntry>& entries() const { return entries_; }
  /// Whether the samples are better read as numbers than seen.
  bool tabular() const {
    return task_ && !task_->train.dataset->feature_names.empty() && task_->train.dataset->rows.empty();
  }
  bool loading() const { return worker_.busy() || !wanted_.isEmpty(); }

  int rowCount(const QModelIndex& = {}) const override { return static_cast<int>(entries_.size()); }
  int columnCount(const QModelIndex& = {}) const override;
  QVariant headerData(int section, Qt::Orientation, int role) const override;
  QVariant data(const QModelIndex& at, int role) const override;

 Q_SIGNALS:
  /// In place of dataChanged(), on which a list view would lay all its items out again.
  void thumbnails_ready();

 private:
  void load_wanted();

  std::shared_ptr<const Task> task_;
  std::vector<SampleEntry> entries_;
  QCache<int, QImage> thumbnails_{kCacheBytes};
  mutable QList<int> wanted_;  ///< Rows, the latest last.
  Worker worker_;
};

}  // namespace hone::ui
