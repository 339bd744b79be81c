// For a class at each pixel.
#include <QTableWidget>

#include "engine/jobs/review.h"
#include "ui/data/sample_picture.h"
#include "ui/results/class_table.h"
#include "ui/results/overview.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

class MaskOverview : public Overview {
 public:
  MaskOverview()
      : table_(plain_table(tr("Scores by class"))),
        name_(muted_label()),
        truth_(named(label(), tr("True mask"))),
        answer_(named(label(), tr("Predicted mask"))) {
    table_->setFont(ui::font(Type::Small));
    table_->setSelectionMode(QTableView::NoSelection);
    name_->setMinimumSize(1, 6 * kGrid);
    setLayout(column({{name_},
                      {row({{column({{truth_}, {muted_label(tr("True"))}}, 0, 0)},
                            {column({{answer_}, {muted_label(tr("Predicted"))}}, 0, 0)},
                            {}})},
                      {table_, 1}},
                     0, 1));
    connect(&worker_, &Worker::failed, name_, &QLabel::setText);
  }

  bool suits(const OutputResult& result) const override { return answers_are<Mask>(result); }

  void show_result(const std::shared_ptr<const RunResult>& result, size_t output) override {
    result_ = result;
    output_ = output;
    const std::vector<int> classes =
        list_classes(table_, *result, output, {tr("Class"), tr("Pixels"), tr("IoU")}, &ClassResult::iou);
    for (int line = 0; line < std::ssize(classes); ++line)
      table_->item(line, 0)->setData(Qt::DecorationRole,
                                     classes[line] > 0 ? QVariant(run_colour(classes[line])) : QVariant());
    fit_columns(table_);
  }

  void show_sample(int sample) override {
    if (sample == kNone) sample = result_->written.scored().indices.front();
    const auto draw = [result = result_, output = output_, sample](const Progress&) {
      const auto [truth, answer] = compare_sample(result->written, output, sample);
      const QImage picture = plain_image(result->written.scored(), sample);
      return std::pair(with_mask(picture, std::get<Mask>(truth)), with_mask(picture, std::get<Mask>(answer)));
    };
    worker_.run(draw, [this, sample](const std::pair<QImage, QImage>& pictures) {
      constexpr int kSide = 32 * kGrid;
      name_->setText(qt(result_->written.scored().dataset->name(sample)));
      show_image(truth_, pictures.first, kSide);
      show_image(answer_, pictures.second, kSide);
    });
  }

 private:
  std::shared_ptr<const RunResult> result_;
  size_t output_ = 0;
  QTableWidget* table_;
  QLabel* name_;
  QLabel* truth_;
  QLabel* answer_;
  Worker worker_;
};

}  // namespace

Overview* new_mask_view() { return new MaskOverview; }

}  // namespace hone::ui
