#include "ui/results/confusion_model.h"

#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace hone::ui {

void ConfusionModel::show_result(std::shared_ptr<const RunResult> result) {
  beginResetModel();
  result_ = result && !result->after.confusion.empty() ? std::move(result) : nullptr;
  outputs_.clear();
  for (int index = 0; result_ && index < std::ssize(result_->after.classes); ++index) {
    const ClassResult& one = result_->after.classes[index];
    if (one.count > 0 || !std::isnan(one.precision)) outputs_.push_back(index);
  }
  endResetModel();
}

QVariant ConfusionModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (role == Qt::TextAlignmentRole && orientation == Qt::Vertical) return int{Qt::AlignRight | Qt::AlignVCenter};
  const int index = output(section);
  if (role == Qt::ToolTipRole && index != kNone) return plain_tip(qt(result_->task.classes[index]));
  if (role != Qt::DisplayRole) return {};
  if (index == kNone) return orientation == Qt::Horizontal ? tr("Recall") : tr("Precision");
  // Columns go by number, since names would not fit above them.
  return orientation == Qt::Horizontal ? QString::number(index)
                                       : qt(result_->task.classes[index]).left(18) + "  " + QString::number(index);
}

QVariant ConfusionModel::data(const QModelIndex& at, int role) const {
  if (role == Qt::TextAlignmentRole) return Qt::AlignCenter;
  const Evaluation& scores = result_->after;
  const int truth = output(at.row());
  const int predicted = output(at.column());
  if (truth == kNone || predicted == kNone) {
    if (role == Qt::ForegroundRole) return theme().muted;
    if (truth == predicted || role != Qt::DisplayRole) return {};
    const double share = truth == kNone ? scores.classes[predicted].precision : scores.classes[truth].recall;
    return std::isnan(share) ? percent_text(share) : QString::number(100 * share, 'f', 0) + '%';
  }
  const auto count = static_cast<qlonglong>(scores.confusion[truth][predicted]);
  if (count == 0) return {};
  const double share = static_cast<double>(count) / static_cast<double>(scores.classes[truth].count);
  const QColor fill =
      blend(theme().surface, truth == predicted ? theme().accent : theme().gradient, 0.12 + 0.88 * share);
  switch (role) {
    case Qt::DisplayRole: return count;
    case Qt::BackgroundRole: return fill;
    case Qt::ForegroundRole: return ink_on(fill);
    case Qt::ToolTipRole:
      return plain_tip(
          tr("%1 taken for %2: %3")
              .arg(qt(result_->task.classes[truth]), qt(result_->task.classes[predicted]), whole_text(count)));
    default: return {};
  }
}

}  // namespace hone::ui
