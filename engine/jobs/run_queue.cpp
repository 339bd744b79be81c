#include "engine/jobs/run_queue.h"

#include <chrono>

namespace hone {

RunQueue::RunQueue(Listener listener, std::function<void()> wake)
    : listener_(std::move(listener)), wake_(std::move(wake)) {}

RunQueue::~RunQueue() {
  stop();
  if (thread_.joinable()) thread_.join();
}

void RunQueue::push(FineTune job) {
  waiting_.push_back(std::move(job));
  start_next();
}

void RunQueue::remove(size_t place) {
  if (place < waiting_.size()) waiting_.erase(waiting_.begin() + static_cast<ptrdiff_t>(place));
}

void RunQueue::hold(bool held) {
  held_ = held;
  start_next();
}

void RunQueue::stop() {
  waiting_.clear();
  if (controls_) controls_->stop();
}

void RunQueue::deliver() {
  // One at a time, since a listener that shows a dialog may come back here.
  for (std::unique_lock lock(mutex_); !news_.empty(); lock.lock()) {
    const std::function<void()> next = std::move(news_.front());
    news_.pop_front();
    lock.unlock();
    next();
  }
}

void RunQueue::wait() {
  while (controls_) {
    if (thread_.joinable()) thread_.join();
    deliver();
  }
}

void RunQueue::start_next() {
  if (controls_ || held_ || waiting_.empty()) return;
  FineTune job = std::move(waiting_.front());
  waiting_.pop_front();
  controls_ = std::make_unique<Controls>();
  if (listener_.starting) listener_.starting(job);
  thread_ = std::thread([this, job = std::move(job), controls = controls_.get()] { run(job, *controls); });
}

void RunQueue::run(const FineTune& job, Controls& controls) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point reported = Clock::now();
  std::shared_ptr<const Setup> setup;
  const FineTuneEvents events{
      .progress =
          [&](std::string_view activity, size_t done, size_t total) {
            if (!listener_.progress || Clock::now() - reported < std::chrono::milliseconds(100)) return;
            reported = Clock::now();
            post([this, text = std::string(activity), done, total] { listener_.progress(text, done, total); });
          },
      .prepared = [&](const std::shared_ptr<const Setup>& prepared) { setup = prepared; },
      .started =
          [&](const Path& folder) {
            if (listener_.started) post([this, setup, folder] { listener_.started(setup, folder); });
          },
      .observer =
          [&](Snapshot snapshot) {
            if (listener_.observer) post([this, sent = std::move(snapshot)] { listener_.observer(sent); });
          }};
  FineTuned result;
  std::exception_ptr failure;
  try {
    result = fine_tune(job, controls, events);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  post([this, job, result = std::move(result), failure] {
    if (thread_.joinable()) thread_.join();
    controls_ = nullptr;
    if (listener_.ended) listener_.ended(job, result, failure);
    start_next();
  });
}

void RunQueue::post(std::function<void()> news) {
  {
    const std::lock_guard lock(mutex_);
    news_.push_back(std::move(news));
  }
  if (wake_) wake_();
}

}  // namespace hone
