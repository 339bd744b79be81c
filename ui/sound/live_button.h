#pragma once

#include <QElapsedTimer>
#include <QPushButton>

#include "engine/setup/task.h"
#include "ui/sound/devices.h"
#include "ui/threads/worker.h"

namespace hone::ui {

/// While it is down, a model listens to the microphone.
class LiveButton : public QPushButton {
  Q_OBJECT
 public:
  LiveButton();

  /// Stops listening. The button shows only for a task on sound.
  void set_task(std::shared_ptr<const Task> task);

 Q_SIGNALS:
  /// What the model makes of the last moments, or why it cannot listen.
  void answered(const QString& text);

 protected:
  void hideEvent(QHideEvent*) override { setChecked(false); }

 private:
  void listen(bool on);
  void answer();

  std::shared_ptr<const Task> task_;
  Microphone microphone_;
  QElapsedTimer since_answer_;
  Worker worker_;
};

}  // namespace hone::ui
