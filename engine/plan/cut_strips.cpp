// In the first layers of a large image, even one sample is too much for a core's cache. So a chain of such layers
// takes a strip of rows through all of them, and then the next strip. The backward pass does not: its
// activations come from memory either way.
#include <algorithm>

#include "engine/kernels/share.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

/// Steps of which each reads the output of the one before.
class Chain {
 public:
  Chain(Plan& plan, const Meanings& meanings) : plan_(plan), meanings_(meanings) {}

  /// Adds the step, if it continues the chain by a tensor that is too large for the cache.
  bool extend(int index) {
    // Each strip reads all the weights.
    constexpr int64_t kMostWeights = kCacheFloats / 6;
    const std::vector<int>& inputs = plan_.graph.operations[index].inputs;
    if (!meanings_[index]->traits().strips || elements(plan_.values[inputs[1]].shape) > kMostWeights) return false;
    if (!steps_.empty()) {
      const int tensor = output_of(steps_.back());
      if (plan_.values[inputs[0]].root != tensor || held_floats(plan_, tensor) <= kCacheFloats ||
          rows_of(index).input != rows_of(steps_.back()).output)
        return false;
    }
    steps_.push_back(index);
    return true;
  }

  /// Cuts the steps so far into strips, and starts again.
  void finish() {
    if (steps_.size() > 1) {
      // Powers of two suit the depthwise kernels, which make up to four rows at once.
      const int rows = rows_of(steps_.back()).output;
      int height = 1;
      while (height < rows && floats_in_strips(2 * height) <= kCacheFloats) height *= 2;
      for (int begin = 0; begin < rows; begin += height)
        add_turn({begin, std::min(begin + height, rows)}, begin + height >= rows);
    }
    steps_.clear();
  }

 private:
  int output_of(int index) const { return plan_.graph.operations[index].outputs[0]; }
  const WindowAxis& rows_of(int index) const { return meanings_[index]->mapping().window.y; }
  int64_t input_row(int index) const {
    return held_floats(plan_, plan_.graph.operations[index].inputs[0]) / rows_of(index).input;
  }
  int64_t output_row(int index) const { return held_floats(plan_, output_of(index)) / rows_of(index).output; }

  /// What lies between the steps while the last makes so many rows.
  int64_t floats_in_strips(int height) const {
    int64_t floats = 0;
    for (size_t place = steps_.size() - 1; place > 0; --place) {
      const WindowAxis& rows = rows_of(steps_[place]);
      floats += ((height - 1) * rows.stride + rows.taps) * input_row(steps_[place]);
      height *= rows.stride;
    }
    return floats;
  }

  /// The last step makes these rows, and each other one those that the next is the first to read.
  void add_turn(Share rows, bool last) {
    const auto floats = [](const Share& some, int64_t row) { return Share(some.begin * row, some.end * row); };
    int64_t overlap = 0;
    for (auto index = steps_.rbegin(); index != steps_.rend(); ++index) {
      const Window& whole = meanings_[*index]->mapping().window;
      const Share read = rows_read(whole.y, rows);
      Slicing& slicing = plan_.steps[*index].slicing;
      slicing.leg = steps_.front();
      slicing.samples = 1;
      slicing.strips.push_back(
          {strip_of(whole, rows), floats(read, input_row(*index)), floats(rows, output_row(*index)), overlap});
      rows = {rows.begin == 0 ? 0 : rows_read(whole.y, {0, rows.begin}).end, last ? whole.y.input : read.end};
      overlap = (rows.begin - read.begin) * input_row(*index);
    }
  }

  Plan& plan_;
  const Meanings& meanings_;
  std::vector<int> steps_;
};

}  // namespace

void cut_strips(Plan& plan, const Meanings& meanings) {
  const PlanRequest& request = plan.request;
  // A strip is too little work for several threads.
  if (request.norm_group > 0 || request.keep_all || request.backend || request.threads >= 2 * plan.lanes ||
      !plan.obstacle.empty())
    return;
  Chain chain(plan, meanings);
  for (const int index : plan.forward) {
    if (plan.steps[index].absorbed || chain.extend(index)) continue;
    chain.finish();
    chain.extend(index);
  }
  chain.finish();
}

}  // namespace hone
