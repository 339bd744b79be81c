#include "engine/train/controls.h"

#include <chrono>

namespace hone {

template <class Change>
void Controls::order(Change change) {
  const std::scoped_lock lock(mutex_);
  change();
  orders_.changed = true;
  wake_.notify_one();
}

void Controls::pause() {
  order([&] { orders_.paused = true; });
}

void Controls::resume() {
  order([&] { orders_.paused = false; });
}

void Controls::step() {
  order([&] { steps_ += orders_.paused; });
}

void Controls::set_learning_rate(float rate) {
  order([&] { orders_.learning_rate = rate; });
}

void Controls::set_trainable(std::vector<int> operators) {
  order([&] { orders_.trainable = std::move(operators); });
}

void Controls::watch(int operation, int sample) {
  order([&] {
    orders_.watching = true;
    orders_.operation = operation;
    orders_.sample = sample;
  });
}

Controls::Orders Controls::take() {
  std::unique_lock lock(mutex_);
  // A signal handler cannot notify, so stop() is found by looking.
  while (orders_.paused && !orders_.changed && steps_ == 0 && !stopped_)
    wake_.wait_for(lock, std::chrono::milliseconds(20));
  Orders taken = orders_;
  taken.step = orders_.paused && steps_ > 0;
  steps_ = taken.step ? steps_ - 1 : 0;
  orders_.changed = false;
  orders_.learning_rate.reset();
  orders_.trainable.reset();
  return taken;
}

}  // namespace hone
