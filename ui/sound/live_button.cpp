#include "ui/sound/live_button.h"

#include "engine/data/sound/sounds.h"
#include "engine/jobs/listen.h"
#include "ui/data/prediction_text.h"

namespace hone::ui {

LiveButton::LiveButton() : QPushButton(tr("Listen Live")) {
  setAccessibleName(text());
  setCheckable(true);
  setToolTip(tr("Try the tuned model on the microphone"));
  connect(this, &QPushButton::toggled, this, &LiveButton::listen);
  connect(&microphone_, &Microphone::heard, this, &LiveButton::answer);
  connect(&worker_, &Worker::failed, this, &LiveButton::answered);
}

void LiveButton::set_task(std::shared_ptr<const Task> task) {
  setChecked(false);
  task_ = std::move(task);
  setVisible(task_ && task_->train.dataset && task_->train.dataset->sounds);
}

void LiveButton::listen(bool on) {
  worker_.cancel();
  if (!on) return microphone_.stop();
  const Hearing& hearing = task_->train.dataset->sounds->hearing();
  const QString problem = microphone_.start(hearing.seconds_in(hearing.window()));
  since_answer_.start();
  setChecked(problem.isEmpty());
  Q_EMIT answered(problem.isEmpty() ? tr("Listening…") : problem);
}

void LiveButton::answer() {
  constexpr int kMilliseconds = 200;
  if (!microphone_.full() || worker_.busy() || since_answer_.elapsed() < kMilliseconds) return;
  since_answer_.restart();
  worker_.run([task = task_, samples = microphone_.samples(),
               rate = microphone_.rate()](const Progress&) { return predict_sound(*task, samples, rate); },
              [this](const Prediction& heard) {
                Q_EMIT answered(tr("Hearing: %1").arg(answer_text(*task_->problems.front(), heard)));
              });
}

}  // namespace hone::ui
