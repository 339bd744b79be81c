#include "ui/inspector/numbers_dialog.h"

#include <QHeaderView>
#include <QPushButton>
#include <QTableView>

#include "engine/jobs/examine/constants.h"
#include "engine/plan/passes.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

class NumbersModel : public QAbstractTableModel {
 public:
  NumbersModel(Shape shape, std::vector<float> values, QObject* parent)
      : QAbstractTableModel(parent), rows_(std::move(shape)), values_(std::move(values)) {
    // A row of numbers reads better down the page.
    if (rows_.size() < 2) return;
    width_ = std::max(1, rows_.back());
    rows_.pop_back();
  }

  int rowCount(const QModelIndex&) const override { return static_cast<int>(values_.size() / width_); }
  int columnCount(const QModelIndex&) const override { return width_; }
  QVariant data(const QModelIndex& at, int role) const override {
    return role == Qt::DisplayRole ? QString::number(values_[size_t{1} * at.row() * width_ + at.column()], 'g', 7)
                                   : QVariant();
  }
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    if (role != Qt::DisplayRole) return {};
    if (orientation == Qt::Horizontal) return section;
    QStringList indices;
    for (auto size = rows_.rbegin(); size != rows_.rend(); section /= *size++)
      indices.prepend(QString::number(section % *size));
    return indices.join(", ");
  }

 private:
  Shape rows_;
  int width_ = 1;
  std::vector<float> values_;
};

}  // namespace

NumbersDialog::NumbersDialog(const std::shared_ptr<const Plan>& plan, int tensor, const Path& model,
                             QWidget* parent)
    : QDialog(parent) {
  const Shape& shape = plan->values[tensor].shape;
  setWindowTitle(tr("Tensor %1, %2").arg(tensor).arg(shape_text(shape)));
  size_dialog(this, 160, 120);
  auto* table = named(new QTableView, tr("Numbers"));
  table->setModel(new NumbersModel(shape, constant_values(*plan, tensor), this));
  style_table(table);
  table->verticalHeader()->show();
  table->horizontalHeader()->setDefaultSectionSize(28 * kGrid);
  auto* problem = new Notice(tr("Saving problem"));
  QPushButton* save = button(tr("Save as .npy…"), [this, plan, tensor, model, problem] {
    const Path file =
        choose_output(this, tr("Save Numbers"), fmt::format("tensor-{}.npy", tensor), tr("Arrays (*.npy)"));
    try {
      if (!file.empty()) write_constant(*plan, tensor, model, file);
    } catch (const std::exception& error) {
      problem->show_text(qt(error.what()));
    }
  });
  setLayout(column({{table, 1}, {problem}, {row({{save}, {}, {button(tr("Close"), [this] { reject(); })}})}}, 4));
}

}  // namespace hone::ui
