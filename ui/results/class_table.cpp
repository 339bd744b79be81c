#include "ui/results/class_table.h"

#include <QTableWidget>

#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

std::vector<int> list_classes(QTableWidget* table, const RunResult& result, size_t output,
                              const QStringList& titles, double (ClassResult::*measure)() const) {
  const std::vector<ClassResult>& classes = result.after.outputs[output].classes;
  std::vector<int> listed;
  QList<QStringList> rows;
  for (int index = 0; index < std::ssize(classes); ++index) {
    const ClassResult& one = classes[index];
    if (!one.occurs()) continue;
    listed.push_back(index);
    rows.append({qt(result.task.problems[output]->classes()[index]), whole_text(one.count),
                 percent_text((one.*measure)()),
                 percent_text((result.before.outputs[output].classes[index].*measure)()),
                 percent_text(one.precision()), percent_text(one.recall())});
  }
  const QSignalBlocker blocker(table);
  table->clearSelection();
  fill_table(table, titles + QStringList{QObject::tr("Before"), QObject::tr("Precision"), QObject::tr("Recall")},
             rows);
  return listed;
}

}  // namespace hone::ui
