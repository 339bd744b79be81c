#include "ui/inspector/operator_table.h"

#include <QHeaderView>
#include <QSortFilterProxyModel>

#include "ui/graph/diagram.h"
#include "ui/graph/overlay.h"
#include "ui/inspector/facts.h"
#include "ui/session/session.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

class OperatorTable::Rows : public QAbstractTableModel {
 public:
  enum Column { Index, Title, State, Output, Gradient, Weights, FirstMeasure };

  Rows(Session& session, QObject* parent) : QAbstractTableModel(parent), session_(session) {}

  /// Returns whether the plan is another.
  bool refresh() {
    const auto& plan = session_.document.plan();
    const std::vector<int> shown = plan ? representatives(plan->graph) : std::vector<int>();
    std::vector<int> operators;
    std::ranges::copy_if(shown, std::back_inserter(operators),
                         [index = 0](int one) mutable { return one == index++; });
    const bool resized = !plan || operators != operators_;
    if (resized) beginResetModel();
    operators_ = std::move(operators);
    const bool replanned = std::exchange(plan_, plan) != plan;
    for (int measure = 0; plan && measure < kMeasures; ++measure) {
      measures_[measure] = measure_operators(Measure(measure), *plan, session_.review.statistics(),
                                             session_.review.quantization_errors());
    }
    if (resized) {
      endResetModel();
    } else if (rowCount({}) > 0) {
      Q_EMIT dataChanged(index(0, replanned ? Title : FirstMeasure), index(rowCount({}) - 1, columnCount({}) - 1));
    }
    return replanned;
  }

  int rowCount(const QModelIndex&) const override { return static_cast<int>(operators_.size()); }
  int operator_at(int row) const { return operators_[row]; }
  int row_of(int operation) const {
    return static_cast<int>(std::ranges::find(operators_, operation) - operators_.begin());
  }
  int columnCount(const QModelIndex&) const override { return FirstMeasure + kMeasures; }

  QVariant headerData(int section, Qt::Orientation, int role) const override {
    if (role == Qt::TextAlignmentRole) return alignment(section);
    if (role != Qt::DisplayRole) return {};
    if (section >= FirstMeasure) return measure_title(Measure(section - FirstMeasure));
    return QStringList{"#",
                       OperatorTable::tr("Operator"),
                       OperatorTable::tr("State"),
                       OperatorTable::tr("Output"),
                       OperatorTable::tr("Gradient"),
                       OperatorTable::tr("Weights")}[section];
  }

  QVariant data(const QModelIndex& at, int role) const override {
    if (role == Qt::TextAlignmentRole) return alignment(at.column());
    if (role == Qt::ForegroundRole && at.column() == Gradient) return theme().gradient;
    if (role != Qt::DisplayRole && role != Qt::UserRole) return {};
    const int number = operators_[at.row()];
    const bool sorting = role == Qt::UserRole;
    const Operation& operation = plan_->graph.operations[number];
    const Step& step = plan_->steps[number];
    const auto output = [&] {
      return operation.outputs.empty() ? TensorLabel() : label_tensor(*plan_, operation.outputs[0]);
    };
    switch (at.column()) {
      case Index: return operation.within == kNone ? number : operation.within;
      case Title: return (operation.within == kNone ? "" : "↳ ") + operator_title(operation);
      case State: return state_text(step);
      case Output: return output().shape;
      case Gradient: return output().gradient;
      case Weights: {
        qlonglong count = 0;
        for (const int tensor : step.weights) count += elements(plan_->values[tensor].shape);
        return sorting ? QVariant(count) : count > 0 ? whole_text(count) : QString();
      }
      default: {
        const double value = measures_[at.column() - FirstMeasure][number];
        if (sorting) return std::isnan(value) ? -1 : value;
        return measure_text(Measure(at.column() - FirstMeasure), value);
      }
    }
  }

 private:
  static int alignment(int column) {
    return (column >= Weights ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter;
  }

  Session& session_;
  std::shared_ptr<const Plan> plan_;
  std::vector<int> operators_;  ///< By row. The steps of a loop share theirs.
  std::array<std::vector<double>, kMeasures> measures_;
};

OperatorTable::OperatorTable(Session& session)
    : session_(session), rows_(new Rows(session, this)), sorted_(new QSortFilterProxyModel(this)) {
  setAccessibleName(tr("Operators"));
  sorted_->setSourceModel(rows_);
  sorted_->setSortRole(Qt::UserRole);
  setModel(sorted_);
  style_table(this);
  setAlternatingRowColors(true);
  setSortingEnabled(true);
  sortByColumn(Rows::Index, Qt::AscendingOrder);
  const auto freeze = [this](bool frozen) {
    std::set<int> operators;
    for (const QModelIndex& line : selectionModel()->selectedRows()) operators.insert(line.data().toInt());
    session_.set_frozen(operators, frozen);
  };
  addActions({make_action(this, tr("&Freeze"), "frozen", {}, [=] { freeze(true); }),
              make_action(this, tr("U&nfreeze"), "unfrozen", {}, [=] { freeze(false); })});
  setContextMenuPolicy(Qt::ActionsContextMenu);
  connect(&session.document, &Document::plan_changed, this, &OperatorTable::refresh);
  connect(&session.review, &Review::findings_changed, this, &OperatorTable::refresh);
  connect(&session.document, &Document::selection_changed, this, &OperatorTable::follow_selection);
  connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& line) {
    if (line.isValid()) session_.document.select_operation(rows_->operator_at(sorted_->mapToSource(line).row()));
  });
}

void OperatorTable::showEvent(QShowEvent*) {
  refresh();
  follow_selection();
}

void OperatorTable::refresh() {
  if (!isVisible() && session_.document.plan()) return;
  if (!rows_->refresh()) return;
  fit_columns(this);
  // The measures are empty until a run, and must not be cut off then.
  for (int index = Rows::FirstMeasure; index < rows_->columnCount({}); ++index) {
    setColumnWidth(index, std::max(columnWidth(index), 17 * kGrid));
  }
}

void OperatorTable::follow_selection() {
  const QModelIndex line = sorted_->mapFromSource(rows_->index(rows_->row_of(session_.document.operation()), 0));
  if (isVisible() && line.isValid() && line.row() != currentIndex().row()) selectRow(line.row());
}

}  // namespace hone::ui
