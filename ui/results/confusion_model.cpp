#include "ui/results/confusion_model.h"

#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace hone::ui {

void ConfusionModel::show_result(const std::shared_ptr<const RunResult>& result, size_t output) {
  beginResetModel();
  result_ = result ? std::shared_ptr<const OutputResult>(result, &result->after.outputs[output]) : nullptr;
  names_ = result ? result->task.problems[output]->classes() : std::vector<std::string>();
  outputs_.clear();
  for (int index = 0; result_ && index < std::ssize(result_->classes); ++index) {
    if (result_->classes[index].occurs()) outputs_.push_back(index);
  }
  endResetModel();
}

QVariant ConfusionModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (role == Qt::TextAlignmentRole && orientation == Qt::Vertical) return int{Qt::AlignRight | Qt::AlignVCenter};
  const int index = output(section);
  if (role == Qt::ToolTipRole && index != kNone) return plain_tip(qt(names_[index]));
  if (role != Qt::DisplayRole) return {};
  if (index == kNone) return orientation == Qt::Horizontal ? tr("Recall") : tr("Precision");
  return qt(names_[index]).left(18);
}

QVariant ConfusionModel::data(const QModelIndex& at, int role) const {
  if (role == Qt::TextAlignmentRole) return Qt::AlignCenter;
  const OutputResult& scores = *result_;
  const int truth = output(at.row());
  const int predicted = output(at.column());
  if (truth == kNone || predicted == kNone) {
    if (role == Qt::ForegroundRole) return theme().muted;
    if (truth == predicted || role != Qt::DisplayRole) return {};
    const double share = truth == kNone ? scores.classes[predicted].precision() : scores.classes[truth].recall();
    return std::isnan(share) ? percent_text(share) : QString::number(100 * share, 'f', 0) + '%';
  }
  const auto count = static_cast<qlonglong>(scores.confused(truth, predicted));
  if (count == 0) return {};
  const double share = static_cast<double>(count) / static_cast<double>(scores.classes[truth].count);
  const QColor fill =
      blend(theme().surface, truth == predicted ? theme().accent : theme().gradient, 0.12 + 0.88 * share);
  switch (role) {
    case Qt::DisplayRole: return count;
    case Qt::BackgroundRole: return fill;
    case Qt::ForegroundRole: return ink_on(fill);
    case Qt::ToolTipRole:
      return plain_tip(tr("%1 taken for %2: %3").arg(qt(names_[truth]), qt(names_[predicted]), whole_text(count)));
    default: return {};
  }
}

}  // namespace hone::ui
