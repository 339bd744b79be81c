// For one class in each answer.
#include <QHeaderView>
#include <QTableView>

#include <QPainter>
#include "ui/results/confusion_model.h"
#include "ui/results/overview.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

/// Turns the names that do not fit above their columns.
class TurningHeader : public QHeaderView {
 public:
  TurningHeader() : QHeaderView(Qt::Horizontal) {}

 private:
  static constexpr int kMostUpright = 7;

  QString name(int section) const { return model()->headerData(section, Qt::Horizontal).toString(); }

  QSize sectionSizeFromContents(int section) const override {
    const QSize upright = QHeaderView::sectionSizeFromContents(section);
    if (count() <= kMostUpright) return upright;
    return {upright.height(), std::min(fontMetrics().horizontalAdvance(name(section)) + 2 * kGrid, 14 * kGrid)};
  }

  void paintSection(QPainter* painter, const QRect& place, int section) const override {
    const bool turned = count() > kMostUpright;
    const QRect room = turned ? QRect(kGrid, 0, place.height() - kGrid, place.width()) : QRect({}, place.size());
    painter->translate(turned ? place.bottomLeft() : place.topLeft());
    painter->rotate(turned ? -90 : 0);
    painter->setPen(theme().muted);
    painter->drawText(room, turned ? Qt::AlignVCenter : Qt::AlignCenter,
                      fontMetrics().elidedText(name(section), Qt::ElideRight, room.width()));
  }
};

class ConfusionView : public Overview {
 public:
  ConfusionView() : matrix_(named(new QTableView, tr("Confusion matrix"))) {
    matrix_->setHorizontalHeader(new TurningHeader);
    matrix_->horizontalHeader()->setSectionsClickable(true);
    matrix_->setModel(&model_);
    style_table(matrix_);
    matrix_->setSelectionBehavior(QTableView::SelectItems);
    matrix_->setSelectionMode(QTableView::SingleSelection);
    matrix_->setFont(ui::font(Type::Small));
    matrix_->setTextElideMode(Qt::ElideNone);
    matrix_->verticalHeader()->show();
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
