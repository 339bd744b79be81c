#include "ui/trying/camera_dialog.h"

#include <QMediaDevices>
#include <QPainter>
#include <QPushButton>
#include <QVideoFrame>

#include "engine/jobs/review.h"
#include "engine/problems/boxes/matching.h"
#include "ui/data/box_painter.h"
#include "ui/data/prediction_text.h"
#include "ui/data/sample_picture.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

constexpr int kCameraSide = 140 * kGrid;

std::pair<QImage, QString> answered_picture(const Task& task, const QImage& picture) {
  const Problem& problem = *task.problems.front();
  const auto [answer, frame] = predict_picture(task, picture);
  QImage shown =
      picture.scaled(kCameraSide, kCameraSide, Qt::KeepAspectRatio).convertToFormat(QImage::Format_RGB32);
  const QRectF input = box_place(Box().relative_to(frame), shown.rect());
  QPainter painter(&shown);
  if (const auto* boxes = std::get_if<Boxes>(&answer)) {
    for (const Box& box : boxes->list) {
      if (box.score >= kUsualThreshold) paint_box(painter, box, input, 2, qt(problem.classes()[box.label]));
    }
  }
  if (const auto* mask = std::get_if<Mask>(&answer)) {
    QImage clear(input.size().toSize(), QImage::Format_ARGB32_Premultiplied);
    clear.fill(Qt::transparent);
    painter.drawImage(input, with_mask(clear, *mask));
  }
  painter.end();
  return {shown, answer_text(problem, answer)};
}

}  // namespace

CameraDialog::CameraDialog(std::shared_ptr<const Task> task, QWidget* parent)
    : QDialog(parent),
      task_(std::move(task)),
      picture_(named(label(), tr("Camera's picture"))),
      answer_(named(wrapped(label({}, Type::Strong)), tr("Camera's answer"))) {
  setWindowTitle(tr("Camera"));
  size_dialog(this, 150, 132);
  picture_->setAlignment(Qt::AlignCenter);
  setLayout(column({{picture_, 1}, {row({{answer_, 1}, {button(tr("Close"), [this] { reject(); })}})}}, 4));
  connect(&sink_, &QVideoSink::videoFrameChanged, this, &CameraDialog::take);
  connect(&worker_, &Worker::failed, answer_, &QLabel::setText);
  connect(&camera_, &QCamera::errorOccurred, this, [this] { answer_->setText(camera_.errorString()); });
  const bool present = !QMediaDevices::defaultVideoInput().isNull();
  answer_->setText(present ? tr("Starting the camera…") : tr("This computer has no camera."));
  if (!present) return;
  capture_.setCamera(&camera_);
  capture_.setVideoSink(&sink_);
  camera_.start();
}

void CameraDialog::take(const QVideoFrame& frame) {
  const QImage picture = worker_.busy() ? QImage() : frame.toImage();
  if (picture.isNull()) return;
  worker_.run([task = task_, picture](const Progress&) { return answered_picture(*task, picture); },
              [this](const std::pair<QImage, QString>& answered) {
                picture_->setPixmap(QPixmap::fromImage(answered.first));
                answer_->setText(answered.second);
              });
}

}  // namespace hone::ui
