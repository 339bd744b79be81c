#include "engine/ops/mover.h"

#include <algorithm>

namespace hone {

void Mover::move(const Shape& box, const Place& from, const Place& to) {
  if (elements(box) > 0)
    mapping_.moves.push_back({from.slot, to.slot, Walk(box, {from.strides, to.strides}, {from.start, to.start})});
}

void Mover::gather(const Shape& box, const Place& from, Shape shape) {
  elements(box);
  move(box, from, {.strides = strides(box)});
  traits_.shapes = {std::move(shape)};
}

void MoveKernel::forward(const Call& call) const {
  for (int sample = 0; sample < call.samples; ++sample) {
    if (mapping_.fill) std::fill_n(call.outputs[0].at(sample), call.outputs[0].size, *mapping_.fill);
    for (const Move& move : mapping_.moves) {
      const float* input = call.inputs[move.input].at(sample);
      float* output = call.outputs[move.output].at(sample);
      move.walk.each([=](int64_t from, int64_t to, int64_t) { output[to] = input[from]; });
    }
  }
}

void MoveKernel::backward(const Call& call) const {
  for (int sample = 0; sample < call.samples; ++sample) {
    for (const Move& move : mapping_.moves) {
      if (!call.inputs[move.input].gradient || !call.outputs[move.output].gradient) continue;
      float* gradient = call.inputs[move.input].gradient_at(sample);
      const float* errors = call.outputs[move.output].gradient_at(sample);
      move.walk.each([=](int64_t from, int64_t to, int64_t) { gradient[from] += errors[to]; });
    }
  }
}

}  // namespace hone
