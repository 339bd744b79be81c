// For values: the first of each answer, against its target.
#include <algorithm>

#include "ui/charts/chart.h"
#include "ui/results/overview.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

class ScatterView : public Overview {
 public:
  ScatterView() : chart_(new Chart(tr("Predicted against true"))) { setLayout(column({{chart_}})); }

  bool suits(const OutputResult& result) const override { return answers_are<Values>(result); }

  void show_result(const std::shared_ptr<const RunResult>& result, size_t output) override {
    constexpr size_t kMostPoints = 1000;
    const std::vector<SampleResult>& samples = result->after.outputs[output].samples;
    Line dots{tr("Predicted"), theme().accent, Line::Style::Scatter};
    Range whole{INFINITY, -INFINITY};
    for (size_t place = 0; place < samples.size(); place += 1 + samples.size() / kMostPoints) {
      const QPointF point(std::get<Values>(samples[place].truth).values.front(),
                          std::get<Values>(samples[place].predicted).values.front());
      if (!std::isfinite(point.y())) continue;
      dots.points << point;
      whole = {std::min(whole.low, point.x()), std::max(whole.high, point.x())};
    }
    if (dots.points.isEmpty()) whole = {};
    const Line ideal{{}, theme().faint, Line::Style::Solid, {{whole.low, whole.low}, {whole.high, whole.high}}};
    chart_->zoom_to({});
    chart_->show_lines(whole, [=](Range, int) { return std::vector{ideal, dots}; });
  }

 private:
  Chart* chart_;
};

}  // namespace

Overview* new_scatter_view() { return new ScatterView; }

}  // namespace hone::ui
