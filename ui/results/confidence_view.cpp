#include "ui/results/confidence_view.h"

#include <QPushButton>
#include <QSlider>

#include "engine/export/temperature.h"
#include "engine/problems/confidence.h"
#include "ui/charts/chart.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

ConfidenceView::ConfidenceView()
    : unsure_(named(new QSlider(Qt::Horizontal), tr("Unsure below"))),
      answered_(named(wrapped(muted_label({}, Type::Body)), tr("What is answered"))),
      coverage_(new Chart(tr("Accuracy by percentage answered"))),
      gap_(named(wrapped(muted_label({}, Type::Body)), tr("Calibration"))),
      export_(button(tr("Export with a Temperature…"), [this] { Q_EMIT temperature_wanted(); })),
      reliability_(new Chart(tr("Accuracy by confidence"))) {
  unsure_->setRange(0, 99);
  unsure_->setValue(50);
  for (Chart* chart : {coverage_, reliability_}) chart->set_scales({.percent = true});
  for (QLabel* text : {answered_, gap_}) text->setAlignment(Qt::AlignTop);
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->setHorizontalSpacing(4 * kGrid);
  grid->addLayout(row({{muted_label(unsure_->accessibleName(), Type::Body)}, {unsure_, 1}}), 0, 0);
  grid->addWidget(answered_, 1, 0);
  grid->addWidget(coverage_, 2, 0);
  grid->addLayout(row({{export_}, {}}), 0, 1);
  grid->addWidget(gap_, 1, 1);
  grid->addWidget(reliability_, 2, 1);
  grid->setRowStretch(2, 1);
  for (const int place : {0, 1}) grid->setColumnStretch(place, 1);
  connect(unsure_, &QSlider::valueChanged, this, &ConfidenceView::show_unsure);
}

bool ConfidenceView::show_result(const std::shared_ptr<const RunResult>& result,
                                 const std::shared_ptr<const RunResult>& own, size_t output) {
  const Problem& problem = *result->task.problems[output];
  const std::vector<SampleResult>& samples = result->after.outputs[output].samples;
  samples_ = nullptr;
  if (!takes_temperature(problem) || !has_confidence(samples) ||
      !has_confidence(own->after.outputs[output].samples))
    return false;
  samples_ = {result, &samples};
  own_ = {own, &own->after.outputs[output].samples};
  folded_ = own->task.spec.delivery.temperature.value_or(1);
  classes_ = problem.classes().size();
  export_->setEnabled(output == 0 && own->basis != Basis::Training);
  if (isVisible()) showEvent(nullptr);
  return true;
}

void ConfidenceView::showEvent(QShowEvent*) {
  if (!samples_) return;
  const double temperature = fit_temperature(*own_, classes_);
  const Reliability now = measure_reliability(*samples_, classes_),
                    then = measure_reliability(*samples_, classes_, temperature);
  const auto line_of = [](const QString& name, const QColor& colour, const Reliability& reliability) {
    Line line{name, colour, Line::Style::Dotted};
    for (const Answered& bin : reliability.bins) line.points << QPointF(100 * bin.confidence, bin.accuracy);
    return line;
  };
  const std::vector lines{Line{{}, theme().faint, Line::Style::Solid, {{0, 0}, {100, 1}}},
                          line_of(tr("As it is"), theme().accent, now),
                          line_of(tr("With the temperature"), theme().gradient, then)};
  reliability_->show_lines({0, 100}, [lines](Range, int) { return std::vector(lines); });
  gap_->setText(
      tr("Confidence and accuracy are %1 points apart (blue). A temperature of %2 would leave %3 (orange).")
          .arg(QString::number(100 * now.error, 'f', 1), number_text(folded_ * temperature),
               QString::number(100 * then.error, 'f', 1)));
  show_unsure();
}

void ConfidenceView::show_unsure() {
  if (!samples_) return;
  const auto point_of = [&](const Answered& some) {
    return QPointF(100.0 * static_cast<double>(some.count) / static_cast<double>(samples_->size()), some.accuracy);
  };
  Line line{tr("Accuracy"), theme().accent};
  for (int percent = 99; percent >= 0; --percent) {
    const Answered some = answered_from(*samples_, static_cast<float>(percent) / 100);
    if (some.count > 0) line.points << point_of(some);
  }
  const Answered sure = answered_from(*samples_, static_cast<float>(unsure_->value()) / 100);
  Line here{{}, theme().gradient, Line::Style::Dotted};
  if (sure.count > 0) here.points << point_of(sure);
  coverage_->show_lines({0, 100}, [=](Range, int) { return std::vector{line, here}; }, {{point_of(sure).x(), {}}});
  answered_->setText(tr("Below %1%, %2 of %3 samples are unsure. Of the others, %4 are right.")
                         .arg(QString::number(unsure_->value()), whole_text(std::ssize(*samples_) - sure.count),
                              whole_text(std::ssize(*samples_)), percent_text(sure.accuracy)));
}

}  // namespace hone::ui
