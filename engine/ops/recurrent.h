#pragma once

#include "engine/kernels/matrices.h"
#include "engine/ops/kernel.h"

namespace hone {

/// What recurrent layers share: a walk through time, and gates that are each a sum of products with the input and
/// the last output. Every sample starts from the stored state.
class Recurrent : public Meaning {
 protected:
  /// The slots of a gate's weights for the input and for the last output.
  struct Gate {
    int input;
    int recurrent;
  };

  /// `sequence`: whether the input has an axis of time.
  Recurrent(const Node& node, bool sequence);
  /// `state` is the slot of the initial output. The cell gets `extra_per_unit` floats of its own working memory for
  /// each unit, sequence and moment.
  void set_gates(const Node& node, std::vector<Gate> gates, int state, int extra_per_unit);
  /// Checks that the input in `slot` is a constant of so many values, and makes it trainable.
  void add_weights(const Node& node, int slot, int64_t size);

  int steps_ = 1;
  int sequences_ = 1;  ///< In one sample.
  int features_ = 0;
  int units_ = 0;
  int width_ = 0;  ///< Of the output.
  std::vector<Gate> gates_;
  int state_ = 0;
  bool time_major_;
  bool diagonal_;
  bool tanh_ = false;
  Bounds rectifier_;
};

/// The backward pass first runs the forward one again, so that no history outlives a call.
class RecurrentKernel : public KernelOf<Recurrent> {
 public:
  using KernelOf::KernelOf;
  void pack(std::span<const Port> inputs, float* packed, int part, int parts) const override;

 protected:
  /// A call's working arrays. Each holds one moment after another, and in each a row for every sequence.
  struct History {
    int rows;
    float* inputs;
    float* outputs;  ///< Begins with the state before the first moment.
    float* output_errors;
    float* sums;  ///< For each gate, its sums; in the backward pass, their gradients.
    float* extra;
  };

  /// Turns the gates' sums of one moment into its output.
  virtual void cell_forward(const Call& call, const History& history, int time) const = 0;
  /// Turns the gradient of that output into those of the sums. Moments come last first.
  virtual void cell_backward(const Call& call, const History& history, int time) const = 0;

  float* sums(const History& history, int gate, int time) const {
    return history.sums + (int64_t{gate} * steps_ + time) * history.rows * units_;
  }
  /// Of moment `time`, which is -1 for the initial state.
  float* output(const History& history, int time) const {
    return history.outputs + int64_t{time + 1} * history.rows * width_;
  }
  float* output_error(const History& history, int time) const {
    return history.output_errors + int64_t{time + 1} * history.rows * width_;
  }

  /// The activation in the options, and its slope given its result.
  float activate(float value) const;
  float slope(float result) const;

 private:
  History run(const Call& call) const;
  /// Calls `visit(row in the history, row in the tensor)` for each sequence and moment.
  template <class Visit>
  void each_row(const Call& call, Visit visit) const;
  void forward(const Call& call) const final;
  void backward(const Call& call) const final;
};

}  // namespace hone
