#include "engine/export/layer_errors.h"

#include <Eigen/Core>
#include <algorithm>
#include <map>

#include "engine/train/evaluation.h"

namespace hone {

std::vector<LayerError> measure_layer_errors(const Task& task, const Graph& trained, const Graph& written) {
  const std::optional<Standardization>& standardization = task.spec.input.standardization;
  const Plan plan = compile(trained, {});
  const Plan other = compile(written, {});
  std::map<std::string, int> named;
  for (const int index : other.forward)
    named[written.tensors[written.operations[index].outputs[0]].name] = written.operations[index].outputs[0];
  std::map<std::string, int> uses;
  for (const Tensor& tensor : written.tensors) ++uses[tensor.name];
  std::vector<LayerError> layers;
  std::vector<int> wanted;
  std::vector<int> found;
  for (const int index : plan.forward) {
    const int output = trained.operations[index].outputs[0];
    const auto match = named.find(trained.tensors[output].name);
    if (uses[trained.tensors[output].name] != 1) continue;
    if (plan.steps[index].view || trained.operations[index].custom || match == named.end() ||
        other.values[match->second].shape != plan.values[output].shape)
      continue;
    if (standardization && standardization->targets && index + 3 >= std::ssize(plan.steps)) continue;
    layers.push_back({index, trained.operations[index].type});
    wanted.push_back(output);
    found.push_back(match->second);
  }
  if (layers.empty()) return {};
  const Examples examples = task.scored().by_window().some(plan.macs > 50'000'000 ? 2 : 8);
  const std::vector<float> exact = predict(trained, wanted, examples, Machine());
  const std::vector<float> stored =
      predict(written, found, for_written_file(task, examples), Machine(), {}, Arithmetic::Integer);
  // A column for each sample, and some rows for each layer.
  const auto as_matrix = [&](const std::vector<float>& values) {
    return Eigen::Map<const Eigen::MatrixXf>(values.data(), std::ssize(values) / std::ssize(examples),
                                             std::ssize(examples));
  };
  Eigen::Index row = 0;
  for (size_t slot = 0; slot < layers.size(); ++slot) {
    const Eigen::Index rows = stored_floats(plan, wanted[slot]);
    const double size = as_matrix(exact).middleRows(row, rows).cast<double>().norm();
    const double difference = (as_matrix(stored) - as_matrix(exact)).middleRows(row, rows).cast<double>().norm();
    layers[slot].error = size > 0 ? static_cast<float>(difference / size) : 0;
    row += rows;
  }
  return layers;
}

}  // namespace hone
