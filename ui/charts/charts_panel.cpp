#include "ui/charts/charts_panel.h"

#include <QBuffer>
#include <QCheckBox>
#include <QComboBox>
#include <QEvent>
#include <QMenu>
#include <QSlider>
#include <QToolButton>
#include <algorithm>

#include "ui/charts/curve_lines.h"
#include "ui/charts/diagnoses_view.h"
#include "ui/session/session.h"
#include "ui/storage/storage.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

/// The current run's headline, if that is a share which validation measures.
static std::string charted_metric(const Session& session) {
  const Run* run = session.review.current();
  const Curves* curves = run ? session.review.curves(run->number) : nullptr;
  if (!curves || curves->epochs.empty()) return "accuracy";
  const std::string headline =
      session.review.is_live(*run) && session.training.task() ? session.training.task()->headline() : run->headline;
  return headline == "loss" || std::isnan(curves->epochs.back().validation[headline]) ? "accuracy" : headline;
}

ChartsPanel::ChartsPanel(Session& session)
    : session_(session),
      axis_(choice(tr("Horizontal axis"), {tr("By step"), tr("By epoch"), tr("By seconds")})),
      smoothing_(named(new QSlider(Qt::Horizontal), tr("Smoothing"))),
      logarithmic_(named(new QCheckBox(tr("Log")), tr("Log scale"))),
      rate_(named(new QCheckBox(tr("Learning rate")), tr("Chart the learning rate"))),
      hint_(hint({})),
      charts_{new Chart(tr("Loss")), new Chart(tr("Accuracy")), new Chart(tr("Learning rate"))} {
  axis_->setCurrentIndex(static_cast<int>(Axis::Epoch));
  smoothing_->setRange(0, 30);
  smoothing_->setValue(9);
  smoothing_->setFixedWidth(18 * kGrid);
  remember(axis_, "charts/axis", &QComboBox::setCurrentIndex, &QComboBox::currentIndexChanged);
  remember(smoothing_, "charts/smoothing", &QSlider::setValue, &QSlider::valueChanged);
  remember(logarithmic_, "charts/log", &QCheckBox::setChecked, &QCheckBox::toggled);
  remember(rate_, "charts/rate", &QCheckBox::setChecked, &QCheckBox::toggled);
  QToolButton* save_button = icon_button("save", tr("Save charts"));
  save_button->setMenu(new QMenu(this));
  save_button->menu()->addAction(tr("Save as CSV…"), this, [this] { save(false); });
  save_button->menu()->addAction(tr("Save as PNG…"), this, [this] { save(true); });
  QLabel* key = muted_label(tr("— training   ● validation"));
  key->setMinimumWidth(1);
  QBoxLayout* tools = row({{axis_},
                           {muted_label(tr("Smoothing"), Type::Body)},
                           {smoothing_},
                           {logarithmic_},
                           {rate_},
                           {},
                           {key},
                           {save_button}},
                          1);
  plots_ = panel(row({{charts_[0], 1}, {charts_[1], 1}, {charts_[2], 1}}, 0, 0));
  setLayout(column({{tools}, {row({{hint_, 1}, {plots_, 1}, {new DiagnosesView(session)}}, 0, 0), 1}}, 0, 0));

  for (Chart* chart : charts_) {
    for (Chart* other : charts_) connect(chart, &Chart::zoomed, other, &Chart::zoom_to);
    connect(axis_, &QComboBox::currentIndexChanged, chart, [chart] { chart->zoom_to({}); });
    connect(&session.training, &Training::started, chart, [chart] { chart->zoom_to({}); });
    connect(&session.document, &Document::opened, chart, [chart] { chart->zoom_to({}); });
  }
  connect(axis_, &QComboBox::currentIndexChanged, this, &ChartsPanel::refresh);
  connect(smoothing_, &QSlider::valueChanged, this, &ChartsPanel::refresh);
  connect(logarithmic_, &QCheckBox::toggled, this, &ChartsPanel::refresh);
  connect(rate_, &QCheckBox::toggled, this, &ChartsPanel::refresh);
  connect(&session.review, &Review::curves_changed, this, &ChartsPanel::refresh);
  refresh();
}

void ChartsPanel::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) refresh();
}

void ChartsPanel::refresh() {
  const Review& review = session_.review;
  const auto axis = Axis(axis_->currentIndex());
  const std::string metric = charted_metric(session_);
  Range whole;
  bool classifies = false;
  std::vector<ChartMark> marks;
  for (const int number : review.compared()) {
    const Curves* curves = review.curves(number);
    if (!curves) continue;
    if (!curves->epochs.empty()) {
      whole.high = std::max(whole.high, position(curves->epochs.back(), axis));
      classifies |= !std::isnan(curves->epochs.back().validation[metric]);
    }
    if (curves->steps.empty()) continue;
    whole.high = std::max(whole.high, position(curves->steps.back(), axis));
    classifies |= !std::isnan(curves->steps.back().accuracy);
    if (review.find(number) != review.current()) continue;
    for (const Mark& mark : curves->marks) {
      const auto at = std::ranges::lower_bound(curves->steps, mark.step, {}, &StepPoint::step);
      marks.push_back({position(at == curves->steps.end() ? curves->steps.back() : *at, axis), qt(mark.text)});
    }
  }
  hint_->setText(session_.document.project().runs.empty() ? tr("Press Train, and loss and accuracy appear here.")
                                                          : tr("Tick a run to chart it."));
  hint_->setVisible(review.compared().empty());
  plots_->setVisible(!review.compared().empty());
  charts_[1]->set_title(metric_text(metric));
  charts_[1]->setVisible(classifies);
  charts_[2]->setVisible(rate_->isChecked());
  const double smoothing = 1 - std::pow(10, -smoothing_->value() / 10.0);
  for (size_t index = 0; index < charts_.size(); ++index) {
    charts_[index]->set_scales({.log_y = index != 1 && logarithmic_->isChecked(), .percent = index == 1});
    const auto source = [&review, index, axis, smoothing, metric](Range range, int columns) {
      std::vector<Line> lines;
      for (const int number : review.compared()) {
        const Curves* curves = review.curves(number);
        if (!curves || !review.find(number)) continue;
        const CurveStyle style{
            run_title(*review.find(number)), run_colour(number), Quantity(index), axis, smoothing, metric};
        std::ranges::move(curve_lines(*curves, style, range, columns), std::back_inserter(lines));
      }
      return lines;
    };
    charts_[index]->show_lines(whole, source, marks);
  }
}

void ChartsPanel::save(bool picture) {
  const Path file = choose_output(this, tr("Save Charts"), picture ? "charts.png" : "curves.csv",
                                  picture ? tr("Pictures (*.png)") : tr("Tables (*.csv)"));
  if (file.empty()) return;
  QBuffer buffer;
  if (picture) plots_->grab().save(&buffer, "PNG");
  std::map<int, const Curves*> runs;
  for (const int number : session_.review.compared()) {
    if (const Curves* curves = session_.review.curves(number)) runs[number] = curves;
  }
  try {
    write_file(file, to_bytes(picture ? buffer.data().toStdString() : curves_csv(runs)));
  } catch (const std::exception& error) {
    Q_EMIT failed(qt(error.what()));
  }
}

}  // namespace hone::ui
