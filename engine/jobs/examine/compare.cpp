#include "engine/jobs/examine/compare.h"

#include <Eigen/Core>
#include <algorithm>

#include <utility>
#include "engine/export/differences.h"
#include "engine/format/model_file.h"
#include "engine/jobs/review.h"
#include "engine/model/error.h"
#include "engine/plan/passes.h"
#include "engine/setup/setup.h"

namespace hone {
namespace {

struct Distance {
  double difference = 0;
  double size = 0;

  void add(std::span<const float> first, std::span<const float> second) {
    const Eigen::Map<const Eigen::VectorXf> one(first.data(), std::ssize(first)),
        other(second.data(), std::ssize(second));
    difference += (one - other).cast<double>().squaredNorm();
    size += one.cast<double>().squaredNorm();
  }
  double share() const { return std::sqrt(difference / size); }
};

/// Export keeps the order of operators, but may add or drop a few. So each is matched with the next one that is
/// like it.
std::vector<LayerChange> match_layers(const Plan& first, const Plan& second) {
  constexpr ptrdiff_t kLookAhead = 8;
  const auto output_shape = [](const Plan& plan, int index) {
    return plan.values[plan.graph.operations[index].outputs[0]].shape;
  };
  std::vector<LayerChange> layers;
  auto next = second.forward.begin();
  for (const int index : first.forward) {
    const std::string& type = first.graph.operations[index].type;
    const auto end = next + std::min(kLookAhead, second.forward.end() - next);
    const auto match = std::find_if(next, end, [&](int other) {
      return second.graph.operations[other].type == type &&
             output_shape(second, other) == output_shape(first, index);
    });
    if (match == end || first.steps[index].view || type.ends_with("QUANTIZE")) continue;
    next = match + 1;
    Distance distance;
    const std::vector<int>&one = first.steps[index].weights, &other = second.steps[*match].weights;
    for (size_t slot = 0; slot < std::min(one.size(), other.size()); ++slot) {
      if (first.values[one[slot]].shape == second.values[other[slot]].shape)
        distance.add(constant_values(first, one[slot]), constant_values(second, other[slot]));
    }
    layers.push_back({index, *match, type, distance.share()});
  }
  return layers;
}

void compare_outputs(const Task& setup, const Plan& first, const Plan& second, Comparison& result,
                     const Progress& progress) {
  constexpr size_t kMostSamples = 64;
  const auto input_shapes = [](const Plan& plan) {
    std::vector<Shape> shapes;
    for (const int tensor : plan.graph.inputs) shapes.push_back(plan.values[tensor].shape);
    return shapes;
  };
  require(!setup.stream && input_shapes(first) == input_shapes(second),
          "the two take other inputs, or stream, so they cannot run on the same samples. Leave out {}", keys::data);
  std::vector<int> ones, others;
  for (const LayerChange& layer : result.layers) {
    ones.push_back(first.graph.operations[layer.first].outputs[0]);
    others.push_back(second.graph.operations[layer.second].outputs[0]);
  }
  const int64_t answers = stored_floats(first, ones.emplace_back(first.graph.outputs[0]));
  const bool comparable = stored_floats(second, others.emplace_back(second.graph.outputs[0])) == answers &&
                          answers > 1 && answers == std::ssize(setup.classes());
  const Examples all = setup.train.by_window().some(kMostSamples);
  std::vector<Distance> distances(result.layers.size());
  double agreed = 0;
  // A few at a time, since every activation is kept.
  for (Examples few = all; result.samples < all.size(); result.samples += few.size()) {
    if (progress) progress("Comparing", result.samples, all.size());
    const std::span samples = std::span(all.indices).subspan(result.samples);
    few.indices.assign(samples.begin(), samples.begin() + std::min<ptrdiff_t>(8, std::ssize(samples)));
    const std::vector<float> mine = predict(first.graph, ones, few, setup.machine, {}, Arithmetic::Integer);
    const std::vector<float> theirs = predict(second.graph, others, few, setup.machine, {}, Arithmetic::Integer);
    for (size_t sample = 0; sample < few.size(); ++sample) {
      const float *one = &mine[sample * (mine.size() / few.size())],
                  *other = &theirs[sample * (theirs.size() / few.size())];
      for (size_t layer = 0; layer < distances.size(); ++layer) {
        const auto size = static_cast<size_t>(stored_floats(first, ones[layer]));
        distances[layer].add({std::exchange(one, one + size), size}, {std::exchange(other, other + size), size});
      }
      agreed += comparable &&
                std::max_element(one, one + answers) - one == std::max_element(other, other + answers) - other;
    }
  }
  for (size_t layer = 0; layer < distances.size(); ++layer) result.layers[layer].outputs = distances[layer].share();
  if (comparable) result.agreement = agreed / static_cast<double>(result.samples);
}

Comparison compare_files(const Task& task, const Model& first, const Model& second, bool runs,
                         const Progress& progress) {
  const Model one = choose_graph(first, task.spec.focus), other = choose_graph(second, task.spec.focus);
  const Plan before = compile(unrolled_graph(one), {}), after = compile(unrolled_graph(other), {});
  Comparison result{list_differences(one, other), match_layers(before, after)};
  if (runs) compare_outputs(task, before, after, result, progress);
  return result;
}

}  // namespace

Comparison compare_models(const Settings& settings, const Path& second, const Progress& progress) {
  const bool runs = settings.has(keys::data);
  const Setup setup =
      runs ? set_up_scoring(settings, TargetUse::Ignored, progress) : set_up_conversion(settings, progress);
  return compare_files(setup, setup.file, read_model(second), runs, progress);
}

Comparison compare_runs(const std::optional<Run>& first, const Run& second, const Progress& progress,
                        const Setup* lender) {
  const RunReview review = review_run(second, progress, lender);
  const Task& task = review.written;
  return compare_files(task, first ? review_run(*first, progress, &review.run).written.file : review.run.file,
                       task.file, task.train.size() > 0 && !task.stream, progress);
}

}  // namespace hone
