#pragma once

#include <QCamera>
#include <QDialog>
#include <QMediaCaptureSession>
#include <QVideoSink>

#include "engine/setup/task.h"
#include "ui/threads/worker.h"

class QLabel;

namespace hone::ui {

/// The default camera's picture, with what a model makes of it. Frames that come while it works are dropped.
class CameraDialog : public QDialog {
  Q_OBJECT

 public:
  CameraDialog(std::shared_ptr<const Task> task, QWidget* parent);

 private:
  void take(const QVideoFrame& frame);

  std::shared_ptr<const Task> task_;
  QLabel* picture_;
  QLabel* answer_;
  QVideoSink sink_{this};
  QCamera camera_;
  QMediaCaptureSession capture_;
  Worker worker_;
};

}  // namespace hone::ui
