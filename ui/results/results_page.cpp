#include "ui/results/results_page.h"

#include <QComboBox>
#include <QPushButton>
#include <algorithm>

#include "engine/jobs/explain.h"
#include "engine/jobs/review.h"
#include "ui/data/prediction_text.h"
#include "ui/data/sample_view.h"
#include "ui/results/overview.h"
#include "ui/results/retention_view.h"
#include "ui/results/why_dialog.h"
#include "ui/sound/live_button.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

enum Filter { Worst, Fixed, Broken, Selected };

/// How much training improved the answer for one sample. Not-a-number where answers are neither right nor wrong.
float gain(const RunResult& result, size_t output, size_t place) {
  return result.after.outputs[output].samples[place].merit - result.before.outputs[output].samples[place].merit;
}

QString sample_caption(const Overview& overview, const Problem& problem, const SampleResult& sample) {
  if (!overview.caption(sample).isEmpty()) return overview.caption(sample);
  const QString answer = prediction_text(problem, sample.predicted);
  if (const auto* one = std::get_if<OneClass>(&sample.predicted))
    return QString::number(100 * one->confidence, 'f', 0) + "% " + answer;
  if (!answer.isEmpty()) return ResultsPage::tr("gave %1").arg(answer);
  return std::isnan(sample.merit) ? ResultsPage::tr("loss %1").arg(number_text(sample.loss))
                                  : percent_text(sample.merit);
}

}  // namespace

ResultsPage::ResultsPage(Review& review)
    : review_(review),
      hint_(hint({})),
      title_(wrapped(muted_label())),
      figures_{new Figure(tr("Score")), new Figure(tr("Original")), new Figure(tr("Fixed")),
               new Figure(tr("Broken"))},
      output_(choice(tr("Output"), {})),
      try_(button({}, [this] { try_file(choose_file(this, try_->text().chopped(1))); })),
      live_(new LiveButton),
      kept_(button(tr("What It Kept"), [] {})),
      answer_(new Notice(tr("Prediction"), true)),
      warning_(new Notice(tr("Results warning"), true)),
      overviews_{new_box_view(),   new_cutoff_view(), new_confusion_view(),
                 new_label_view(), new_mask_view(),   new_scatter_view()},
      filter_(choice(tr("Which samples"), {tr("Worst mistakes"), tr("Fixed"), tr("Broken"), tr("Selected cell")})),
      count_(muted_label()),
      samples_(new SampleView(tr("Scored samples"))),
      why_(button(tr("Why…"), [this] { explain(); })) {
  count_->setMinimumWidth(1);
  title_->setAlignment(Qt::AlignRight);
  title_->setMinimumWidth(28 * kGrid);
  QBoxLayout* body = row({{column({{row({{filter_}, {count_, 1}, {why_}})}, {samples_, 1}}, 0, 1), 3}});
  for (Overview* overview : overviews_) {
    body->insertWidget(0, overview, 5);
    overview->hide();
    connect(overview, &Overview::choice_changed, this,
            [this] { filter_->currentIndex() == Selected ? list_samples() : filter_->setCurrentIndex(Selected); });
  }
  auto* pages = new QStackedWidget;
  pages->addWidget(panel(body));
  pages->addWidget(new RetentionView(review));
  kept_->setCheckable(true);
  connect(kept_, &QPushButton::toggled, pages, &QStackedWidget::setCurrentIndex);
  addWidget(hint_);
  addWidget(
      panel(column({{row({{figures_[0]},
                          {figures_[1]},
                          {figures_[2]},
                          {figures_[3]},
                          {column({{title_}, {row({{}, {output_}, {kept_}, {live_}, {try_}})}, {}}, 0, 1), 1}},
                         0, 6)},
                    {warning_},
                    {answer_},
                    {pages, 1}},
                   2)));

  connect(&review, &Review::result_changed, this, &ResultsPage::refresh);
  connect(output_, &QComboBox::activated, this, &ResultsPage::show_output);
  connect(filter_, &QComboBox::currentIndexChanged, this, &ResultsPage::list_samples);
  connect(samples_, &SampleView::selection_changed, this, [this] {
    const std::vector<SampleEntry> selected = samples_->selected();
    const std::vector<SampleEntry>& entries = selected.empty() ? samples_->samples().entries() : selected;
    why_->setEnabled(!entries.empty());
    if (overview_) overview_->show_sample(entries.empty() ? kNone : entries.front().index);
  });
  connect(samples_, &SampleView::activated, this, &ResultsPage::explain);
  connect(live_, &LiveButton::answered, answer_, &Notice::show_text);
  connect(&worker_, &Worker::failed, answer_, &Notice::show_text);
  refresh();
}

void ResultsPage::refresh() {
  const auto& result = review_.result();
  worker_.cancel();
  overview_ = nullptr;
  live_->set_task(result ? std::shared_ptr<const Task>(result, &result->written) : nullptr);
  answer_->show_text({});
  const QString warnings = result ? lines(result->task.remarks.warnings) : QString();
  warning_->show_text(warnings);
  setCurrentIndex(result && result->scored() ? 1 : 0);
  if (!result || !result->scored()) {
    const Run* run = review_.current();
    samples_->show_samples(nullptr, {}, {});
    hint_->setText(result                         ? warnings + '\n' + tr("The run can still be exported.")
                   : !review_.problem().isEmpty() ? review_.problem()
                   : !run                  ? tr("Press Train. The score and the mistakes of the run appear here.")
                   : review_.is_live(*run) ? tr("Results appear when the run ends.")
                                           : tr("Scoring %1…").arg(run_title(*run)));
    return;
  }
  title_->setText(tr("%1, epoch %2, on %3")
                      .arg(run_title(result->run), QString::number(result->run.kept_epoch),
                           qt(describe_basis(result->basis, result->after.samples))));
  kept_->setVisible(result->retention.has_value());
  if (!result->retention) kept_->setChecked(false);
  const Dataset& dataset = *result->task.train.dataset;
  try_->setText(dataset.sounds ? tr("Try a Clip…") : tr("Try a Photo…"));
  try_->setAccessibleName(try_->text());
  try_->setVisible(dataset.sounds || dataset.form.shows_picture());
  const Graph& graph = result->task.model.graph();
  why_->setVisible(can_explain(result->task));
  output_->clear();
  for (const int tensor : graph.outputs) output_->addItem(qt(graph.tensors[tensor].name));
  output_->setVisible(output_->count() > 1);
  show_output();
}

void ResultsPage::show_output() {
  const auto& result = review_.result();
  const OutputResult& scores = result->after.outputs[output_->currentIndex()];
  overview_ = *std::ranges::find_if(overviews_, [&](const Overview* overview) { return overview->suits(scores); });
  overview_->show_result(result, output_->currentIndex());
  for (Overview* overview : overviews_) overview->setVisible(overview == overview_);
  show_figures(*result);
  filter_->setVisible(result->task.problems[output_->currentIndex()]->headline() != "loss");
  filter_->setItemText(Selected, overview_->choice_title());
  filter_->setCurrentIndex(Worst);
  list_samples();
}

void ResultsPage::show_figures(const RunResult& result) {
  const size_t output = output_->currentIndex();
  const std::string metric = result.task.problems[output]->headline();
  // A loss that stands for the run is that of all outputs together.
  const Score& after = output == 0 ? result.after.score : result.after.outputs[output].score;
  const Score& before = output == 0 ? result.before.score : result.before.outputs[output].score;
  const auto show = [this](size_t place, const QString& title, const QString& value, const QString& detail) {
    figures_[place]->set_title(title);
    figures_[place]->show_value(value, detail);
  };
  const auto loss = [&](const Score& of) {
    return metric == "loss" ? QString() : tr("loss %1").arg(number_text(of.loss));
  };
  const auto [low, high] = confidence_interval(after.accuracy(), static_cast<double>(result.after.samples));
  QString detail = tr("95% interval %1 to %2").arg(percent_text(low), percent_text(high));
  if (has_uneven_classes(after)) detail += '\n' + tr("mean recall %1").arg(percent_text(after["mean_recall"]));
  show(0, metric_text(metric), score_text(after, metric),
       metric == "accuracy" ? detail
       : metric == "ap"     ? tr("AP50 %1").arg(percent_text(after["ap50"]))
                            : loss(after));
  show(1, result.task.spec.known_classes(1) == 0 ? tr("Untrained head") : tr("Original"),
       score_text(before, metric), loss(before));
  for (size_t place = 2; place < figures_.size(); ++place)
    figures_[place]->setVisible(metric != "loss" || place - 2 < after.metrics.size());
  if (metric == "loss") {
    for (size_t place = 2; place < figures_.size() && place - 2 < after.metrics.size(); ++place) {
      const Metric& other = after.metrics[place - 2];
      show(place, metric_text(other.name), number_text(other.value),
           tr("was %1").arg(number_text(before[other.name])));
    }
    return;
  }
  int better = 0;
  int worse = 0;
  for (size_t place = 0; place < result.after.samples; ++place) {
    better += gain(result, output, place) > 0;
    worse += gain(result, output, place) < 0;
  }
  const bool right_or_wrong = metric == "accuracy";
  show(2, right_or_wrong ? tr("Fixed") : tr("Better"), whole_text(better),
       right_or_wrong ? tr("now right") : tr("samples"));
  show(3, right_or_wrong ? tr("Broken") : tr("Worse"), whole_text(worse),
       right_or_wrong ? tr("now wrong") : tr("samples"));
  filter_->setItemText(Fixed, right_or_wrong ? tr("Fixed") : tr("Better"));
  filter_->setItemText(Broken, right_or_wrong ? tr("Broken") : tr("Worse"));
}

void ResultsPage::list_samples() {
  const auto& result = review_.result();
  if (!overview_) return;
  const size_t output = output_->currentIndex();
  const std::vector<SampleResult>& samples = result->after.outputs[output].samples;
  std::vector<const SampleResult*> chosen;
  for (size_t place = 0; place < samples.size(); ++place) {
    const int filter = filter_->currentIndex();
    const bool wanted = filter == Worst    ? samples[place].merit != 1
                        : filter == Fixed  ? gain(*result, output, place) > 0
                        : filter == Broken ? gain(*result, output, place) < 0
                                           : overview_->covers(samples[place]);
    if (wanted) chosen.push_back(&samples[place]);
  }
  std::ranges::stable_sort(chosen, std::greater(),
                           [&](const SampleResult* sample) { return overview_->badness(*sample); });

  const Problem& problem = *result->task.problems[output];
  std::vector<SampleEntry> entries;
  for (const SampleResult* sample : chosen)
    entries.push_back({result->on_validation() ? Part::Validation : Part::Training, sample->sample,
                       sample_caption(*overview_, problem, *sample)});
  count_->setText((!overview_->caption(samples.front()).isEmpty()              ? tr("%1 · worst first")
                   : prediction_text(problem, samples.front().truth).isEmpty() ? tr("%1 · largest loss first")
                                                                               : tr("%1 · truth, answer"))
                      .arg(whole_text(std::ssize(entries))));
  samples_->show_samples(
      {result, &result->task}, std::move(entries),
      filter_->currentIndex() == Selected && overview_->choice_title() == overview_->Overview::choice_title()
          ? tr("Click a cell that has samples.")
          : tr("There are none."));
}

void ResultsPage::explain() {
  const std::vector<SampleEntry> selected = samples_->selected();
  const std::vector<SampleEntry>& entries = selected.empty() ? samples_->samples().entries() : selected;
  if (review_.result() && why_->isVisible() && !entries.empty())
    WhyDialog(review_.result(), entries.front(), this).exec();
}

void ResultsPage::try_file(const Path& file) {
  const auto& result = review_.result();
  if (!result || file.empty()) return;
  worker_.run([result, file](const Progress&) { return predict_file(result->written, file); },
              [this, result, file](const Prediction& answer) {
                answer_->show_text(path_text(file.filename()) + ": " +
                                   answer_text(*result->written.problems.front(), answer));
              });
}

}  // namespace hone::ui
