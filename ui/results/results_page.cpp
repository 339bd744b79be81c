#include "ui/results/results_page.h"

#include <QComboBox>
#include <QHeaderView>
#include <QPushButton>
#include <QTableView>
#include <numeric>

#include "engine/project/jobs.h"
#include "ui/charts/chart.h"
#include "ui/data/sample_view.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

enum Filter { Worst, Fixed, Broken, Selected };

constexpr size_t kMostScatterPoints = 1000;

bool right(const SampleResult& sample) { return sample.truth == sample.predicted; }

/// Whether training turned the answer for one sample right, or wrong.
bool turned(const RunResult& result, size_t place, bool to_right) {
  return right(result.after.samples[place]) == to_right && right(result.before.samples[place]) != to_right;
}

QString describe_outputs(const Task& task, const std::vector<float>& outputs) {
  std::vector<size_t> order(outputs.size());
  std::iota(order.begin(), order.end(), 0);
  const bool named = task.classes.size() == outputs.size();
  if (named) std::ranges::stable_sort(order, std::greater(), [&](size_t index) { return outputs[index]; });
  order.resize(std::min<size_t>(order.size(), 3));
  QStringList parts;
  for (const size_t index : order) {
    parts << (named ? qt(task.classes[index]) + ' ' + percent_text(outputs[index]) : number_text(outputs[index]));
  }
  return parts.join(", ");
}

}  // namespace

ResultsPage::ResultsPage(Review& review)
    : review_(review),
      hint_(hint({})),
      title_(wrapped(muted_label())),
      figures_{new Figure(tr("Score")), new Figure(tr("Original")), new Figure(tr("Fixed")),
               new Figure(tr("Broken"))},
      try_(button(tr("Try a Photo…"), [this] { try_file(choose_file(this, tr("Try a Photo"))); })),
      answer_(new Notice(tr("Prediction"), true)),
      warning_(new Notice(tr("Results warning"), true)),
      matrix_(named(new QTableView, tr("Confusion matrix"))),
      scatter_(new Chart(tr("Predicted against true"))),
      filter_(choice(tr("Which samples"), {tr("Worst mistakes"), tr("Fixed"), tr("Broken"), tr("Selected cell")})),
      count_(muted_label()),
      samples_(new SampleView(tr("Scored samples"))) {
  matrix_->setModel(&confusion_);
  style_table(matrix_);
  matrix_->setSelectionBehavior(QTableView::SelectItems);
  matrix_->setSelectionMode(QTableView::SingleSelection);
  matrix_->setFont(ui::font(Type::Small));
  matrix_->setTextElideMode(Qt::ElideNone);
  matrix_->verticalHeader()->show();
  matrix_->horizontalHeader()->setDefaultAlignment(Qt::AlignCenter);
  matrix_->horizontalHeader()->setProperty("narrow", true);
  matrix_->horizontalHeader()->setMinimumSectionSize(8 * kGrid + 2);

  for (QHeaderView* header : {matrix_->horizontalHeader(), matrix_->verticalHeader()}) {
    header->setSectionResizeMode(QHeaderView::Stretch);
  }
  QLabel* caption = muted_label(tr("True class down, predicted across. Click a cell."));
  caption->setMinimumSize(1, filter_->sizeHint().height());
  matrix_part_ = panel(column({{caption}, {matrix_, 1}}, 0, 1));
  count_->setMinimumWidth(1);
  title_->setAlignment(Qt::AlignRight);
  title_->setMinimumWidth(28 * kGrid);
  addWidget(hint_);
  addWidget(panel(column({{row({{figures_[0]},
                                {figures_[1]},
                                {figures_[2]},
                                {figures_[3]},
                                {column({{title_}, {row({{}, {try_}})}, {}}, 0, 1), 1}},
                               0, 6)},
                          {warning_},
                          {answer_},
                          {row({{matrix_part_, 5},
                                {scatter_, 4},
                                {column({{row({{filter_}, {count_}, {}})}, {samples_, 1}}, 0, 1), 3}}),
                           1}},
                         2)));

  connect(&review, &Review::result_changed, this, &ResultsPage::refresh);
  connect(filter_, &QComboBox::currentIndexChanged, this, &ResultsPage::list_samples);
  connect(matrix_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this] { filter_->currentIndex() == Selected ? list_samples() : filter_->setCurrentIndex(Selected); });
  connect(&worker_, &Worker::failed, answer_, &Notice::show_text);
  refresh();
}

void ResultsPage::refresh() {
  const auto& result = review_.result();
  worker_.cancel();
  answer_->show_text({});
  warning_->show_text(result ? qt(result->warning) : QString());
  confusion_.show_result(result);
  setCurrentIndex(result ? 1 : 0);
  if (!result) {
    const Run* run = review_.current();
    samples_->show_samples(nullptr, {}, {});
    hint_->setText(!review_.problem().isEmpty() ? review_.problem()
                   : !run                  ? tr("Press Train. The score and the mistakes of the run appear here.")
                   : review_.is_live(*run) ? tr("Results appear when the run ends.")
                                           : tr("Scoring %1…").arg(run_title(*run)));
    return;
  }
  const bool classifies = !result->after.confusion.empty();
  title_->setText((result->on_validation() ? tr("%1, epoch %2, on %3 validation samples")
                                           : tr("%1, epoch %2, on its %3 training samples"))
                      .arg(run_title(result->run), QString::number(result->run.kept_epoch),
                           whole_text(std::ssize(result->after.samples))));
  show_figures(*result);
  try_->setVisible(result->task.train.picture.height > 0);
  matrix_part_->setVisible(classifies);
  filter_->setVisible(classifies);
  scatter_->setVisible(!classifies);
  if (!classifies) show_scatter(*result);
  filter_->setCurrentIndex(Worst);
  list_samples();
}

void ResultsPage::show_figures(const RunResult& result) {
  const Evaluation& after = result.after;
  const auto show = [this](size_t place, const QString& title, const QString& value, const QString& detail) {
    figures_[place]->set_title(title);
    figures_[place]->show_value(value, detail);
  };
  const auto loss = [](const Evaluation& of) { return tr("loss %1").arg(number_text(of.score.loss)); };
  const QString original = result.task.new_outputs ? tr("Untrained head") : tr("Original");
  figures_[3]->setVisible(!after.confusion.empty());
  if (after.confusion.empty()) {
    show(0, tr("Mean absolute error"), number_text(after.mean_absolute_error), loss(after));
    show(1, original, number_text(result.before.mean_absolute_error), loss(result.before));
    show(2, tr("R²"), number_text(after.r_squared), tr("was %1").arg(number_text(result.before.r_squared)));
    return;
  }
  int fixed = 0;
  int broken = 0;
  for (size_t place = 0; place < after.samples.size(); ++place) {
    fixed += turned(result, place, true);
    broken += turned(result, place, false);
  }
  show(0, tr("Accuracy"), percent_text(after.score.accuracy),
       tr("95% interval %1 to %2").arg(percent_text(after.accuracy_low), percent_text(after.accuracy_high)));
  show(1, original, percent_text(result.before.score.accuracy), loss(result.before));
  if (result.task.train.dataset->mask_classes > 0) {
    show(2, tr("Mean IoU"), number_text(after.mean_iou), tr("was %1").arg(number_text(result.before.mean_iou)));
    return;
  }
  show(2, tr("Fixed"), whole_text(fixed), tr("now right"));
  show(3, tr("Broken"), whole_text(broken), tr("now wrong"));
}

void ResultsPage::show_scatter(const RunResult& result) {
  const std::vector<SampleResult>& samples = result.after.samples;
  Line dots{tr("Predicted"), theme().accent, Line::Style::Scatter};
  Range whole{INFINITY, -INFINITY};
  for (size_t place = 0; place < samples.size(); place += 1 + samples.size() / kMostScatterPoints) {
    const SampleResult& sample = samples[place];
    if (!std::isfinite(sample.value)) continue;
    dots.points << QPointF(sample.target, sample.value);
    whole = {std::min<double>(whole.low, sample.target), std::max<double>(whole.high, sample.target)};
  }
  if (dots.points.isEmpty()) whole = {};
  const Line ideal{{}, theme().faint, Line::Style::Solid, {{whole.low, whole.low}, {whole.high, whole.high}}};
  scatter_->zoom_to({});
  scatter_->show_lines(whole, [=](Range, int) { return std::vector{ideal, dots}; });
}

void ResultsPage::list_samples() {
  const auto& result = review_.result();
  if (!result) return;
  const bool classifies = !result->after.confusion.empty();
  const QModelIndex cell = matrix_->selectionModel()->selectedIndexes().value(0);
  const auto in_cell = [&](int section, int output) {
    return cell.isValid() && (confusion_.output(section) == kNone || confusion_.output(section) == output);
  };
  std::vector<SampleResult> chosen;
  for (size_t place = 0; place < result->after.samples.size(); ++place) {
    const SampleResult& sample = result->after.samples[place];
    const std::array wanted{!classifies || !right(sample), turned(*result, place, true),
                            turned(*result, place, false),
                            in_cell(cell.row(), sample.truth) && in_cell(cell.column(), sample.predicted)};
    if (wanted[filter_->currentIndex()]) chosen.push_back(sample);
  }
  std::ranges::stable_sort(chosen, std::greater(), &SampleResult::loss);
  std::vector<SampleEntry> entries;
  for (const SampleResult& sample : chosen) {
    const QString answer = sample.predicted < 0 ? tr("gave %1").arg(number_text(sample.value))
                                                : QString::number(100 * sample.confidence, 'f', 0) + "% " +
                                                      qt(result->task.classes[sample.predicted]);
    entries.push_back({result->on_validation() ? Part::Validation : Part::Training, sample.sample, answer});
  }
  count_->setText(classifies ? tr("%1 · true class, then answer").arg(whole_text(std::ssize(entries)))
                             : tr("Largest errors first"));
  samples_->show_samples({result, &result->task}, std::move(entries),
                         filter_->currentIndex() == Selected && !cell.isValid() ? tr("Click a cell of the matrix.")
                                                                                : tr("There are none."));
}

void ResultsPage::try_file(const Path& file) {
  const auto& result = review_.result();
  if (!result || file.empty()) return;
  worker_.run([result, file](const Progress&) { return predict_file(result->task, result->graph, file); },
              [this, result, file](const std::vector<float>& outputs) {
                answer_->show_text(path_text(file.filename()) + ": " + describe_outputs(result->task, outputs));
              });
}

}  // namespace hone::ui
