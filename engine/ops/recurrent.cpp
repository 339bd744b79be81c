#include "engine/ops/recurrent.h"

#include <algorithm>
#include <cmath>

#include "engine/kernels/rows.h"
#include "engine/model/error.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {

Recurrent::Recurrent(const Node& node, bool sequence)
    : Meaning(node),
      time_major_(node.options().flag("time_major")),
      diagonal_(node.options().flag("diagonal_recurrent_tensors")) {
  const Shape& input = node.shape(0, sequence ? 3 : 2);
  require(node.size(0) > 0 && !node.constant(0), "its input is empty or constant");
  steps_ = sequence ? input[time_major_ ? 0 : 1] : 1;
  sequences_ = input[sequence && time_major_ ? 1 : 0];
  features_ = input.back();
  const std::string activation = node.options().text("fused_activation_function");
  tanh_ = activation == "TANH";
  if (!tanh_) rectifier_ = activation_bounds(activation);
}

void Recurrent::add_weights(const Node& node, int slot, int64_t size) {
  require(node.constant(slot) && node.size(slot) == size, "input {} is not a constant of {} values", slot, size);
  traits_.weights.push_back(slot);
}

void Recurrent::set_gates(const Node& node, std::vector<Gate> gates, int state, int extra_per_unit) {
  gates_ = std::move(gates);
  state_ = state;
  units_ = filter_shape(node, gates_[0].input, 2)[0];
  width_ = static_cast<int>(node.size(state) / sequences_);
  require(
      node.constant(state) && width_ > 0 && node.size(state) % sequences_ == 0 && (!diagonal_ || width_ == units_),
      "its state does not fit its input");
  // The arrays of one gate must each be no larger than a tensor.
  for (const int rows : {steps_ * sequences_, features_, width_}) elements(Shape{rows, units_});
  elements(Shape{steps_, sequences_, width_});
  const int64_t recurrent = int64_t{units_} * (diagonal_ ? 1 : width_);
  for (const Gate& gate : gates_) {
    add_weights(node, gate.input, int64_t{units_} * features_);
    add_weights(node, gate.recurrent, recurrent);
  }
  Shape shape = node.shape(0);
  shape.back() = width_;
  traits_.shapes = {shape};
  traits_.packed = std::ssize(gates_) * units_ * (int64_t{features_} + width_);
  traits_.macs = traits_.packed * steps_ * sequences_;
  traits_.sample_scratch = int64_t{sequences_} * (steps_ + 1) *
                           (features_ + 2 * int64_t{width_} + (std::ssize(gates_) + extra_per_unit) * units_);
}

float RecurrentKernel::activate(float value) const {
  return tanh_ ? std::tanh(value) : std::clamp(value, rectifier_.low, rectifier_.high);
}

float RecurrentKernel::slope(float result) const {
  return tanh_ ? 1 - result * result : static_cast<float>(result > rectifier_.low && result < rectifier_.high);
}

void RecurrentKernel::pack(std::span<const Port> inputs, float* packed, int part, int parts) const {
  for (size_t index = part; index < gates_.size(); index += parts) {
    float* to = packed + index * units_ * (features_ + width_);
    transpose(inputs[gates_[index].input].values, features_, units_, features_, to, units_);
    if (!diagonal_)
      transpose(inputs[gates_[index].recurrent].values, width_, units_, width_, to + int64_t{units_} * features_,
                units_);
  }
}

template <class Visit>
void RecurrentKernel::each_row(const Call& call, Visit visit) const {
  const int64_t rows = int64_t{call.samples} * sequences_;
  for (int64_t time = 0; time < steps_; ++time) {
    for (int64_t row = 0; row < rows; ++row) {
      visit(time * rows + row,
            time_major_ ? (row / sequences_ * steps_ + time) * sequences_ + row % sequences_ : row * steps_ + time);
    }
  }
}

RecurrentKernel::History RecurrentKernel::run(const Call& call) const {
  History history{call.samples * sequences_, call.scratch};
  const int64_t moments = int64_t{steps_ + 1} * history.rows;
  history.outputs = history.inputs + moments * features_;
  history.output_errors = history.outputs + moments * width_;
  history.sums = history.output_errors + moments * width_;
  history.extra = history.sums + moments * std::ssize(gates_) * units_;
  each_row(call, [&](int64_t row, int64_t at) {
    std::copy_n(call.inputs[0].values + at * features_, features_, history.inputs + row * features_);
  });
  for (int sample = 0; sample < call.samples; ++sample) {
    std::copy_n(call.inputs[state_].values, call.inputs[state_].size,
                history.outputs + sample * call.inputs[state_].size);
  }
  const auto packed = [&](int gate) { return call.packed + int64_t{gate} * units_ * (features_ + width_); };
  for (int gate = 0; gate < std::ssize(gates_); ++gate) {
    multiply({history.inputs, steps_ * history.rows, features_}, {packed(gate), features_, units_},
             sums(history, gate, 0), false, nullptr, call.threads);
  }
  for (int time = 0; time < steps_; ++time) {
    const float* last = output(history, time - 1);
    for (int gate = 0; gate < std::ssize(gates_); ++gate) {
      float* sum = sums(history, gate, time);
      if (!diagonal_)
        multiply({last, history.rows, width_}, {packed(gate) + int64_t{units_} * features_, width_, units_}, sum,
                 true);
      for (int i = 0; diagonal_ && i < history.rows * units_; ++i)
        sum[i] += last[i] * call.inputs[gates_[gate].recurrent].values[i % units_];
    }
    cell_forward(call, history, time);
  }
  return history;
}

void RecurrentKernel::forward(const Call& call) const {
  const History history = run(call);
  each_row(call, [&](int64_t row, int64_t at) {
    std::copy_n(output(history, 0) + row * width_, width_, call.outputs[0].values + at * width_);
  });
}

void RecurrentKernel::backward(const Call& call) const {
  const History history = run(call);
  each_row(call, [&](int64_t row, int64_t at) {
    std::copy_n(call.outputs[0].gradient + at * width_, width_, output_error(history, 0) + row * width_);
  });
  for (int time = steps_ - 1; time >= 0; --time) {
    cell_backward(call, history, time);
    for (int gate = 0; gate < std::ssize(gates_); ++gate) {
      const Port& weights = call.inputs[gates_[gate].recurrent];
      const float* errors = sums(history, gate, time);
      float* earlier = output_error(history, time - 1);
      if (!diagonal_ && time > 0)
        multiply({errors, history.rows, units_}, {weights.values, units_, width_}, earlier, true);
      for (int i = 0; diagonal_ && i < history.rows * units_; ++i) {
        earlier[i] += errors[i] * weights.values[i % units_];
        if (weights.gradient) weights.gradient[i % units_] += errors[i] * output(history, time - 1)[i];
      }
    }
  }
  const int moments = steps_ * history.rows;
  for (int gate = 0; gate < std::ssize(gates_); ++gate) {
    const Matrix errors{sums(history, gate, 0), moments, units_};
    if (float* gradient = call.inputs[gates_[gate].input].gradient)
      multiply(~errors, {history.inputs, moments, features_}, gradient, true);
    if (float* gradient = call.inputs[gates_[gate].recurrent].gradient; gradient && !diagonal_)
      multiply(~errors, {history.outputs, moments, width_}, gradient, true);
  }
  if (!call.inputs[0].gradient) return;
  for (int gate = 0; gate < std::ssize(gates_); ++gate) {
    multiply({sums(history, gate, 0), moments, units_}, {call.inputs[gates_[gate].input].values, units_, features_},
             history.inputs, gate > 0);
  }
  each_row(call, [&](int64_t row, int64_t at) {
    scale_into(history.inputs + row * features_, 1, call.inputs[0].gradient + at * features_, features_, true);
  });
}

namespace {

/// Its inputs are the data, the two matrices, the bias and the state.
template <bool kSequence>
struct Rnn : Recurrent {
  explicit Rnn(const Node& node) : Recurrent(node, kSequence) {
    set_gates(node, {{1, 2}}, 4, 0);
    add_weights(node, 3, units_);
    require(width_ == units_, "its state does not fit its weights");
  }
};

struct RnnKernel : RecurrentKernel {
  using RecurrentKernel::RecurrentKernel;

  void cell_forward(const Call& call, const History& history, int time) const override {
    for (int i = 0; i < history.rows * units_; ++i)
      output(history, time)[i] = activate(sums(history, 0, time)[i] + call.inputs[3].values[i % units_]);
  }

  void cell_backward(const Call& call, const History& history, int time) const override {
    float* errors = sums(history, 0, time);
    for (int i = 0; i < history.rows * units_; ++i)
      errors[i] = output_error(history, time)[i] * slope(output(history, time)[i]);
    if (call.inputs[3].gradient)
      mask_and_sum_rows(errors, errors, history.rows, units_, {}, call.inputs[3].gradient);
  }
};

}  // namespace

Operators recurrent_operators() {
  return {{"RNN", implement<Rnn<false>, RnnKernel>(), Category::Recurrent},
          {"UNIDIRECTIONAL_SEQUENCE_RNN", implement<Rnn<true>, RnnKernel>(), Category::Recurrent}};
}

}  // namespace hone
