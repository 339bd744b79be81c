#include "ui/graph/compare_dialog.h"

#include <QPushButton>
#include <QTableWidget>

#include "ui/jobs/review.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

CompareDialog::CompareDialog(Document& document, const Path& other, QWidget* parent) : QDialog(parent) {
  setWindowTitle(tr("Compare With %1").arg(path_text(other.filename())));
  // What only training takes would be refused, and so would what concerns data where none fits.
  const Commands wanted = document.task() ? commands::predict : commands::inspect;
  Settings settings = document.settings().only([wanted](const Setting& setting) {
    return (setting.taken_by & wanted) != 0 && (setting.taken_by & commands::predict) != 0 &&
           &setting != &keys::seed && &setting != &keys::val_split && &setting != &keys::group_pattern;
  });
  settings.edits.clear();
  compare(&document,
          [settings, other](const Progress& progress) { return compare_models(settings, other, progress); });
}

CompareDialog::CompareDialog(Document& document, const std::optional<Run>& first, const Run& second,
                             QWidget* parent)
    : QDialog(parent) {
  setWindowTitle(tr("From %1 to %2").arg(first ? run_title(*first) : tr("the Original"), run_title(second)));
  // A run's file may number its operators otherwise than the graph.
  compare(first ? nullptr : &document, [first, second, lender = document.task()](const Progress& progress) {
    return compare_runs(first, second, progress, lender.get());
  });
}

void CompareDialog::compare(Document* document, const std::function<Comparison(const Progress&)>& job) {
  size_dialog(this, 150, 130);
  QLabel* summary = named(wrapped(label(tr("Comparing…"))), tr("Differences"));
  summary->setAlignment(Qt::AlignTop);
  QTableWidget* layers = plain_table(tr("Compared layers"));
  setLayout(
      column({{scrolling(summary), 1}, {layers, 3}, {row({{}, {button(tr("Close"), [this] { reject(); })}})}}, 4));
  connect(&worker_, &Worker::failed, summary, &QLabel::setText);
  connect(layers, &QTableWidget::cellClicked, this, [layers, document](int line) {
    if (document) document->select_operation(layers->item(line, 0)->text().toInt());
  });
  worker_.run(job, [summary, layers](const Comparison& found) {
    QStringList said{found.differences.empty() ? tr("Nothing differs.") : lines(found.differences)};
    if (!std::isnan(found.agreement))
      said.prepend(tr("They give the same answer for %1 of %2 samples.")
                       .arg(percent_text(found.agreement))
                       .arg(found.samples));
    summary->setText(said.join('\n'));
    QList<QStringList> rows;
    for (const LayerChange& layer : found.layers)
      rows.append(
          {QString::number(layer.first), qt(layer.type), percent_text(layer.weights), percent_text(layer.outputs)});
    fill_table(layers, {"#", tr("Operator"), tr("Weights moved"), tr("Outputs part")}, rows);
  });
}

}  // namespace hone::ui
