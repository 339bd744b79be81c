#include "ui/threads/worker.h"

#include <QDeadlineTimer>
#include <utility>

#include "ui/style/text.h"

namespace hone::ui {

void Worker::cancel() {
  if (!busy()) return;
  *std::exchange(cancelled_, nullptr) = true;
  Q_EMIT progressed({}, 0, 0);
}

Worker::~Worker() {
  if (busy()) *std::exchange(cancelled_, nullptr) = true;
  thread_.waitForDone();
}

void Worker::start(std::function<Finish(const Progress&)> job) {
  cancel();
  cancelled_ = std::make_shared<std::atomic<bool>>(false);
  thread_.start([this, job = std::move(job), cancelled = cancelled_] {
    if (*cancelled) return;
    const auto deliver = [&](const Finish& call) {
      QMetaObject::invokeMethod(
          this,
          [call, cancelled] {
            if (!*cancelled) call();
          },
          Qt::QueuedConnection);
    };
    QDeadlineTimer quiet(100);
    const Progress progress = [&](std::string_view activity, size_t done, size_t total) {
      if (*cancelled) throw Cancelled();
      if (!quiet.hasExpired()) return;
      quiet.setRemainingTime(100);
      deliver([this, text = qt(activity), done, total] {
        Q_EMIT progressed(text, static_cast<qint64>(done), static_cast<qint64>(total));
      });
    };
    Finish finish;
    try {
      finish = job(progress);
    } catch (const Cancelled&) {
      return;
    } catch (const std::exception& error) {
      finish = [this, message = qt(error.what())] { Q_EMIT failed(message); };
    }
    deliver([this, finish] {
      cancel();
      finish();
    });
  });
}

}  // namespace hone::ui
