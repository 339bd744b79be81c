#include "ui/window/status_line.h"

#include <QProgressBar>

#include "ui/session/session.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

StatusLine::StatusLine(Session& session)
    : session_(session),
      state_(named(label(), tr("Status"))),
      bar_(progress_bar()),
      detail_(muted_label({}, Type::Body)) {
  setSizeGripEnabled(false);
  bar_->setFixedWidth(50 * kGrid);
  state_->setMinimumWidth(24 * kGrid);
  detail_->setMinimumWidth(1);
  QWidget* content = panel(row({{state_}, {bar_}, {detail_, 1}}, 0, 3));
  content->layout()->setContentsMargins(2 * kGrid, 2, 0, 2);
  addWidget(content, 1);
  const auto progressed = [this](const QString& activity, qint64 done, qint64 total) {
    std::tie(activity_, done_, total_) = std::tie(activity, done, total);
    refresh();
  };
  connect(&session.document, &Document::progressed, this, progressed);
  connect(&session.training, &Training::progressed, this, progressed);
  connect(&session.searching, &Searching::progressed, this, progressed);
  connect(&session.review, &Review::progressed, this, progressed);
  connect(&session.training, &Training::advanced, this, &StatusLine::refresh);
  connect(&session.training, &Training::state_changed, this, &StatusLine::refresh);
  connect(&session.review, &Review::result_changed, this, &StatusLine::refresh);
  connect(&session.document, &Document::task_changed, this, &StatusLine::refresh);
}

void StatusLine::refresh() {
  const Training& training = session_.training;
  if (const Snapshot& now = training.snapshot(); training.steerable()) {
    state_->setText(tr("Epoch %1 of %2").arg(now.epoch).arg(now.epochs));
    show_progress(bar_, true, now.step, now.steps);
    QStringList details{tr("step %1 of %2").arg(whole_text(now.step), whole_text(now.steps))};
    if (now.paused) details << tr("paused");
    if (!now.activity.empty())
      details << tr("%1, %2%").arg(qt(now.activity).toLower()).arg(qRound(100 * now.activity_share));
    if (!now.paused && now.activity.empty() && now.samples_per_second > 0) {
      details << tr("%1 samples/s").arg(whole_text(std::llround(now.samples_per_second)))
              << tr("%1 left").arg(duration_text(now.seconds_left));
    }
    if (!now.device.empty()) details << tr("on %1").arg(qt(now.device));
    if (!training.queue().empty()) details << tr("%1 queued").arg(training.queue().size());
    return detail_->setText(details.join("  ·  "));
  }
  const bool busy = !activity_.isEmpty() || training.active();
  show_progress(bar_, busy, done_, total_);
  detail_->clear();
  if (training.state() == Training::State::Stopping) {
    state_->setText(tr("Stopping"));
  } else if (busy) {
    state_->setText(activity_.isEmpty() ? tr("Starting") : activity_.left(1).toUpper() + activity_.mid(1));
  } else if (const auto& result = session_.review.result(); result && result->scored()) {
    state_->setText(tr("%1: from %2 to %3")
                        .arg(run_title(result->run), score_text(result->before.score, result->task.headline()),
                             score_text(result->after.score, result->task.headline())));
    detail_->setText(tr("See Results for its mistakes, or Export it."));
  } else {
    state_->setText(session_.document.task() ? tr("Ready to train") : QString());
  }
}

}  // namespace hone::ui
