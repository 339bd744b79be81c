#include "engine/project/named_arrays.h"

#include <QString>
#include <algorithm>

#include "engine/data/npz.h"
#include "engine/model/error.h"

namespace hone {
namespace {

std::vector<std::string> keys_of(const Model& model, bool inputs, const std::vector<NamedBytes>& arrays) {
  const auto has = [&](const std::string& key) { return std::ranges::count(arrays, key, &NamedBytes::name) > 0; };
  const std::string letter = inputs ? "x" : "y";
  const int first = has(letter) || has(letter + "0") || !inputs ? 0 : 1;
  std::vector<std::string> keys;
  for (const int tensor : inputs ? model.graph().inputs : model.graph().outputs) {
    std::vector<std::string> names{model.graph().tensors[tensor].name,
                                   letter + std::to_string(keys.size() + first)};
    if (keys.empty()) names.push_back(letter);
    for (const Signature& signature : model.signatures) {
      for (const Signature::Port& port : inputs ? signature.inputs : signature.outputs) {
        if (signature.graph == 0 && port.tensor == tensor) names.insert(names.begin(), port.name);
      }
    }
    for (std::string& name : names) name = QString::fromStdString(name).toLower().toStdString();
    const auto found = std::ranges::find_if(names, has);
    require(found != names.end() || !inputs, "the data has no array for input {}. Name it \"{}\" or x{}",
            keys.size(), names.front(), keys.size());
    keys.push_back(found == names.end() ? "" : *found);
  }
  return keys;
}

}  // namespace

ArrayKeys find_array_keys(const Model& model, const Path& file) {
  const std::vector<NamedBytes> arrays = read_npz(map_file(file));
  return {keys_of(model, true, arrays), keys_of(model, false, arrays)};
}

Dataset open_named_arrays(const Graph& graph, const ArrayKeys& keys, DataRequest request,
                          const Progress& progress) {
  const auto open = [&](size_t input, size_t output) {
    request.key = keys.inputs[input];
    request.target_key = keys.outputs[output];
    const Tensor& tensor = graph.tensors[graph.inputs[input]];
    return open_dataset(request, {tensor.shape, tensor.type, graph.tensors[graph.outputs[output]].shape}, progress);
  };
  Dataset dataset = open(0, 0);
  std::vector<std::shared_ptr<const Samples>> inputs{dataset.inputs};
  for (size_t input = 1; input < keys.inputs.size(); ++input) {
    const Dataset more = open(input, 0);
    require(more.size() == dataset.size(), "the array {} has {} samples, but {} has {}", keys.inputs[input],
            more.size(), keys.inputs[0], dataset.size());
    inputs.push_back(more.inputs);
    for (size_t sample = 0; sample < more.size(); ++sample)
      dataset.hashes[sample] = 31 * dataset.hashes[sample] + more.hashes[sample];
    dataset.kind = SampleKind::Values;
  }
  dataset.inputs = join_samples(inputs);
  request.targets.clear();
  for (size_t output = 1; output < keys.outputs.size() && !keys.outputs[output].empty(); ++output)
    dataset.more_targets.push_back(open(0, output).targets);
  return dataset;
}

}  // namespace hone
