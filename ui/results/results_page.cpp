#include "ui/results/results_page.h"

#include <QButtonGroup>
#include <QComboBox>
#include <QPushButton>
#include <QToolButton>
#include <algorithm>

#include "engine/edit/new_model.h"
#include "engine/jobs/examine/explain.h"
#include "ui/data/prediction_text.h"
#include "ui/data/sample_view.h"
#include "ui/results/confidence_view.h"
#include "ui/results/overview.h"
#include "ui/results/retention_view.h"
#include "ui/results/scored_choice.h"
#include "ui/results/threshold_view.h"
#include "ui/results/why_dialog.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"
#include "ui/trying/try_bar.h"

namespace hone::ui {
namespace {

enum Filter { Worst, Fixed, Broken, Selected };
enum ResultsView { MistakesPage, ThresholdsPage, ConfidencePage, KeptPage };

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

ResultsPage::ResultsPage(Document& document, Review& review)
    : review_(review),
      hint_(hint({})),
      title_(wrapped(muted_label())),
      figures_{new Figure(tr("Score")), new Figure(tr("Original")), new Figure(tr("Fixed")),
               new Figure(tr("Broken"))},
      output_(choice(tr("Output"), {})),
      scored_(new ScoredChoice(document, review)),
      try_(new TryBar(document, review)),
      views_(new QButtonGroup(this)),
      thresholds_(new ThresholdView),
      confidence_(new ConfidenceView),
      answer_(new Notice(tr("Prediction"), true)),
      warning_(new Notice(tr("Results warning"), true)),
      overviews_{new_box_view(),   new_cutoff_view(), new_confusion_view(),
                 new_label_view(), new_mask_view(),   new_scatter_view()},
      filter_(choice(tr("Which samples"), {tr("Worst mistakes"), tr("Fixed"), tr("Broken"), tr("Selected cell")})),
      count_(muted_label()),
      samples_(new SampleView(tr("Scored samples"))),
      why_(button(tr("Why…"), [this] { explain(); })) {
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
  QBoxLayout* tools = row({}, 0, 1);
  for (const auto& [title, page] :
       std::initializer_list<std::pair<QString, QWidget*>>{{tr("Mistakes"), panel(body)},
                                                           {tr("Thresholds"), thresholds_},
                                                           {tr("Confidence"), confidence_},
                                                           {tr("What It Kept"), new RetentionView(review)}}) {
    QToolButton* view = toggle(title);
    views_->addButton(view, pages->addWidget(page));
    tools->addWidget(view);
  }
  tools->addStretch();
  tools->addWidget(try_);
  views_->button(MistakesPage)->setChecked(true);
  connect(views_, &QButtonGroup::idClicked, pages, &QStackedWidget::setCurrentIndex);
  addWidget(hint_);
  addWidget(panel(column({{row({{figures_[0]},
                                {figures_[1]},
                                {figures_[2]},
                                {figures_[3]},
                                {column({{row({{}, {output_}, {scored_}}, 0, 1)}, {title_}, {}}, 0, 1), 1}},
                               0, 6)},
                          {tools},
                          {warning_},
                          {answer_},
                          {pages, 1}},
                         2, 1)));

  connect(scored_, &ScoredChoice::result_changed, this, &ResultsPage::refresh);
  connect(confidence_, &ConfidenceView::temperature_wanted, this, &ResultsPage::temperature_wanted);
  connect(output_, &QComboBox::activated, this, &ResultsPage::show_output);
  connect(filter_, &QComboBox::currentIndexChanged, this, &ResultsPage::list_samples);
  connect(samples_, &SampleView::selection_changed, this, [this] {
    const std::vector<SampleEntry> selected = samples_->selected();
    const std::vector<SampleEntry>& entries = selected.empty() ? samples_->samples().entries() : selected;
    why_->setEnabled(!entries.empty());
    if (overview_) overview_->show_sample(entries.empty() ? kNone : entries.front().index);
  });
  connect(samples_, &SampleView::activated, this, &ResultsPage::explain);
  connect(try_, &TryBar::answered, answer_, &Notice::show_text);
  connect(scored_, &ScoredChoice::said, answer_, &Notice::show_text);
  refresh();
}

void ResultsPage::refresh() {
  const auto& result = scored_->result();
  overview_ = nullptr;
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
  title_->setText(
      tr("%1, epoch %2, on %3")
          .arg(run_title(result->run), QString::number(result->run.kept_epoch), scored_->samples_text()));
  views_->button(KeptPage)->setVisible(result->retention.has_value());
  const Graph& graph = result->task.model.graph();
  why_->setVisible(can_explain(result->task));
  output_->clear();
  for (const int tensor : graph.outputs) output_->addItem(qt(graph.tensors[tensor].name));
  output_->setVisible(output_->count() > 1);
  show_output();
}

void ResultsPage::show_output() {
  const auto& result = scored_->result();
  const OutputResult& scores = result->after.outputs[output_->currentIndex()];
  overview_ = *std::ranges::find_if(overviews_, [&](const Overview* overview) { return overview->suits(scores); });
  overview_->show_result(result, output_->currentIndex());
  for (Overview* overview : overviews_) overview->setVisible(overview == overview_);
  show_figures(*result);
  views_->button(ThresholdsPage)->setVisible(thresholds_->show_result(*result, output_->currentIndex()));
  views_->button(ConfidencePage)
      ->setVisible(confidence_->show_result(result, review_.result(), output_->currentIndex()));
  if (views_->checkedButton()->isHidden()) views_->button(MistakesPage)->click();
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
  show(1,
       result.task.spec.known_classes(1) == 0 ? tr("Untrained head")
       : untrained(result.task.original)      ? tr("Untrained")
                                              : tr("Original"),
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
  const auto [better, worse] =
      count_changes(result.before.outputs[output].samples, result.after.outputs[output].samples);
  const bool right_or_wrong = metric == "accuracy";
  show(2, right_or_wrong ? tr("Fixed") : tr("Better"), whole_text(better),
       right_or_wrong ? tr("now right") : tr("samples"));
  show(3, right_or_wrong ? tr("Broken") : tr("Worse"), whole_text(worse),
       right_or_wrong ? tr("now wrong") : tr("samples"));
  filter_->setItemText(Fixed, right_or_wrong ? tr("Fixed") : tr("Better"));
  filter_->setItemText(Broken, right_or_wrong ? tr("Broken") : tr("Worse"));
}

void ResultsPage::list_samples() {
  const auto& result = scored_->result();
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
  count_->setText(whole_text(std::ssize(entries)));
  count_->setToolTip(overview_->caption(samples.front()).isEmpty()
                         ? tr("The largest loss first. Under each are its truth and the answer.")
                         : tr("The worst first"));
  samples_->show_samples(
      {result, &result->task}, std::move(entries),
      filter_->currentIndex() == Selected && overview_->choice_title() == overview_->Overview::choice_title()
          ? tr("Click a cell that has samples.")
          : tr("There are none."));
}

void ResultsPage::explain() {
  const std::vector<SampleEntry> selected = samples_->selected();
  const std::vector<SampleEntry>& entries = selected.empty() ? samples_->samples().entries() : selected;
  if (scored_->result() && why_->isVisible() && !entries.empty())
    WhyDialog(scored_->result(), entries.front(), this).exec();
}

void ResultsPage::try_file(const Path& file) { try_->try_file(file); }

}  // namespace hone::ui
