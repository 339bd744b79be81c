// For a trigger: what each cutoff hears, and what it lets through.
#include <QLabel>
#include <QSlider>

#include "ui/charts/chart.h"
#include "ui/results/overview.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

class CutoffView : public Overview {
 public:
  CutoffView()
      : slider_(named(new QSlider(Qt::Horizontal), tr("Cutoff"))),
        facts_(named(wrapped(muted_label({}, Type::Body)), tr("At this cutoff"))),
        chart_(new Chart({})) {
    chart_->set_scales({.percent = true});
    setLayout(
        column({{row({{muted_label(tr("Cutoff"), Type::Body)}, {slider_, 1}})}, {facts_}, {chart_, 1}}, 0, 1));
    connect(slider_, &QSlider::valueChanged, this, [this] {
      draw();
      Q_EMIT choice_changed();
    });
  }

  bool suits(const OutputResult& result) const override { return !result.cutoffs.empty(); }
  QString choice_title() const override { return tr("Wrong at this cutoff"); }

  void show_result(const std::shared_ptr<const RunResult>& result, size_t output) override {
    const OutputResult& scores = result->after.outputs[output];
    curve_ = scores.cutoffs;
    proposed_ = scores.score["cutoff"];
    const QSignalBlocker blocker(slider_);
    slider_->setRange(0, static_cast<int>(curve_.size()) - 1);
    slider_->setValue(static_cast<int>(std::ranges::find(curve_, proposed_, &AtCutoff::cutoff) - curve_.begin()));
    chart_->zoom_to({});
    draw();
  }

  bool covers(const SampleResult& sample) const override {
    return (share_of_second(std::get<OneClass>(sample.predicted)) > curve_[slider_->value()].cutoff) !=
           (std::get<OneClass>(sample.truth).index == 1);
  }

 private:
  void draw() {
    const bool timed = !std::isnan(curve_.front().false_accepts_per_hour);
    const auto point = [&](const AtCutoff& at) {
      const double accepted = timed ? at.false_accepts_per_hour : 100 * at.false_accept_rate;
      return QPointF(std::isnan(accepted) ? 0 : accepted, std::isnan(at.recall) ? 0 : at.recall);
    };
    const AtCutoff& chosen = curve_[slider_->value()];
    Line line{tr("Recall"), theme().accent};
    for (auto at = curve_.rbegin(); at != curve_.rend(); ++at) line.points << point(*at);
    const Line here{{}, theme().gradient, Line::Style::Scatter, {point(chosen)}};
    chart_->set_title(timed ? tr("Recall by false accepts per hour")
                            : tr("Recall by percentage of others accepted"));
    chart_->show_lines({0, std::max(1.0, line.points.back().x())},
                       [=](Range, int) {
                         return std::vector{line, here};
                       },
                       {{point(chosen).x(), QString::number(chosen.cutoff, 'f', 2)}});
    facts_->setText(tr("Above %1, %2. The run's own cutoff is %3.")
                        .arg(QString::number(chosen.cutoff, 'f', 2), qt(describe_cutoff(chosen)),
                             QString::number(proposed_, 'f', 2)));
  }

  QSlider* slider_;
  QLabel* facts_;
  Chart* chart_;
  std::vector<AtCutoff> curve_;
  double proposed_ = 0;
};

}  // namespace

Overview* new_cutoff_view() { return new CutoffView; }

}  // namespace hone::ui
