#include "ui/results/threshold_view.h"

#include <QComboBox>
#include <QPushButton>
#include <QSlider>

#include "ui/charts/chart.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

double recall_at(const AtThreshold& at) { return at.counts.recall(); }
double precision_at(const AtThreshold& at) { return at.counts.predicted > 0 ? at.counts.precision() : 1; }
double false_rate_at(const AtThreshold& at) { return at.others > 0 ? at.false_accept_rate() : 0; }

void draw_curve(Chart& chart, const ClassCurve& curve, const AtThreshold& chosen,
                double (*across)(const AtThreshold&), double (*up)(const AtThreshold&)) {
  constexpr size_t kMostPoints = 500;
  const auto point = [&](const AtThreshold& at) { return QPointF(100 * across(at), up(at)); };
  Line line{{}, theme().accent};
  for (size_t at = 0; at < curve.points.size(); at += 1 + curve.points.size() / kMostPoints)
    line.points << point(curve.points[at]);
  line.points << point(curve.points.back());
  const Line here{{}, theme().gradient, Line::Style::Dotted, {point(chosen)}};
  chart.show_lines({0, 100}, [=](Range, int) { return std::vector{line, here}; }, {{point(chosen).x(), {}}});
}

}  // namespace

ThresholdView::ThresholdView()
    : class_(choice(tr("Class of the curves"), {})),
      slider_(named(new QSlider(Qt::Horizontal), tr("Threshold"))),
      facts_(named(wrapped(muted_label({}, Type::Body)), tr("At this threshold"))),
      precision_(new Chart(tr("Precision by recall"))),
      roc_(new Chart(tr("Recall by others accepted"))) {
  class_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  class_->setMinimumContentsLength(14);
  slider_->setRange(0, 100);
  for (Chart* chart : {precision_, roc_}) chart->set_scales({.percent = true});
  QPushButton* best = button(tr("Best F1"), [this] { set_threshold(curve().best().threshold); });
  setLayout(column({{row({{class_}, {muted_label(tr("Threshold"), Type::Body)}, {slider_, 1}, {best}})},
                    {facts_},
                    {row({{precision_, 1}, {roc_, 1}}), 1}},
                   0, 1));
  const auto follow_slider = [this] { set_threshold(static_cast<float>(slider_->value()) / 100); };
  connect(class_, &QComboBox::activated, this, follow_slider);
  connect(slider_, &QSlider::valueChanged, this, follow_slider);
  connect(precision_, &Chart::dragged_to, this, [this](double x) { drag_to(x, recall_at); });
  connect(roc_, &Chart::dragged_to, this, [this](double x) { drag_to(x, false_rate_at); });
}

bool ThresholdView::show_result(const RunResult& result, size_t output) {
  const std::vector<std::string>& names = result.task.problems[output]->classes();
  curves_ = class_curves(result.after.outputs[output].samples, names.size());
  const QString before = class_->currentText();
  class_->clear();
  for (int index = 0; index < std::ssize(curves_); ++index) {
    if (!curves_[index].points.empty()) class_->addItem(qt(names[index]), index);
  }
  if (class_->count() == 0) return false;
  class_->setCurrentIndex(std::max(0, class_->findText(before)));
  set_threshold(0.5F);
  return true;
}

const ClassCurve& ThresholdView::curve() const { return curves_[class_->currentData().toInt()]; }

void ThresholdView::drag_to(double percentage, double (*measure)(const AtThreshold&)) {
  // Among equals, the one with the fewest mistakes.
  const auto distance = [&](const AtThreshold& at) {
    return std::pair(std::abs(100 * measure(at) - percentage), at.false_accepts() - at.counts.right);
  };
  set_threshold(std::ranges::min(curve().points, {}, distance).threshold);
}

void ThresholdView::set_threshold(float threshold) {
  threshold = std::min(threshold, 1.0F);
  const QSignalBlocker blocker(slider_);
  slider_->setValue(qRound(100 * threshold));
  const AtThreshold& at = curve().at(threshold);
  facts_->setText(tr("From %1 on: %2 found, %3 missed and %4 falsely accepted. Precision %5, recall %6.\n"
                     "Over all thresholds, the average precision is %7, and the area under the ROC curve %8.")
                      .arg(number_text(threshold), whole_text(at.counts.right),
                           whole_text(at.counts.count - at.counts.right), whole_text(at.false_accepts()),
                           percent_text(at.counts.precision()), percent_text(at.counts.recall()),
                           percent_text(curve().average_precision()), percent_text(curve().roc_area())));
  draw_curve(*precision_, curve(), at, recall_at, precision_at);
  draw_curve(*roc_, curve(), at, false_rate_at, recall_at);
}

}  // namespace hone::ui
