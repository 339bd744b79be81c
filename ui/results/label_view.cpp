// For any number of labels in each answer.
#include <QTableWidget>
#include <algorithm>

#include "ui/results/class_table.h"
#include "ui/results/overview.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

class LabelView : public Overview {
 public:
  LabelView() : table_(plain_table(tr("Scores by label"))) {
    table_->setFont(ui::font(Type::Small));
    QLabel* caption = muted_label(tr("Click a label for the samples that have it, or were given it."));
    caption->setMinimumSize(1, 6 * kGrid);
    setLayout(column({{caption}, {table_, 1}}, 0, 1));
    connect(table_, &QTableWidget::itemSelectionChanged, this, &Overview::choice_changed);
  }

  bool suits(const OutputResult& result) const override { return answers_are<Labels>(result); }

  void show_result(const std::shared_ptr<const RunResult>& result, size_t output) override {
    // Where labels are given for each of several positions, a sample has no one set of them.
    const Problem& problem = *result->task.problems[output];
    table_->setSelectionMode(problem.size() == std::ssize(problem.classes()) ? QTableView::SingleSelection
                                                                             : QTableView::NoSelection);
    labels_ = list_classes(table_, *result, output, {tr("Label"), tr("Samples"), tr("F1")}, &ClassResult::f1);
  }

  bool covers(const SampleResult& sample) const override {
    const QModelIndex chosen = table_->selectionModel()->selectedRows().value(0);
    const auto has_it = [&](const Prediction& prediction) {
      return std::ranges::binary_search(std::get<Labels>(prediction).present, labels_[chosen.row()]);
    };
    return chosen.isValid() && (has_it(sample.truth) || has_it(sample.predicted));
  }

 private:
  QTableWidget* table_;
  std::vector<int> labels_;  ///< Of each row.
};

}  // namespace

Overview* new_label_view() { return new LabelView; }

}  // namespace hone::ui
