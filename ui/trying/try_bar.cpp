#include "ui/trying/try_bar.h"

#include <QPushButton>

#include "engine/jobs/review.h"
#include "ui/data/prediction_text.h"
#include "ui/sound/live_button.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"
#include "ui/trying/camera_dialog.h"
#include "ui/trying/label_dialog.h"

namespace hone::ui {

TryBar::TryBar(Document& document, const Review& review)
    : document_(document),
      review_(review),
      label_(button(tr("Label…"), [this] { label_samples(); })),
      camera_(button(tr("Camera…"), [this] { CameraDialog(task_, this).exec(); })),
      live_(new LiveButton),
      try_(button({}, [this] { try_file(choose_file(this, try_->text().chopped(1))); })) {
  label_->setToolTip(tr("Let the tuned model label new samples, for you to review"));
  setLayout(row({{label_}, {camera_}, {live_}, {try_}}, 0, 1));
  connect(&review, &Review::result_changed, this, &TryBar::refresh);
  connect(live_, &LiveButton::answered, this, &TryBar::answered);
  connect(&worker_, &Worker::failed, this, &TryBar::answered);
}

void TryBar::refresh() {
  const std::shared_ptr<const RunResult>& result = review_.result();
  worker_.cancel();
  task_ = result ? std::shared_ptr<const Task>(result, &result->written) : nullptr;
  live_->set_task(task_);
  if (!result || !result->scored()) return;
  const Dataset& dataset = *task_->train.dataset;
  try_->setText(dataset.sounds ? tr("Try a Clip…") : tr("Try a Photo…"));
  try_->setAccessibleName(try_->text());
  try_->setVisible(dataset.sounds || dataset.form.shows_picture());
  camera_->setVisible(dataset.form.shows_picture());
  label_->setVisible(!task_->train.classes().empty());
}

void TryBar::label_samples() {
  const std::shared_ptr<const Task> task = task_;
  const Dataset& dataset = *task->train.dataset;
  const Path path = dataset.sounds || dataset.form.photos ? choose_folder(this, tr("Choose a Folder to Label"))
                                                          : choose_file(this, tr("Choose a File to Label"));
  if (!path.empty()) LabelDialog(document_, task, path, this).exec();
}

void TryBar::try_file(const Path& file) {
  if (!task_ || file.empty()) return;
  worker_.run([task = task_, file](const Progress&) { return predict_file(*task, file); },
              [this, file](const Prediction& answer) {
                Q_EMIT answered(path_text(file.filename()) + ": " + answer_text(*task_->problems.front(), answer));
              });
}

}  // namespace hone::ui
