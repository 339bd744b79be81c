#include "ui/charts/probe_dialog.h"

#include <QProgressBar>
#include <QPushButton>

#include "engine/jobs/probe.h"
#include "ui/charts/chart.h"
#include "ui/document/document.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

ProbeDialog::ProbeDialog(Document& document, QWidget* parent) : QDialog(parent) {
  setWindowTitle(tr("Find a Learning Rate"));
  size_dialog(this, 140, 95);
  auto* chart = new Chart(tr("Loss by learning rate"));
  chart->set_scales({.log_x = true, .log_y = true});
  QLabel* verdict = wrapped(label(tr("Training briefly at rising rates. The model is left as it is.")));
  QProgressBar* bar = progress_bar(worker_);
  QPushButton* use = button(tr("Use This Rate"), [this, &document] {
    const bool steps = document.task() && document.task()->spec.recipe.main_stage().method == Method::Steps;
    document.set(steps && !document.settings().has(keys::lr) ? keys::peak_lr : keys::lr, suggested_.toStdString());
    accept();
  });
  use->setProperty("primary", true);
  use->setEnabled(false);
  setLayout(
      column({{chart, 1}, {bar}, {verdict}, {row({{}, {button(tr("Close"), [this] { reject(); })}, {use}})}}, 4));

  connect(&worker_, &Worker::failed, verdict, &QLabel::setText);
  worker_.run(
      [task = document.task()](const Progress& progress) { return probe_learning_rate(*task, progress); },
      [=, this](const RateProbe& probe) {
        Line line{tr("Loss"), theme().accent};
        for (size_t index = 0; index < probe.rates.size(); ++index) {
          if (std::isfinite(probe.losses[index])) line.points << QPointF(probe.rates[index], probe.losses[index]);
        }
        suggested_ = QString::number(probe.suggested, 'g', 2);
        chart->show_lines({probe.rates.front(), probe.rates.back()},
                          [line](Range, int) { return std::vector{line}; }, {{probe.suggested, tr("suggested")}});
        verdict->setText(tr("Suggested: %1. Higher rates learn faster, until the loss turns up.").arg(suggested_));
        use->setEnabled(true);
        use->setDefault(true);
      });
}

}  // namespace hone::ui
