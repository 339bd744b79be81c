#include <algorithm>
#include <array>
#include <cmath>

#include "engine/kernels/rows.h"
#include "engine/model/error.h"
#include "engine/ops/recurrent.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

/// With peepholes, coupled input and forget gates, layer normalization, projection and clipping.
struct LstmCell {
  // Input slots. Those for the four gates go input, forget, cell, output.
  static constexpr int kInputWeights = 1, kRecurrentWeights = 5, kBiases = 12, kProjection = 16, kOutputState = 18,
                       kCellState = 19, kNorms = 20;
  // Here the input gate is last, since it may be absent.
  static constexpr int kForget = 0, kCandidate = 1, kOutput = 2, kInput = 3;
  static constexpr std::array kOrder{1, 2, 3, 0};
  static constexpr std::array kPeepholes{10, kNone, 11, 9};
  // The cell's own arrays: each gate's result and the scale of its normalization, and these.
  static constexpr int kScales = 4, kCell = 8, kHidden = 9, kCellError = 10, kArrays = 11;

  static float clip(const Node& node, std::string_view option) {
    return node.options().real(option) > 0 ? node.options().real(option) : Bounds::kInfinity;
  }

  explicit LstmCell(const Node& node)
      : cell_clip_(clip(node, "cell_clip")),
        output_clip_(clip(node, "proj_clip")),
        gate_count_(node.has(kInputWeights) ? 4 : 3),
        projects_(node.has(kProjection)) {}

 protected:
  float cell_clip_;
  float output_clip_;
  int gate_count_;
  bool projects_;
};

class Lstm : public Recurrent, public LstmCell {
 public:
  explicit Lstm(const Node& node) : Recurrent(node, node.operation.type != "LSTM"), LstmCell(node) {
    require(node.options().text("kernel_type") != "BASIC",
            "it is of the basic kind, which keeps no state of its own");
    std::vector<Gate> gates;
    for (int gate = 0; gate < gate_count_; ++gate)
      gates.push_back({kInputWeights + kOrder[gate], kRecurrentWeights + kOrder[gate]});
    set_gates(node, gates, kOutputState, kArrays);
    require(node.constant(kCellState) && node.size(kCellState) == int64_t{sequences_} * units_ &&
                (projects_ || width_ == units_),
            "its state does not fit its weights");
    for (int gate = 0; gate < gate_count_; ++gate) {
      add_weights(node, kBiases + kOrder[gate], units_);
      for (const int slot : {kPeepholes[gate], kNorms + kOrder[gate]}) {
        if (slot != kNone && node.has(slot)) add_weights(node, slot, units_);
      }
    }
    if (projects_) add_weights(node, kProjection, int64_t{width_} * units_);
    if (projects_ && node.has(kProjection + 1)) add_weights(node, kProjection + 1, width_);
    traits_.scratch = projects_ ? int64_t{width_} * units_ : 0;
  }
};

class LstmKernel : public RecurrentKernel, LstmCell {
 public:
  explicit LstmKernel(const Lstm& meaning) : RecurrentKernel(meaning), LstmCell(meaning) {}

 private:
  static Port optional(const Call& call, int slot) {
    return slot != kNone && slot < std::ssize(call.inputs) ? call.inputs[slot] : Port();
  }
  float* array(const History& history, int which, int time) const {
    return history.extra + (int64_t{which} * (steps_ + 1) + time + 1) * history.rows * units_;
  }

  /// Leaves the sums, normalized if so, in place.
  void open_gate(const Call& call, const History& history, int gate, int time) const {
    const float* peephole = optional(call, kPeepholes[gate]).values;
    const float* norm = optional(call, kNorms + kOrder[gate]).values;
    const float* bias = call.inputs[kBiases + kOrder[gate]].values;
    for (int row = 0; row < history.rows * units_; row += units_) {
      float* sum = sums(history, gate, time) + row;
      for (int i = 0; peephole && i < units_; ++i)
        sum[i] += peephole[i] * array(history, kCell, gate == kOutput ? time : time - 1)[row + i];
      if (norm) {
        float mean = 0, variance = 0;
        for (int i = 0; i < units_; ++i) mean += sum[i] / static_cast<float>(units_);
        for (int i = 0; i < units_; ++i) variance += (sum[i] - mean) * (sum[i] - mean) / static_cast<float>(units_);
        const float scale = array(history, kScales + gate, time)[row] = 1 / std::sqrt(variance + 1e-8F);
        for (int i = 0; i < units_; ++i) sum[i] = (sum[i] - mean) * scale;
      }
      float* result = array(history, gate, time) + row;
      for (int i = 0; i < units_; ++i) {
        const float value = (norm ? sum[i] * norm[i] : sum[i]) + bias[i];
        result[i] = gate == kCandidate ? activate(value) : 1 / (1 + std::exp(-value));
      }
    }
  }

  /// From the gradient before the gate's function, which has taken the place of its result, to that of its sums.
  void close_gate(const Call& call, const History& history, int gate, int time) const {
    const Port peephole = optional(call, kPeepholes[gate]);
    const Port norm = optional(call, kNorms + kOrder[gate]);
    float* bias = call.inputs[kBiases + kOrder[gate]].gradient;
    for (int row = 0; row < history.rows * units_; row += units_) {
      float* errors = array(history, gate, time) + row;
      float* sum = sums(history, gate, time) + row;
      for (int i = 0; bias && i < units_; ++i) bias[i] += errors[i];
      float shift = 0, stretch = 0;
      for (int i = 0; norm.values && i < units_; ++i) {
        if (norm.gradient) norm.gradient[i] += errors[i] * sum[i];
        errors[i] *= norm.values[i];
        shift += errors[i] / static_cast<float>(units_);
        stretch += errors[i] * sum[i] / static_cast<float>(units_);
      }
      for (int i = 0; i < units_; ++i)
        sum[i] = norm.values ? array(history, kScales + gate, time)[row] * (errors[i] - shift - sum[i] * stretch)
                             : errors[i];
      const int seen = gate == kOutput ? time : time - 1;
      for (int i = 0; peephole.values && i < units_; ++i) {
        array(history, kCellError, seen)[row + i] += sum[i] * peephole.values[i];
        if (peephole.gradient) peephole.gradient[i] += sum[i] * array(history, kCell, seen)[row + i];
      }
    }
  }

  void cell_forward(const Call& call, const History& history, int time) const override {
    const int count = history.rows * units_;
    float* last = array(history, kCell, time - 1);
    for (int i = 0; time == 0 && i < count; ++i)
      last[i] = call.inputs[kCellState].values[i % call.inputs[kCellState].size];
    for (int gate = 0; gate < gate_count_; ++gate) {
      if (gate != kOutput) open_gate(call, history, gate, time);
    }
    const float* forget = array(history, kForget, time);
    float* cell = array(history, kCell, time);
    for (int i = 0; i < count; ++i) {
      const float admitted = gate_count_ == 4 ? array(history, kInput, time)[i] : 1 - forget[i];
      cell[i] =
          std::clamp(forget[i] * last[i] + admitted * array(history, kCandidate, time)[i], -cell_clip_, cell_clip_);
    }
    open_gate(call, history, kOutput, time);
    float* result = output(history, time);
    float* hidden = projects_ ? array(history, kHidden, time) : result;
    for (int i = 0; i < count; ++i) hidden[i] = array(history, kOutput, time)[i] * activate(cell[i]);
    if (!projects_) return;
    const float* bias = optional(call, kProjection + 1).values;
    multiply({hidden, history.rows, units_}, ~Matrix{call.inputs[kProjection].values, width_, units_}, result,
             false, call.scratch + call.samples * traits_.sample_scratch);
    for (int i = 0; i < history.rows * width_; ++i)
      result[i] = std::clamp(result[i] + (bias ? bias[i % width_] : 0), -output_clip_, output_clip_);
  }

  /// Returns the gradient of the values before the projection.
  const float* unproject(const Call& call, const History& history, int time) const {
    float* errors = output_error(history, time);
    if (!projects_) return errors;
    mask_gradient(errors, output(history, time), int64_t{history.rows} * width_, {-output_clip_, output_clip_});
    if (float* bias = optional(call, kProjection + 1).gradient)
      mask_and_sum_rows(errors, errors, history.rows, width_, {}, bias);
    const Port& weights = call.inputs[kProjection];
    float* hidden = array(history, kHidden, time);
    if (weights.gradient)
      multiply(~Matrix{errors, history.rows, width_}, {hidden, history.rows, units_}, weights.gradient, true);
    multiply({errors, history.rows, width_}, {weights.values, width_, units_}, hidden, false);
    return hidden;
  }

  void cell_backward(const Call& call, const History& history, int time) const override {
    const int count = history.rows * units_;
    const float* errors = unproject(call, history, time);
    const float* cell = array(history, kCell, time);
    float* cell_errors = array(history, kCellError, time);
    if (time == steps_ - 1) std::fill_n(cell_errors, count, 0.0F);
    for (int i = 0; i < count; ++i) {
      float& shown = array(history, kOutput, time)[i];
      const float squashed = activate(cell[i]);
      cell_errors[i] += errors[i] * shown * slope(squashed);
      shown = errors[i] * squashed * shown * (1 - shown);
    }
    close_gate(call, history, kOutput, time);
    for (int i = 0; i < count; ++i) {
      const float error = std::abs(cell[i]) < cell_clip_ ? cell_errors[i] : 0;
      float& forget = array(history, kForget, time)[i];
      float& candidate = array(history, kCandidate, time)[i];
      const float admitted = gate_count_ == 4 ? array(history, kInput, time)[i] : 1 - forget;
      array(history, kCellError, time - 1)[i] = error * forget;
      array(history, kInput, time)[i] = error * candidate * admitted * (1 - admitted);
      forget =
          error * (array(history, kCell, time - 1)[i] - (gate_count_ == 4 ? 0 : candidate)) * forget * (1 - forget);
      candidate = error * admitted * slope(candidate);
    }
    for (int gate = 0; gate < gate_count_; ++gate) {
      if (gate != kOutput) close_gate(call, history, gate, time);
    }
  }
};

}  // namespace

Operators lstm_operators() {
  return {{"LSTM", implement<Lstm, LstmKernel>(), Category::Recurrent},
          {"UNIDIRECTIONAL_SEQUENCE_LSTM", implement<Lstm, LstmKernel>(), Category::Recurrent}};
}

}  // namespace hone
