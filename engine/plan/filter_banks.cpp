// A trained filter bank could give its logarithm a negative value, and would no longer be one.
#include <algorithm>

#include "engine/plan/passes.h"

namespace hone {
namespace {

bool squares(const Operation& operation) {
  return operation.type == "SQUARE" || operation.type == "POW" || operation.type == "ABS" ||
         (operation.type == "MUL" && operation.input(0) == operation.input(1));
}

bool is_waveform(const Shape& shape) {
  constexpr int kShortest = 2000;
  return elements(shape) >= kShortest && std::ranges::max(shape) == elements(shape);
}

/// Triangles have no negative weight, and mostly none at all.
bool holds_triangles(const Plan& plan, const Step& step) {
  const std::vector<float> weights = constant_values(plan, step.weights.front());
  return !weights.empty() && std::ranges::min(weights) >= 0 &&
         2 * std::ranges::count(weights, 0.0F) > std::ssize(weights);
}

/// How far sound has come on its way to being features.
enum class Reached { Nothing, Waveform, Spectrum };

}  // namespace

bool makes_spectrum(const Operation& operation) {
  return operation.type == "COMPLEX_ABS" || operation.type == "RFFT2D" || operation.type == "AudioSpectrogram";
}

void freeze_filter_banks(Plan& plan) {
  constexpr int kMostLayers = 2;
  const Graph& graph = plan.graph;
  std::vector<Reached> reached(graph.tensors.size());
  std::vector<int> layers(graph.tensors.size());
  std::vector<bool> in_front(graph.tensors.size());
  for (const int tensor : graph.inputs) {
    if (is_waveform(plan.values[tensor].shape)) reached[tensor] = Reached::Waveform;
  }
  for (int index = 0; index < std::ssize(graph.operations); ++index) {
    const Operation& operation = graph.operations[index];
    const Step& step = plan.steps[index];
    Reached now = Reached::Nothing;
    int passed = 0;
    for (const int tensor : operation.inputs) {
      if (tensor == kNone) continue;
      now = std::max(now, reached[tensor]);
      passed = std::max(passed, layers[tensor]);
    }
    const bool layer = !step.weights.empty() && step.category != Category::Arithmetic;
    const bool ends = now == Reached::Spectrum &&
                      (operation.type == "LOG" || (layer && passed == 0 && holds_triangles(plan, step)));
    passed += layer;
    // Some models compute their spectrum by a convolution, and then square it.
    if (makes_spectrum(operation) || (now == Reached::Waveform && squares(operation))) {
      now = Reached::Spectrum;
      passed = 0;
    }
    for (const int tensor : operation.outputs) {
      reached[tensor] = operation.type == "LOG" || passed > kMostLayers ? Reached::Nothing : now;
      layers[tensor] = passed;
      in_front[tensor] = ends;
    }
  }
  for (size_t index = graph.operations.size(); index-- > 0;) {
    const Operation& operation = graph.operations[index];
    if (std::ranges::none_of(operation.outputs, [&](int tensor) { return in_front[tensor]; })) continue;
    plan.steps[index].weights.clear();
    // No gradient passes back through a Fourier operator anyway.
    for (const int tensor : operation.inputs) {
      if (tensor != kNone && !makes_spectrum(operation)) in_front[tensor] = true;
    }
  }
}

}  // namespace hone
