#include "ui/search/search_page.h"

#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QStackedWidget>

#include "engine/search/standings.h"
#include "ui/charts/chart.h"
#include "ui/search/parallel_axes.h"
#include "ui/search/trial_table.h"
#include "ui/session/session.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

SearchPage::SearchPage(Session& session)
    : session_(session),
      budget_(named(new QSpinBox, tr("Budget"))),
      unit_(choice(tr("Unit of the budget"), {tr("trials"), tr("minutes")})),
      most_kilobytes_(named(new QSpinBox, tr("Largest file"))),
      bounds_(named(new QLineEdit, tr("Bounds"))),
      start_(button(tr("Start Search"), [this] { start(false); })),
      stop_(button(tr("Stop Search"), [this] { session_.searching.stop(); })),
      resume_(button(tr("Resume Search"), [this] { start(true); })),
      adopt_(button(tr("Adopt Its Settings"), [this] { adopt(); })),
      problem_(new Notice(tr("Search problem"), true)),
      hint_(hint(
          tr("A search tries settings around the default recipe, and trains the best on all the data. What you "
             "have set under Setup stays fixed."))),
      verdict_(named(wrapped(label()), tr("Verdict"))),
      table_(new TrialTable),
      view_(choice(tr("View of the trials"),
                   {tr("Table"), tr("Settings against scores"), tr("Curves"), tr("Size against score")})),
      views_(new QStackedWidget),
      axes_(new ParallelAxes),
      curves_(new Chart(tr("Validation of the trials"))),
      sizes_(new Chart(tr("Score by kilobytes"))) {
  budget_->setRange(1, 10'000);
  budget_->setValue(Search::kUsualTrials);
  most_kilobytes_->setRange(0, 2'000'000);
  most_kilobytes_->setSuffix(tr(" kB at most"));
  most_kilobytes_->setSpecialValueText(tr("any size"));
  for (QSpinBox* box : {budget_, most_kilobytes_}) box->setButtonSymbols(QSpinBox::NoButtons);
  bounds_->setPlaceholderText(tr("Bounds, as length=1..3; depth=1|0.5"));
  for (QWidget* view : std::initializer_list<QWidget*>{table_, axes_, curves_, sizes_}) views_->addWidget(view);
  content_ = panel(column({{row({{view_}, {}, {adopt_}})}, {views_, 1}, {verdict_}}));
  setLayout(column({{row({{budget_}, {unit_}, {most_kilobytes_}, {bounds_, 1}, {resume_}, {start_}, {stop_}})},
                    {problem_},
                    {hint_, 1},
                    {content_, 1}},
                   3));

  connect(view_, &QComboBox::currentIndexChanged, views_, &QStackedWidget::setCurrentIndex);
  connect(table_, &TrialTable::itemSelectionChanged, this, &SearchPage::show_selection);
  connect(axes_, &ParallelAxes::picked, table_, &TrialTable::select_trial);
  connect(&session.searching, &Searching::changed, this, &SearchPage::refresh);
  connect(&session.searching, &Searching::failed, problem_, &Notice::show_text);
  connect(&session.document, &Document::task_changed, this, &SearchPage::refresh);
  connect(&session.training, &Training::state_changed, this, &SearchPage::refresh);
  refresh();
}

void SearchPage::start(bool resume) {
  Search job{.resume = resume};
  if (!resume) {
    if (unit_->currentIndex() == 0) job.trials = budget_->value();
    if (unit_->currentIndex() == 1) job.minutes = budget_->value();
    job.most_bytes = int64_t{1000} * most_kilobytes_->value();
    for (const QString& bound : bounds_->text().trimmed().split(';', Qt::SkipEmptyParts))
      job.bounds.push_back(bound.toStdString());
  }
  problem_->show_text({});
  session_.searching.start(std::move(job));
}

void SearchPage::adopt() {
  const std::optional<SearchState>& search = session_.searching.state();
  if (!search || table_->trial() == kNone) return;
  Settings settings = session_.document.settings();
  for (const Dimension& dimension : search->space) {
    const Setting& setting = setting_named(dimension.setting);
    settings.set(setting, search->trials.at(table_->trial()).settings.text(setting));
  }
  session_.document.change(settings, tr("Adopt a Trial's Settings"));
}

void SearchPage::refresh() {
  const Searching& searching = session_.searching;
  const std::optional<SearchState>& search = searching.state();
  const bool may_start = session_.document.task() && !session_.training.active() && !searching.under_way();
  start_->setVisible(!searching.active());
  start_->setEnabled(may_start);
  stop_->setVisible(searching.active());
  resume_->setVisible(search && !search->finished && !searching.under_way());
  resume_->setEnabled(may_start);
  hint_->setVisible(!search);
  content_->setVisible(search.has_value());
  if (!search) return;
  table_->show_search(*search, searching.under_way());
  axes_->show_search(*search);
  QString verdict = lines(describe_verdict(*search)).replace('\n', ' ');
  if (search->finished) verdict += ' ' + tr("Run %1 has the result, ready to export.").arg(search->final_run);
  verdict_->setText(verdict);
  show_sizes();
  show_selection();
}

void SearchPage::show_selection() {
  const std::optional<SearchState>& search = session_.searching.state();
  if (!search) return;
  adopt_->setEnabled(table_->trial() != kNone && !session_.searching.under_way());
  axes_->mark(table_->trial());
  show_curves();
}

void SearchPage::show_curves() {
  const SearchState& search = *session_.searching.state();
  std::vector<Line> all;
  Range whole{0, 1};
  for (int index = 0; index < std::ssize(search.trials); ++index) {
    const auto found = session_.searching.curves().find(search.trials[index].run);
    if (found == session_.searching.curves().end()) continue;
    const bool marked = index == table_->trial();
    const bool dropped = search.trials[index].state == TrialState::Stopped && !marked;
    Line& line = all.emplace_back(Line{dropped ? QString() : tr("Trial %1").arg(index + 1), run_colour(index + 1),
                                       marked    ? Line::Style::Dotted
                                       : dropped ? Line::Style::Faint
                                                 : Line::Style::Solid});
    for (const EpochPoint& point : found->second.epochs) {
      if (const double score = point.validation[search.headline]; std::isfinite(score))
        line.points << QPointF(point.epoch, score);
      whole.high = std::max<double>(whole.high, point.epoch);
    }
  }
  curves_->set_scales({.percent = search.headline != "loss"});
  curves_->show_lines(whole, [all](Range, int) { return all; });
}

void SearchPage::show_sizes() {
  const SearchState& search = *session_.searching.state();
  const auto point_of = [&](const Trial& trial) {
    return QPointF(static_cast<double>(search.bytes_of(trial)) / 1000, shown_score(search, trial));
  };
  Line dots{tr("Trial"), theme().muted, Line::Style::Scatter};
  Line front{tr("The best of its size"), theme().accent, Line::Style::Dotted};
  Range whole{0, 1};
  for (const Trial& trial : search.trials) {
    if (trial.state == TrialState::Finished) dots.points << point_of(trial);
    whole.high = std::max(whole.high, 1.1 * point_of(trial).x());
  }
  for (const int index : size_front(search)) front.points << point_of(search.trials[index]);
  sizes_->set_scales({.percent = search.headline != "loss"});
  sizes_->show_lines(whole, [=](Range, int) { return std::vector{dots, front}; });
}

}  // namespace hone::ui
