#include "ui/results/why_dialog.h"

#include <QProgressBar>
#include <QPushButton>
#include <QTableWidget>
#include <algorithm>
#include <numeric>

#include "engine/jobs/examine/explain.h"
#include "ui/data/sample_picture.h"
#include "ui/data/sample_view.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

struct Reason {
  QString title;
  Explanation explanation;
  QImage picture;  ///< Null without a heat map.
};

struct Reasons {
  std::vector<Reason> models;
  std::vector<SampleEntry> nearest;
};

Reasons find_reasons(const RunResult& result, const SampleEntry& entry, const Progress& progress) {
  constexpr size_t kMostNeighbours = 2000, kNearest = 6;
  const Task& task = result.task;
  Examples one = examples_of(task, entry.part);
  // A table's values are weighed against the means of all the samples.
  const Examples windows = one.by_window();
  one.indices = {entry.index};
  const std::vector<int> own = one.by_window().indices;
  const int middle = own[own.size() / 2];
  Reasons reasons;
  const auto explain = [&](const QString& title, const Graph& graph) {
    const Explanation found = Explainer(task, graph, windows).explain(middle);
    reasons.models.push_back({title.arg(qt(task.classes().at(found.answer))), found,
                              found.height > 0 ? heat_picture(windows, middle, found) : QImage()});
  };
  explain(WhyDialog::tr("Tuned: %1"), result.graph);
  if (task.spec.known_classes(1) > 0) explain(WhyDialog::tr("Original: %1"), task.model.graph());
  const Examples train = task.train.some(kMostNeighbours);
  const Features features = measure_features(result.graph, one, task.machine, {});
  for (const int sample :
       nearest_samples(measure_features(result.graph, train, task.machine, progress), train,
                       features.of(entry.index), one.dataset == train.dataset ? entry.index : kNone, kNearest))
    reasons.nearest.push_back({Part::Training, sample});
  return reasons;
}

QWidget* reason_view(const Reason& reason, const std::vector<std::string>& names) {
  if (!reason.picture.isNull()) {
    QLabel* picture = named(label(), WhyDialog::tr("Heat map"));
    show_image(picture, reason.picture, 60 * kGrid);
    return picture;
  }
  const std::vector<float>& shares = reason.explanation.weights;
  std::vector<size_t> order(shares.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](size_t value) { return shares[value]; });
  QList<QStringList> rows;
  for (const size_t value : order)
    rows.append(
        {names.size() == shares.size() ? qt(names[value]) : QString::number(value), percent_text(shares[value])});
  QTableWidget* table = plain_table(WhyDialog::tr("Shares"));
  fill_table(table, {WhyDialog::tr("Value"), WhyDialog::tr("Share in the answer")}, rows);
  return table;
}

}  // namespace

WhyDialog::WhyDialog(const std::shared_ptr<const RunResult>& result, const SampleEntry& entry, QWidget* parent)
    : QDialog(parent) {
  setWindowTitle(tr("Why"));
  size_dialog(this, 156, 136);
  const Dataset& dataset = *examples_of(result->task, entry.part).dataset;
  QLabel* title = wrapped(label(
      tr("%1, labelled %2").arg(qt(dataset.name(entry.index)), target_text(result->task, entry)), Type::Strong));
  QBoxLayout* models = row({}, 0, 4);
  auto* problem = new Notice(tr("Why problem"));
  auto* nearest = new SampleView(tr("Nearest training samples"));
  QProgressBar* bar = progress_bar(worker_);
  setLayout(column({{title},
                    {problem},
                    {bar},
                    {models, 2},
                    {muted_label(nearest->accessibleName(), Type::Heading)},
                    {nearest, 1},
                    {row({{}, {button(tr("Close"), [this] { reject(); })}})}},
                   4));
  connect(&worker_, &Worker::failed, problem, &Notice::show_text);
  worker_.run([result, entry](const Progress& progress) { return find_reasons(*result, entry, progress); },
              [result, models, nearest](const Reasons& reasons) {
                for (const Reason& reason : reasons.models) {
                  models->addLayout(column({{wrapped(label(reason.title))},
                                            {reason_view(reason, result->task.train.dataset->feature_names), 1}},
                                           0, 1),
                                    1);
                }
                nearest->show_samples({result, &result->task}, reasons.nearest, tr("There are none."));
              });
}

}  // namespace hone::ui
