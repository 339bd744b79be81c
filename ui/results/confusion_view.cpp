// For one class in each answer.
#include <QHeaderView>
#include <QTableView>

#include "ui/results/confusion_model.h"
#include "ui/results/overview.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

class ConfusionView : public Overview {
 public:
  ConfusionView() : matrix_(named(new QTableView, tr("Confusion matrix"))) {
    matrix_->setModel(&model_);
    style_table(matrix_);
    matrix_->setSelectionBehavior(QTableView::SelectItems);
    matrix_->setSelectionMode(QTableView::SingleSelection);
    matrix_->setFont(ui::font(Type::Small));
    matrix_->setTextElideMode(Qt::ElideNone);
    matrix_->verticalHeader()->show();
    matrix_->horizontalHeader()->setDefaultAlignment(Qt::AlignCenter);
    matrix_->horizontalHeader()->setProperty("narrow", true);
    matrix_->horizontalHeader()->setMinimumSectionSize(8 * kGrid + 2);
    for (QHeaderView* header : {matrix_->horizontalHeader(), matrix_->verticalHeader()})
      header->setSectionResizeMode(QHeaderView::Stretch);
    QLabel* caption = muted_label(tr("True class down, predicted across. Click a cell."));
    caption->setMinimumSize(1, 6 * kGrid);
    setLayout(column({{caption}, {matrix_, 1}}, 0, 1));
    connect(matrix_->selectionModel(), &QItemSelectionModel::selectionChanged, this, &Overview::choice_changed);
  }

  bool suits(const OutputResult& result) const override { return answers_are<OneClass>(result); }

  void show_result(const std::shared_ptr<const RunResult>& result, size_t output) override {
    model_.show_result(result, output);
  }

  bool covers(const SampleResult& sample) const override {
    const QModelIndex cell = matrix_->selectionModel()->selectedIndexes().value(0);
    const auto in_section = [&](int section, const Prediction& prediction) {
      return model_.output(section) == kNone || model_.output(section) == std::get<OneClass>(prediction).index;
    };
    return cell.isValid() && in_section(cell.row(), sample.truth) && in_section(cell.column(), sample.predicted);
  }

 private:
  ConfusionModel model_;
  QTableView* matrix_;
};

}  // namespace

Overview* new_confusion_view() { return new ConfusionView; }

}  // namespace hone::ui
