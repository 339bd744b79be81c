// For objects with boxes.
#include <QComboBox>
#include <QHeaderView>
#include <QPainter>
#include <QSlider>
#include <QTableWidget>

#include "engine/problems/boxes/matching.h"
#include "ui/charts/chart.h"
#include "ui/data/box_painter.h"
#include "ui/data/sample_picture.h"
#include "ui/results/class_table.h"
#include "ui/results/overview.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

/// A picture with its true boxes in white, and the detections above a threshold in their classes' colours.
class Comparison : public QWidget {
 public:
  void show_boxes(QImage picture, const SampleResult& sample) {
    picture_ = std::move(picture);
    truth_ = std::get<Boxes>(sample.truth);
    found_ = std::get<Boxes>(sample.predicted);
    update();
  }

  void set_threshold(float threshold) {
    threshold_ = threshold;
    update();
  }

 private:
  void paintEvent(QPaintEvent*) override {
    QPainter painter(this);
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    const QRectF place({}, QSizeF(picture_.size()).scaled(size(), Qt::KeepAspectRatio));
    painter.drawImage(place, picture_);
    for (const Box& box : truth_.list) {
      for (const QPen& pen : {QPen(QColor(0, 0, 0, 110), 3), QPen(Qt::white, 1.5, Qt::DashLine)}) {
        painter.setPen(pen);
        painter.drawRect(box_place(box, place));
      }
    }
    for (const Box& box : found_.list) {
      if (box.score >= threshold_) paint_box(painter, box, place, 1.5, QString::number(100 * box.score, 'f', 0));
    }
  }

  QImage picture_;
  Boxes truth_;
  Boxes found_;
  float threshold_ = 0;
};

class BoxOverview : public Overview {
 public:
  BoxOverview()
      : threshold_(named(new QSlider(Qt::Horizontal), tr("Score threshold"))),
        counts_(named(muted_label(), tr("At this threshold"))),
        mistake_(choice(tr("Kind of mistake"), {})),
        comparison_(named(new Comparison, tr("True and predicted boxes"))),
        curves_(new Chart(tr("Precision by recall"))),
        table_(plain_table(tr("Scores by class"))) {
    threshold_->setRange(1, 99);
    counts_->setMinimumWidth(1);
    comparison_->setToolTip(tr("True boxes are white. Detections have their class's colour and their score."));
    curves_->set_scales({.percent = true});
    curves_->setMinimumHeight(20 * kGrid);
    table_->setMinimumHeight(12 * kGrid);
    table_->setFont(ui::font(Type::Small));
    table_->setSelectionMode(QTableView::NoSelection);
    mistake_->addItems(mistake_names());
    mistake_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    setLayout(column({{row({{muted_label(tr("Threshold"), Type::Body)}, {threshold_, 1}, {mistake_}})},
                      {counts_},
                      {row({{comparison_, 1}, {column({{curves_, 3}, {table_, 2}}, 0, 1), 1}}), 1}},
                     0, 1));
    connect(threshold_, &QSlider::valueChanged, this, [this] {
      judge();
      Q_EMIT choice_changed();
    });
    connect(mistake_, &QComboBox::activated, this, &Overview::choice_changed);
    connect(&worker_, &Worker::failed, counts_, &QLabel::setText);
  }

  bool suits(const OutputResult& result) const override { return answers_are<Boxes>(result); }
  QString choice_title() const override { return tr("By kind of mistake"); }

  void show_result(const std::shared_ptr<const RunResult>& result, size_t output) override {
    result_ = result;
    const OutputResult& scores = result->after.outputs[output];
    const std::vector<int> classes =
        list_classes(table_, *result, output, {tr("Class"), tr("Boxes"), centres() ? tr("F1") : tr("AP50")},
                     centres() ? &ClassResult::f1 : &ClassResult::ap50);
    std::vector<Line> lines;
    for (int line = 0; line < std::ssize(classes); ++line) {
      table_->item(line, 0)->setData(Qt::DecorationRole, box_colour(classes[line]));
      lines.push_back({qt(result->task.classes()[classes[line]]), box_colour(classes[line])});
      const std::vector<float>& curve = scores.classes[classes[line]].curve;
      for (int point = 0; point < std::ssize(curve); ++point)
        lines.back().points << QPointF(point / 100.0, curve[point]);
    }
    fit_columns(table_);
    curves_->zoom_to({});
    curves_->show_lines({0, 1}, [lines](Range, int) { return lines; });
    const QSignalBlocker blocker(threshold_);
    threshold_->setValue(static_cast<int>(100 * scores.score["threshold"]));
    judge();
  }

  bool covers(const SampleResult& sample) const override { return badness(sample) > 0; }

  double badness(const SampleResult& sample) const override {
    return mistakes_.at(sample.sample).at(mistake_->currentIndex());
  }

  QString caption(const SampleResult& sample) const override {
    return QString("%1 %2").arg(badness(sample)).arg(mistake_names()[mistake_->currentIndex()].toLower());
  }

  void show_sample(int sample) override {
    const std::vector<SampleResult>& samples = result_->after.outputs.front().samples;
    const SampleResult& shown =
        sample == kNone ? samples.front() : *std::ranges::find(samples, sample, &SampleResult::sample);
    worker_.run([result = result_,
                 index = shown.sample](const Progress&) { return plain_image(result->written.scored(), index); },
                [this, shown](QImage picture) { comparison_->show_boxes(std::move(picture), shown); });
  }

 private:
  static QStringList mistake_names() {
    return {tr("Mistakes"), tr("Missed"), tr("False"), tr("Wrong class"), tr("Badly placed")};
  }

  bool centres() const { return result_->task.headline() == "f1"; }

  void judge() {
    const float threshold = static_cast<float>(threshold_->value()) / 100;
    comparison_->set_threshold(threshold);
    Counts totals{};
    int right = 0;
    mistakes_.clear();
    for (const SampleResult& sample : result_->after.outputs.front().samples) {
      const Verdict verdict =
          judge_detections(std::get<Boxes>(sample.truth), std::get<Boxes>(sample.predicted), threshold, centres());
      right += verdict.right;
      for (Counts* counts : {&mistakes_[sample.sample], &totals}) {
        counts->front() += static_cast<int>(verdict.mistakes.size());
        for (const auto& [kind, box] : verdict.mistakes) ++counts->at(1 + static_cast<size_t>(kind));
      }
    }
    QStringList parts{tr("From a score of %1: %2 right").arg(threshold, 0, 'f', 2).arg(right)};
    for (int kind = 1; kind <= kMistakes; ++kind)
      parts << QString("%1 %2").arg(totals.at(kind)).arg(mistake_names()[kind].toLower());
    counts_->setText(parts.join(", "));
  }

  using Counts = std::array<int, 1 + kMistakes>;  ///< Of all mistakes, and then of each kind.

  std::shared_ptr<const RunResult> result_;
  std::map<int, Counts> mistakes_;  ///< By sample.
  QSlider* threshold_;
  QLabel* counts_;
  QComboBox* mistake_;
  Comparison* comparison_;
  Chart* curves_;
  QTableWidget* table_;
  Worker worker_;
};

}  // namespace

Overview* new_box_view() { return new BoxOverview; }

}  // namespace hone::ui
