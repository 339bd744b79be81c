#pragma once

#include <QObject>
#include <QThreadPool>
#include <atomic>
#include <memory>

#include "engine/model/progress.h"

namespace hone::ui {

/// Does one job at a time away from the window's thread. A new job cancels the one before, whose result is dropped.
class Worker : public QObject {
  Q_OBJECT

 public:
  Worker() { thread_.setMaxThreadCount(1); }
  /// Cancels, and waits until the job has let go.
  ~Worker() override;

  /// Calls `work(progress)` on the worker's thread, so it must own all that it reads. Then calls `done(result)` on
  /// this one, or emits failed().
  template <class Work, class Done>
  void run(Work work, Done done) {
    start([work = std::move(work), done = std::move(done)](const Progress& progress) -> Finish {
      auto result = std::make_shared<decltype(work(progress))>(work(progress));
      return [result, done] { done(std::move(*result)); };
    });
  }
  bool busy() const { return cancelled_ != nullptr; }
  void cancel();

 Q_SIGNALS:
  /// At most ten times a second. An empty activity means that the job is over.
  void progressed(const QString& activity, qint64 done, qint64 total);
  void failed(const QString& message);

 private:
  using Finish = std::function<void()>;
  void start(std::function<Finish(const Progress&)> job);

  QThreadPool thread_;
  std::shared_ptr<std::atomic<bool>> cancelled_;  ///< Of the current job.
};

}  // namespace hone::ui
