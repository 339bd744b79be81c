#include "ui/window/run_bar.h"

#include <QApplication>
#include <QLineEdit>
#include <QToolButton>

#include "engine/model/error.h"
#include "ui/charts/probe_dialog.h"
#include "ui/session/session.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

RunBar::RunBar(Session& session, QAction* open, QAction* save)
    : QToolBar(tr("Tool Bar")),
      session_(session),
      train_(make_action(this, tr("&Train"), {}, tr("Ctrl+R"), [this] { train(); })),
      pause_(make_action(
          this, tr("&Pause"), "pause", tr("Ctrl+P"),
          [this] { session_.training.set_paused(session_.training.state() != Training::State::Paused); })),
      step_(make_action(this, tr("St&ep"), "step", tr("F10"), [this] { session_.training.step(); })),
      stop_(make_action(this, tr("&Stop"), "stop", tr("Ctrl+."), [this] { session_.training.stop(); })),
      queue_(make_action(this, tr("&Queue"), "queue", tr("Ctrl+Shift+R"), [this] { train(); })),
      probe_(make_action(this, tr("Find a &Learning Rate…"), "probe", {},
                         [this] { ProbeDialog(session_.document, window()).exec(); })),
      run_actions_{train_, pause_, step_, stop_, queue_, probe_},
      rate_(named(new QLineEdit, tr("Learning rate of this run"))) {
  setObjectName("tools");
  setMovable(false);
  setIconSize({16, 16});
  queue_->setStatusTip(tr("Runs the present settings after this run"));
  step_->setStatusTip(tr("Trains on one batch, while paused"));
  const auto add = [this](QAction* action) {
    QToolButton* tool = action_button(action);
    tool->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    addWidget(tool);
    return tool;
  };
  add(open);
  addSeparator();
  train_->setIcon(icon("train", &Theme::surface));
  train_->setIconVisibleInMenu(false);
  QToolButton* primary = add(train_);
  primary->setProperty("primary", true);
  primary->setMinimumWidth(20 * kGrid);
  add(pause_)->setMinimumWidth(24 * kGrid);
  for (QAction* action : {step_, stop_, queue_}) add(action);
  addSeparator();
  add(save);
  rate_->setFixedWidth(20 * kGrid);
  steering_ = addWidget(panel(row(
      {{}, {muted_label(tr("Paused. Click a lock to freeze, or set the learning rate:"), Type::Body)}, {rate_}})));

  connect(rate_, &QLineEdit::editingFinished, this, &RunBar::set_rate);
  connect(&session.training, &Training::state_changed, this, &RunBar::refresh);
  connect(&session.training, &Training::advanced, this, [this] {
    if (!rate_->isModified()) rate_->setText(QString::number(session_.training.snapshot().learning_rate, 'g', 3));
  });
  connect(&session.document, &Document::settings_changed, this, &RunBar::refresh);
  connect(&session.document, &Document::task_changed, this, &RunBar::refresh);
  connect(&session.document, &Document::plan_changed, this, &RunBar::refresh);
  refresh();
}

void RunBar::train() {
  // A tool button takes no focus, so a value that is still being typed would be missed.
  if (QWidget* field = QApplication::focusWidget()) {
    field->clearFocus();
    field->setFocus();
  }
  const Document& document = session_.document;
  if (!document.settings().has(keys::data)) Q_EMIT data_needed();
  if (document.settings().has(keys::data)) session_.training.enqueue({document.settings()});
}

void RunBar::set_rate() {
  if (!rate_->isModified()) return;
  rate_->setModified(false);
  try {
    Settings checked;
    checked.set(keys::lr, rate_->text().trimmed().toStdString());
    if (const auto rate = checked[keys::lr]) session_.training.set_learning_rate(static_cast<float>(*rate));
  } catch (const Error& error) {
    Q_EMIT failed(qt(error.what()));
  }
}

void RunBar::refresh() {
  const Document& document = session_.document;
  const Training& training = session_.training;
  const bool paused = training.state() == Training::State::Paused;
  const bool trainable = document.is_open() && document.untrainable().isEmpty();
  train_->setEnabled(trainable && !training.active());
  queue_->setEnabled(trainable && training.active() && training.state() != Training::State::Stopping);
  pause_->setEnabled(training.steerable());
  pause_->setText(paused ? tr("&Continue") : tr("&Pause"));
  pause_->setIcon(icon(paused ? "train" : "pause"));
  step_->setEnabled(paused);
  stop_->setEnabled(training.active() && training.state() != Training::State::Stopping);
  probe_->setEnabled(document.task() && !document.preparing() && !training.active());
  steering_->setVisible(paused);
}

}  // namespace hone::ui
