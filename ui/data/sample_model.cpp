#include "ui/data/sample_model.h"

#include <QGuiApplication>

#include "engine/model/error.h"
#include "ui/data/prediction_text.h"
#include "ui/data/sample_picture.h"
#include "ui/style/text.h"

namespace hone::ui {
namespace {

/// More than a screenful. Rows that were scrolled past are forgotten.
constexpr int kMostWanted = 400;
constexpr int kRowsAtOnce = 12;

}  // namespace

const Examples& examples_of(const Task& task, Part part) {
  return part == Part::Validation ? task.validation : task.train;
}

std::string sample_key(const Task& task, const SampleEntry& entry) {
  const Examples& examples = examples_of(task, entry.part);
  return (examples.dataset == task.train.dataset ? "+" : "-") + examples.dataset->name(entry.index);
}

QString target_text(const Task& task, const SampleEntry& entry) {
  constexpr int64_t kMostValues = 1024;
  const Examples& examples = examples_of(task, entry.part);
  const Problem& problem = *task.problems.front();
  if (!examples.classes().empty()) {
    const int output = examples.classes()[entry.index];
    return output == kNone ? QString() : qt(problem.classes()[output]);
  }
  if (!examples.targets.front().values || (problem.size() > kMostValues && !has_boxes(examples))) return {};
  try {
    return prediction_text(problem, examples.truth(0, entry.index));
  } catch (const Error&) {
    // The preview says what is wrong with it.
    return {};
  }
}

void SampleModel::show_samples(std::shared_ptr<const Task> task, std::vector<SampleEntry> entries) {
  // A change of settings that leaves the samples alone also leaves the view where it is.
  if (task && task_ && task->train.dataset == task_->train.dataset &&
      task->validation.dataset == task_->validation.dataset && entries == entries_) {
    if (has_boxes(task->train) && task->spec.data.edits != task_->spec.data.edits) {
      worker_.cancel();
      thumbnails_.clear();
    }
    task_ = std::move(task);
    if (!entries_.empty()) Q_EMIT dataChanged(index(0, 0), index(rowCount() - 1, Detail));
    return;
  }
  beginResetModel();
  worker_.cancel();
  task_ = std::move(task);
  entries_ = std::move(entries);
  thumbnails_.clear();
  wanted_.clear();
  endResetModel();
}

int SampleModel::columnCount(const QModelIndex&) const {
  return FirstFeature + (tabular() ? static_cast<int>(task_->train.dataset->feature_names.size()) : 0);
}

QVariant SampleModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (role != Qt::DisplayRole || orientation != Qt::Horizontal) return {};
  if (section >= FirstFeature) return qt(task_->train.dataset->feature_names[section - FirstFeature]);
  return QStringList{tr("Sample"), tr("Target"), {}}[section];
}

QVariant SampleModel::data(const QModelIndex& at, int role) const {
  const SampleEntry& entry = entries_[at.row()];
  const Dataset& dataset = *examples_of(*task_, entry.part).dataset;
  if (role == kThumbnailRole) {
    if (const QImage* image = thumbnails_.object(at.row())) return *image;
    if (wanted_.isEmpty()) {
      QMetaObject::invokeMethod(const_cast<SampleModel*>(this), &SampleModel::load_wanted, Qt::QueuedConnection);
    }
    if (!wanted_.contains(at.row())) wanted_ << at.row();
    if (wanted_.size() > kMostWanted) wanted_.removeFirst();
    return {};
  }
  if (role == Qt::ToolTipRole) {
    return plain_tip(
        QStringList{qt(dataset.name(entry.index)), target_text(*task_, entry), entry.detail}.join('\n').trimmed());
  }
  if (role != Qt::DisplayRole) return {};
  switch (at.column()) {
    case Name: return qt(dataset.name(entry.index));
    case Target: return target_text(*task_, entry);
    case Detail:
      if (!entry.detail.isEmpty()) return entry.detail;
      return QStringList{tr("training"), tr("validation"), tr("excluded")}[static_cast<int>(entry.part)];
    default: return QString::number(dataset.inputs->at(entry.index).at(at.column() - FirstFeature));
  }
}

void SampleModel::load_wanted() {
  if (worker_.busy()) return;
  std::vector<std::pair<int, SampleEntry>> batch;
  while (!wanted_.isEmpty() && batch.size() < kRowsAtOnce) {
    const int line = wanted_.takeLast();
    if (!thumbnails_.contains(line)) batch.emplace_back(line, entries_[line]);
  }
  if (batch.empty()) return;
  const int side = qRound(kThumbnailSide * qGuiApp->devicePixelRatio());
  worker_.run(
      [task = task_, batch, side](const Progress&) {
        std::vector<QImage> images(batch.size());
        for (size_t place = 0; place < batch.size(); ++place) {
          const SampleEntry& entry = batch[place].second;
          try {
            const QImage image = sample_image(examples_of(*task, entry.part), entry.index);
            images[place] = image.scaled(side, side, Qt::KeepAspectRatio,
                                         image.width() > side ? Qt::SmoothTransformation : Qt::FastTransformation);
          } catch (const Error&) {
            // A photo that has gone stays blank here, and the preview says why.
          }
        }
        return images;
      },
      [this, batch](const std::vector<QImage>& images) {
        for (size_t place = 0; place < batch.size(); ++place) {
          const int line = batch[place].first;
          thumbnails_.insert(line, new QImage(images[place]), images[place].sizeInBytes());
        }
        Q_EMIT thumbnails_ready();
        load_wanted();
      });
}

}  // namespace hone::ui
