#include "engine/export/differences.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "engine/model/error.h"

namespace hone {
namespace {

using Lines = std::vector<std::string>;

std::string describe_port(const Tensor& tensor) {
  std::string text = fmt::format("\"{}\" {} {}", tensor.name, to_string(tensor.type), to_string(tensor.shape));
  if (tensor.quantized())
    text += fmt::format(", scale {:g}, zero point {}", tensor.quantization.scales[0],
                        tensor.quantization.zero_points[0]);
  return text;
}

void compare_ports(const Graph& before, const Graph& after, std::vector<int> Graph::*ports, std::string_view kind,
                   Lines& lines) {
  for (size_t index = 0; index < std::min((before.*ports).size(), (after.*ports).size()); ++index) {
    const std::string then = describe_port(before.tensors[(before.*ports)[index]]);
    const std::string now = describe_port(after.tensors[(after.*ports)[index]]);
    if (then != now) lines.push_back(fmt::format("{} {}: was {}; is {}.", kind, index, then, now));
  }
}

void compare_operators(const Graph& before, const Graph& after, Lines& lines) {
  struct Use {
    int count = 0;
    int version = 0;  ///< The highest.
  };
  std::map<std::string, std::array<Use, 2>> uses;
  for (const Graph* graph : {&before, &after}) {
    for (const Operation& operation : graph->operations) {
      Use& use = uses[operation.type][graph == &after];
      use = {use.count + 1, std::max(use.version, operation.version)};
    }
  }
  Lines added, removed, versions;
  for (const auto& [type, use] : uses) {
    const auto [then, now] = use;
    if (now.count != then.count) {
      (now.count > then.count ? added : removed)
          .push_back(fmt::format("{} {}", std::abs(now.count - then.count), type));
    }
    if (now.version > std::max(1, then.version)) versions.push_back(fmt::format("{} {}", type, now.version));
  }
  const auto list = [&](std::string_view title, const Lines& items) {
    if (!items.empty()) lines.push_back(fmt::format("{}: {}.", title, fmt::join(items, ", ")));
  };
  list("Operators added", added);
  list("Operators removed", removed);
  list("Operator versions that the runtime now needs", versions);
}

void compare_files(const std::vector<NamedBytes>& before, const std::vector<NamedBytes>& after,
                   std::string_view kind, Lines& lines) {
  for (const NamedBytes& item : before) {
    const auto now = std::ranges::find(after, item.name, &NamedBytes::name);
    if (now == after.end() || *now != item) {
      lines.push_back(fmt::format("{} {}: {}.", kind, item.name,
                                  now == after.end() ? "dropped, since it describes the old model" : "updated"));
    }
  }
  for (const NamedBytes& item : after) {
    if (std::ranges::find(before, item.name, &NamedBytes::name) == before.end())
      lines.push_back(fmt::format("{} {}: added.", kind, item.name));
  }
}

void compare_weights(const Graph& before, const Graph& after, Lines& lines) {
  const auto storage = [](const Graph& graph) {
    std::map<DataType, int64_t> counts;
    for (const Tensor& tensor : graph.tensors)
      counts[stored_type(tensor)] += tensor.constant() && tensor.real() ? elements(tensor.shape) : 0;
    return counts.empty()
               ? DataType::Float32
               : std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
  };
  if (storage(before) != storage(after))
    lines.push_back(
        fmt::format("Weights: were {}, are {}.", to_string(storage(before)), to_string(storage(after))));
  std::multimap<std::string, const Tensor*> earlier;
  for (const Tensor& tensor : before.tensors) earlier.emplace(tensor.name, &tensor);
  int64_t total = 0;
  int64_t changed = 0;
  bool rescaled = false;
  for (const Tensor& tensor : after.tensors) {
    if (!tensor.constant() || !tensor.real() || tensor.encoded) continue;
    const int64_t count = elements(tensor.shape);
    const size_t width = size_of(tensor.type);
    int64_t fewest = count;
    for (auto [match, end] = earlier.equal_range(tensor.name); match != end && fewest > 0; ++match) {
      const Tensor& other = *match->second;
      if (other.type != tensor.type || other.data.size() != tensor.data.size()) continue;
      int64_t differing = 0;
      for (size_t at = 0; at < count * width; at += width)
        differing += other.data.text().substr(at, width) != tensor.data.text().substr(at, width);
      fewest = std::min(fewest, differing);
      rescaled |= differing == 0 && other.quantization.scales != tensor.quantization.scales &&
                  earlier.count(tensor.name) == 1;
    }
    total += count;
    changed += fewest;
  }
  if (rescaled && changed == 0) lines.emplace_back("Some weights keep their integers, and have other scales.");
  if (changed)
    lines.push_back(fmt::format("Stored weights changed: {} of {} ({:.1f}%).", changed, total,
                                100 * static_cast<double>(changed) / static_cast<double>(total)));
}

/// Their tensors and operators in one list each, without regard to indices.
Graph all_graphs(const Model& model) {
  Graph all;
  for (const Graph& graph : model.graphs) {
    all.tensors.insert(all.tensors.end(), graph.tensors.begin(), graph.tensors.end());
    all.operations.insert(all.operations.end(), graph.operations.begin(), graph.operations.end());
  }
  return all;
}

}  // namespace

std::vector<std::string> list_differences(const Model& before, const Model& after) {
  Lines lines;
  if (before.format != after.format)
    lines.push_back(after.format == FileFormat::Circle ? "Format: was TFLite, is Circle."
                                                       : "Format: was Circle, is TFLite.");
  compare_ports(before.graph(), after.graph(), &Graph::inputs, "Input", lines);
  compare_ports(before.graph(), after.graph(), &Graph::outputs, "Output", lines);
  compare_operators(all_graphs(before), all_graphs(after), lines);
  compare_files(before.metadata, after.metadata, "Metadata", lines);
  compare_files(before.attachments, after.attachments, "Attached file", lines);
  compare_weights(all_graphs(before), all_graphs(after), lines);
  if (before.source.size() != after.source.size())
    lines.push_back(fmt::format("Size: was {} bytes, is {}.", before.source.size(), after.source.size()));
  return lines;
}

}  // namespace hone
