#include "engine/export/float_layers.h"

#include <algorithm>
#include <set>

#include "engine/edit/precision/integer_choices.h"
#include "engine/export/file_scores.h"
#include "engine/export/layer_errors.h"
#include "engine/model/error.h"
#include "engine/setup/delivery.h"

namespace hone {
namespace {

constexpr size_t kScoredSamples = 300;
constexpr size_t kMostCandidates = 6;
constexpr int kMostRounds = 4;

/// Higher is better, and 0.01 is a point. For a loss, that is a hundredth of the float model's.
double merit(const Task& task, const Score& score, const Score& exact) {
  return task.headline() == "loss" ? -score.loss / exact.loss : score[task.headline()];
}

/// A tensor escapes rounding only if its readers stay float too, and theirs where they only move it.
void add_with_readers(const Graph& graph, const std::vector<std::vector<int>>& users, int index,
                      std::set<int>& layers) {
  const auto whole = [&](int part) {
    return graph.operations[part].within == kNone ? part : graph.operations[part].within;
  };
  layers.insert(whole(index));
  for (std::vector<int> open{whole(index)}; !open.empty();) {
    const std::vector<int> outputs = graph.operations[open.back()].outputs;
    open.pop_back();
    for (const int output : outputs) {
      for (const int reader : users[output]) {
        if (layers.insert(whole(reader)).second && is_mover(graph.operations[reader]))
          open.push_back(whole(reader));
      }
    }
  }
}

/// The operators at which the error grows most, and those just before them, whose rounding may be the cause.
std::vector<int> suspects(const Graph& graph, const std::vector<LayerError>& errors) {
  const std::vector<int> producer = producers(graph);
  std::vector<float> carried(graph.tensors.size());
  std::map<int, float> own;
  for (const LayerError& layer : errors) own[layer.operation] = layer.error;
  std::vector<std::pair<float, int>> rises;
  for (const int index : running_order(graph)) {
    float before = 0;
    for (const int input : graph.operations[index].inputs)
      before = std::max(before, input == kNone ? 0 : carried[input]);
    if (own.contains(index)) rises.emplace_back(own[index] - before, index);
    for (const int output : graph.operations[index].outputs)
      carried[output] = own.contains(index) ? own[index] : before;
  }
  std::ranges::sort(rises, std::greater());
  std::vector<int> found;
  for (size_t place = 0; place < rises.size() && found.size() < kMostCandidates; ++place) {
    const int input = graph.operations[rises[place].second].input(0);
    for (const int index : {rises[place].second, input == kNone ? kNone : producer[input]}) {
      if (index != kNone && std::ranges::count(found, index) == 0) found.push_back(index);
    }
  }
  return found;
}

struct Attempt {
  std::set<int> layers;
  Score score;
  Graph written;
};

std::vector<int> find_sensitive_layers(Task task, const Graph& graph, Calibration& calibration,
                                       const Progress& progress) {
  require(task.train.dataset && !task.train.targets.empty(),
          "{} needs samples with targets to score on. Give some with {}", keys::float_layers.with("auto"),
          keys::data);
  task.spec.delivery.finds_float_layers = false;
  const Score exact = evaluate(task, graph, task.train.some(kScoredSamples), progress).score;
  const auto attempt = [&](const std::set<int>& layers) {
    task.spec.delivery.float_layers.assign(layers.begin(), layers.end());
    const std::optional<Task> file = task_for_weights(task, graph, calibration, progress);
    require(file.has_value(), "{} cannot score this model's file", keys::float_layers.with("auto"));
    return Attempt{layers, evaluate(*file, file->model.graph(), file->train.some(kScoredSamples), progress).score,
                   file->model.graph()};
  };
  const auto rank = [&](const Attempt& one) { return std::pair(merit(task, one.score, exact), -one.score.loss); };
  const std::vector<std::vector<int>> users = consumers(graph);
  Attempt best = attempt({});
  for (int round = 0; round < kMostRounds && rank(best).first < merit(task, exact, exact) - 0.01; ++round) {
    const std::set<int> before = best.layers;
    for (const int index : suspects(graph, measure_layer_errors(task, graph, best.written))) {
      std::set<int> layers = before;
      add_with_readers(graph, users, index, layers);
      try {
        if (Attempt next = layers == before ? best : attempt(layers); rank(next) > rank(best))
          best = std::move(next);
      } catch (const Error&) {
        // These layers would leave no operator in integers.
      }
    }
    if (best.layers == before) break;
  }
  return {best.layers.begin(), best.layers.end()};
}

}  // namespace

std::vector<int> float_layers_of(const Task& task, const Graph& graph, Precision precision,
                                 Calibration& calibration, const Progress& progress) {
  if (!is_integer(precision)) return {};
  if (!task.spec.delivery.finds_float_layers) return task.spec.delivery.float_layers;
  if (!calibration.float_layers.contains(precision)) {
    Task converted = task;
    converted.spec.precision = precision;
    const std::vector<int> layers = find_sensitive_layers(std::move(converted), graph, calibration, progress);
    calibration.float_layers[precision] = layers;
  }
  return calibration.float_layers[precision];
}

}  // namespace hone
