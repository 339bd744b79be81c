#include "ui/search/trial_table.h"

#include <QHeaderView>

#include "engine/search/standings.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

constexpr int kTrialRole = Qt::UserRole;

/// Sorts by its number, where it has one.
class TrialCell : public QTableWidgetItem {
 public:
  TrialCell(const QString& text, double number)
      : QTableWidgetItem(text), number_(std::isnan(number) ? -INFINITY : number) {}

  bool operator<(const QTableWidgetItem& other) const override {
    return std::pair(number_, text()) < std::pair(static_cast<const TrialCell&>(other).number_, other.text());
  }

 private:
  double number_;
};

}  // namespace

TrialTable::TrialTable() {
  setAccessibleName(tr("Trials"));
  style_table(this);
  setSelectionMode(SingleSelection);
  setColumnCount(1);
  horizontalHeader()->setSortIndicator(0, Qt::AscendingOrder);
}

void TrialTable::show_search(const SearchState& search, bool under_way) {
  const int selected = trial(), best = best_trial(search);
  const QSignalBlocker blocker(this);
  QStringList header{tr("Trial"), tr("State"), metric_text(search.headline)};
  for (const Dimension& dimension : search.space) header << qt(setting_named(dimension.setting).title);
  header << tr("Size");
  setSortingEnabled(false);
  setColumnCount(static_cast<int>(header.size()));
  setHorizontalHeaderLabels(header);
  setRowCount(static_cast<int>(search.trials.size()));
  const QStringList states{under_way ? tr("running") : tr("interrupted"), tr("stopped early"), tr("finished"),
                           tr("failed")};
  for (int index = 0; index < rowCount(); ++index) {
    const Trial& one = search.trials[index];
    const double score = shown_score(search, one);
    int column = 0;
    const auto add = [&](const QString& text, double number) {
      auto* cell = new TrialCell(text, number);
      cell->setData(kTrialRole, index);
      cell->setToolTip(plain_tip(one.problem.empty() ? text : qt(one.problem)));
      setItem(index, column++, cell);
    };
    const bool some_folds = one.state == TrialState::Open && !one.results.empty();
    add(index == 0 ? tr("1 (default)") : QString::number(index + 1), index);
    add(index == best ? tr("best")
        : some_folds  ? tr("%1 of %2 folds").arg(one.results.size()).arg(search.folds)
                      : states[static_cast<int>(one.state)],
        0);
    add(search.headline == "loss" ? number_text(score) : percent_text(score), score);
    for (const Dimension& dimension : search.space) {
      const QString value = qt(SearchState::value_of(one, dimension));
      add(value, value.toDouble());
    }
    add(bytes_text(static_cast<double>(search.bytes_of(one))), static_cast<double>(search.bytes_of(one)));
  }
  setSortingEnabled(true);
  fit_columns(this);
  select_trial(selected);
}

int TrialTable::trial() const { return currentItem() ? currentItem()->data(kTrialRole).toInt() : kNone; }

void TrialTable::select_trial(int trial) {
  for (int line = 0; line < rowCount(); ++line) {
    if (item(line, 0)->data(kTrialRole) == trial) setCurrentCell(line, 0);
  }
}

}  // namespace hone::ui
