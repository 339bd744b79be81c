#include "ui/runs/runs_panel.h"

#include <QEvent>
#include <QHeaderView>
#include <QMenu>
#include <QPixmap>
#include <QTableWidget>
#include <QToolButton>

#include "engine/jobs/examine/report.h"
#include "ui/session/session.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

/// The value in force, given or chosen.
QString setting_text(const Run& run, const Setting& setting) {
  // A rate that Hone chose is a peak, and has its own row.
  const bool chosen = run.chosen.has(setting) && (&setting != &keys::lr || !run.chosen.has(keys::peak_lr));
  const std::string value = (chosen ? run.chosen : run.settings).text(setting);
  return setting.type == Setting::Type::Path ? path_text(Path(value).filename()) : qt(value);
}

}  // namespace

RunsPanel::RunsPanel(Session& session)
    : session_(session),
      hint_(hint(tr("Each press of Train adds a run here."))),
      runs_(plain_table(tr("Runs"))),
      settings_(plain_table(tr("Settings of the runs"))) {
  runs_->horizontalHeader()->hide();
  runs_->horizontalHeader()->setStretchLastSection(false);
  runs_->setEditTriggers(QTableWidget::DoubleClicked | QTableWidget::EditKeyPressed);
  runs_->setIconSize({10, 10});
  settings_->setFont(ui::font(Type::Small));
  settings_->verticalHeader()->setDefaultSectionSize(5 * kGrid);
  runs_->setMinimumHeight(6 * kGrid);
  settings_->setMinimumHeight(12 * kGrid);
  add_actions();
  QToolButton* more = icon_button("more", tr("More for this run"));
  more->setMenu(new QMenu(this));
  more->menu()->addActions(actions_);
  QBoxLayout* tools = row({{muted_label(tr("Tick to compare"))},
                           {},
                           {action_button(resume_)},
                           {action_button(export_)},
                           {action_button(delete_)},
                           {more}},
                          0, 0);
  content_ = panel(column({{runs_, 1}, {tools}, {settings_, 1}}, 0, 1));
  setLayout(column({{hint_}, {content_}}));
  layout()->setContentsMargins(3 * kGrid, 0, 3 * kGrid, 2 * kGrid);

  connect(&reporter_, &Worker::failed, this, &RunsPanel::failed);
  connect(&session.document, &Document::runs_changed, this, &RunsPanel::list_runs);
  connect(&session.review, &Review::choice_changed, this, &RunsPanel::list_runs);
  connect(&session.review, &Review::result_changed, this, &RunsPanel::list_runs);
  connect(&session.training, &Training::state_changed, this, &RunsPanel::list_runs);
  connect(&session.training, &Training::checkpoint_refused, this, [this](FineTune job) {
    if (ask(this, tr("The run's last checkpoint is damaged."), tr("The one before it is sound."),
            {tr("Resume from That One")}) != 0)
      return;
    job.previous = true;
    session_.training.enqueue(job);
  });
  connect(runs_, &QTableWidget::itemChanged, this, [this](QTableWidgetItem* item) { edited(*item); });
  connect(runs_, &QTableWidget::itemSelectionChanged, this, [this] {
    if (const Run* run = selected()) session_.review.set_current(run->number);
    list_settings();
  });
  list_runs();
}

void RunsPanel::add_actions() {
  const auto for_run = [this](const QString& text, const QString& icon_name, const auto& act) {
    actions_ << make_action(this, text, icon_name, {}, [this, act] {
      if (const Run* run = selected()) act(Run(*run));
    });
    return actions_.last();
  };
  resume_ = for_run(tr("&Resume Run"), "train",
                    [this](const Run& run) { session_.training.enqueue({.resumed = run.folder}); });
  export_ = for_run(tr("E&xport Run…"), "export", [this](const Run&) { Q_EMIT export_requested(); });
  for_run(tr("Save Re&port…"), {}, [this](const Run& run) { save_report(run); });
  for_run(tr("Compare Its &Layers…"), {}, [this](const Run& run) {
    std::optional<Run> other;
    for (const int number : session_.review.compared()) {
      const Run* ticked = session_.review.find(number);
      if (ticked && number != run.number && !session_.review.is_live(*ticked)) other = *ticked;
    }
    Q_EMIT comparison_requested(other, run);
  });
  for_run(tr("Re&name Run"), {}, [this](const Run&) { runs_->editItem(runs_->item(runs_->currentRow(), 0)); });
  for_run(tr("&Use Its Settings"), {},
          [this](const Run& run) { session_.document.change(run.settings, tr("Use a Run's Settings")); });
  for_run(tr("Start Next Run from Its &Weights"), {},
          [this](const Run& run) { session_.document.set(keys::start_from, run.folder); });
  delete_ = make_action(this, tr("&Delete Run"), "delete", {}, [this] { remove(); });
  actions_ << delete_;
  runs_->addActions(actions_);
  runs_->setContextMenuPolicy(Qt::ActionsContextMenu);
}

void RunsPanel::save_report(const Run& run) {
  const Path file = choose_output(this, tr("Save Report"), run.settings.model.stem().concat("-report.html"),
                                  tr("Web pages (*.html)"));
  if (file.empty()) return;
  Q_EMIT reported(tr("Writing the report…"));
  reporter_.run(
      [run, file, lender = session_.document.task()](const Progress& progress) {
        write_report(run, file, progress, lender.get());
        return tr("Wrote %1").arg(path_text(file));
      },
      [this](const QString& done) { Q_EMIT reported(done); });
}

void RunsPanel::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange && layout()) list_runs();
}

const Run* RunsPanel::selected() const {
  const auto& runs = session_.document.project().runs;
  return runs_->currentRow() >= 0 && runs_->currentRow() < std::ssize(runs) ? &runs[runs_->currentRow()] : nullptr;
}

void RunsPanel::list_runs() {
  const Review& review = session_.review;
  const auto& runs = session_.document.project().runs;
  const QStringList states{tr("running"),  tr("interrupted"), tr("stopped"),
                           tr("finished"), tr("diverged"),    tr("damaged")};
  QList<QStringList> rows;
  for (const Run& run : runs) {
    const Score score = review.score_of(run);
    const QString text = score_text(score, run.headline);
    rows.append({run_title(run), states[review.is_live(run) ? 0 : static_cast<int>(run.state)],
                 run.basis == Basis::Training && score.measured() ? tr("%1 in training").arg(text) : text});
  }
  for (size_t place = 0; place < session_.training.queue().size(); ++place)
    rows.append({tr("Next run"), tr("queued")});
  const bool on_queued = runs_->currentRow() >= std::ssize(runs) && runs_->currentRow() < rows.size();
  const QSignalBlocker blocker(runs_);
  fill_table(runs_, {tr("Run"), tr("State"), tr("Score")}, rows);
  runs_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
  for (int line = 0; line < rows.size(); ++line) {
    QTableWidgetItem* name = runs_->item(line, 0);
    runs_->item(line, 1)->setForeground(theme().muted);
    if (line >= std::ssize(runs)) {
      name->setData(Qt::CheckStateRole, {});
      name->setIcon({});
      name->setFlags(name->flags() & ~Qt::ItemIsEditable);
      continue;
    }
    const Run& run = runs[line];
    if (const Score score = review.score_of(run); score.measured()) {
      runs_->item(line, 2)->setToolTip(qt(fmt::format("On {}: {}", describe_basis(run.basis, run.samples),
                                                      describe_score(score, run.headline, run.samples))));
    }
    QPixmap swatch(runs_->iconSize());
    swatch.fill(run_colour(runs[line].number));
    QIcon colour(swatch);
    colour.addPixmap(swatch, QIcon::Selected);
    name->setIcon(colour);
    name->setFlags(name->flags() | Qt::ItemIsEditable);
    name->setCheckState(review.compared().contains(runs[line].number) ? Qt::Checked : Qt::Unchecked);
    if (&runs[line] == review.current() && runs_->currentRow() != line && !on_queued) runs_->selectRow(line);
  }
  // The settings get the room that the list does not need.
  runs_->setMaximumHeight(std::max(runs_->minimumHeight(), runs_->verticalHeader()->length()));
  hint_->setVisible(rows.isEmpty());
  content_->setVisible(!rows.isEmpty());
  list_settings();
}

void RunsPanel::list_settings() {
  const Run* current = selected();
  const bool stored = current && !session_.review.is_live(*current);
  for (QAction* action : actions_) action->setEnabled(stored && current->state != Run::State::Damaged);
  resume_->setEnabled(stored &&
                      (current->state == Run::State::Stopped || current->state == Run::State::Interrupted));
  delete_->setEnabled(stored || (!current && runs_->currentRow() >= 0));

  std::vector<Run> shown;
  const size_t queued = runs_->currentRow() - session_.document.project().runs.size();
  if (!current && queued < session_.training.queue().size()) {
    shown = {{.name = tr("Next run").toStdString(), .settings = session_.training.queue()[queued].settings}};
  } else {
    for (const Run& run : session_.document.project().runs) {
      if (&run == current || session_.review.compared().contains(run.number)) shown.push_back(run);
    }
  }
  QStringList header{shown.size() > 1 ? tr("Differences") : tr("Settings")};
  for (const Run& run : shown) header << run_title(run);
  QList<QStringList> rows;
  const auto compare = [&](const QString& title, const auto& text_of) {
    QStringList values;
    for (const Run& run : shown) values << text_of(run);
    const QString usual = shown.size() > 1 ? values.first() : QString();
    if (values.count(usual) != values.size()) rows.append(QStringList{title} + values);
  };
  for (const auto group : {Setting::Group::Model, Setting::Group::Training, Setting::Group::Data}) {
    for (const Setting* setting : all_settings()) {
      if (setting->group == group)
        compare(qt(setting->title), [&](const Run& run) { return setting_text(run, *setting); });
    }
  }
  compare(tr("Edited samples"), [](const Run& run) {
    return run.settings.edits.empty() ? QString() : QString::number(run.settings.edits.size());
  });
  fill_table(settings_, header, rows);
}

void RunsPanel::edited(const QTableWidgetItem& item) {
  const auto& runs = session_.document.project().runs;
  if (item.row() >= std::ssize(runs)) return;
  const Run run = runs[item.row()];
  const QString name = item.text().trimmed();
  if (item.column() != 0) return list_runs();
  if (name == run_title(run).trimmed())
    return session_.review.set_compared(run.number, item.checkState() == Qt::Checked);
  on_disk([&] { rename_run(run.folder, name.toStdString()); });
}

void RunsPanel::remove() {
  if (!selected()) return session_.training.dequeue(runs_->currentRow() - session_.document.project().runs.size());
  const Run run = *selected();
  if (ask(this, tr("Delete %1?").arg(run_title(run)), tr("Its weights and curves cannot be brought back."),
          {tr("Delete")}) == 0) {
    on_disk([&] {
      delete_run(run.folder);
      if (session_.document.settings().text(keys::start_from) == run.folder)
        session_.document.set(keys::start_from, "");
    });
  }
}

void RunsPanel::on_disk(const std::function<void()>& change) {
  try {
    change();
  } catch (const std::exception& error) {
    Q_EMIT failed(qt(error.what()));
  }
  session_.document.reload_runs();
}

}  // namespace hone::ui
