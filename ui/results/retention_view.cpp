#include "ui/results/retention_view.h"

#include <QBoxLayout>
#include <QLabel>
#include <QTableWidget>
#include <cmath>

#include "ui/charts/chart.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/style/widgets.h"

namespace hone::ui {

RetentionView::RetentionView(const Review& review)
    : review_(review),
      summary_(named(wrapped(muted_label()), tr("What was kept"))),
      classes_(plain_table(tr("Classes before and after"))),
      trade_off_(new Chart(tr("Accuracy against agreement"))) {
  trade_off_->setToolTip(tr("Each point is an epoch of a ticked run. A higher Preserve moves a run to the right."));
  setLayout(column({{summary_}, {row({{classes_, 1}, {trade_off_, 1}}), 1}}, 0, 1));
  connect(&review, &Review::result_changed, this, &RetentionView::list_classes);
  connect(&review, &Review::curves_changed, this, &RetentionView::plot_trade_off);
}

void RetentionView::list_classes() {
  if (!review_.result()) return;
  const Retention retention = review_.result()->retention.value_or(Retention());
  const QStringList evidence{tr("field"), tr("test"), tr("old"), tr("probes")};
  QList<QStringList> rows;
  for (const ClassChange& one : retention.classes) {
    rows.append({qt(one.name), whole_text(one.samples) + ' ' + evidence[static_cast<int>(one.evidence)],
                 std::isnan(one.before) ? QString() : percent_text(one.before),
                 one.evidence == Evidence::Agreement ? tr("%1 agree").arg(percent_text(one.after))
                                                     : percent_text(one.after)});
  }
  fill_table(classes_, {tr("Class"), tr("Samples"), tr("Before"), tr("After")}, rows);
  summary_->setText(lines(describe_retention(retention)));
}

void RetentionView::plot_trade_off() {
  std::vector<Line> runs;
  Range whole{100, 100};
  for (const int number : review_.compared()) {
    const Run* run = review_.find(number);
    const Curves* curves = review_.curves(number);
    if (!run || !curves) continue;
    Line line{tr("%1, preserve %2").arg(run_title(*run), qt(run->chosen.text(keys::preserve))), run_colour(number),
              Line::Style::Scatter};
    for (const EpochPoint& epoch : curves->epochs) {
      const QPointF point(100 * epoch.validation["agreement"], epoch.validation.accuracy());
      if (std::isnan(point.x() + point.y())) continue;
      line.points << point;
      whole.low = std::min(whole.low, point.x() - 2);
    }
    if (!line.points.isEmpty()) runs.push_back(line);
  }
  trade_off_->set_scales({.percent = true});
  trade_off_->show_lines(whole, [runs](Range, int) { return runs; }, {});
}

}  // namespace hone::ui
