#include "tests/ops/cases.h"

namespace hone::testing {
namespace {

constexpr int kFeatures = 3;
constexpr int kSequences = 2;

int sequences(Sketch& s, bool sequence, bool time_major) {
  const int steps = s.pick(2, 5);
  return s.activation(!sequence    ? Shape{kSequences, kFeatures}
                      : time_major ? Shape{steps, kSequences, kFeatures}
                                   : Shape{kSequences, steps, kFeatures});
}

Case rnn(const std::string& type, bool sequence) {
  return {type, [=](Sketch& s) {
            const int units = s.pick(2, 9);
            const int time_major = s.pick(0, 1);
            Options options = make_options(sequence ? "SequenceRNNOptions" : "RNNOptions",
                                           {{"fused_activation_function", s.one_of({"TANH", "RELU", "NONE"})}});
            if (sequence) options.set("time_major", time_major);
            return s.apply(
                type,
                {sequences(s, sequence, time_major), s.weights({units, kFeatures}),
                 s.weights({units, units}, -0.5F, 0.5F), s.weights({units}), s.state({kSequences, units})},
                options);
          }};
}

Case lstm(const std::string& type, bool sequence, bool diagonal = false) {
  return {type, [=](Sketch& s) {
            const int units = s.pick(4, 9);
            const int time_major = s.pick(0, 1);
            const bool coupled = s.coin(), peepholes = s.coin(), normalized = s.coin(),
                       projects = !diagonal && s.coin();
            const int width = projects ? 3 : units;
            std::vector<int> inputs{sequences(s, sequence, time_major)};
            const auto gates = [&](const Shape& shape, bool present = true, int count = 4) {
              for (int gate = 0; gate < count; ++gate)
                inputs.push_back(present && (gate > 0 || !coupled) ? s.weights(shape) : kNone);
            };
            gates({units, kFeatures});
            gates(diagonal ? Shape{units} : Shape{units, width});
            gates({units}, peepholes, 3);
            gates({units});
            inputs.push_back(projects ? s.weights({width, units}) : kNone);
            inputs.push_back(projects && s.coin() ? s.weights({width}) : kNone);
            inputs.insert(inputs.end(), {s.state({kSequences, width}), s.state({kSequences, units})});
            gates({units}, normalized);
            Options options = make_options(sequence ? "UnidirectionalSequenceLSTMOptions" : "LSTMOptions",
                                           {{"fused_activation_function", "TANH"},
                                            {"cell_clip", s.one_of({0.0, 0.8})},
                                            {"proj_clip", s.one_of({0.0, 0.9})}});
            if (sequence) options.set("time_major", time_major);
            if (diagonal) options.set("diagonal_recurrent_tensors", 1);
            return s.apply(type, inputs, options);
          }};
}

}  // namespace

Cases recurrent_cases() {
  return {rnn("RNN", false), rnn("UNIDIRECTIONAL_SEQUENCE_RNN", true), lstm("LSTM", false),
          lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", true), lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", true, true)};
}

}  // namespace hone::testing
