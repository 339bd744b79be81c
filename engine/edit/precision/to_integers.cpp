#include "engine/edit/precision/to_integers.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "engine/edit/biases.h"
#include "engine/edit/flow/unroll.h"
#include "engine/edit/precision/integer_choices.h"
#include "engine/edit/precision/layer_storage.h"
#include "engine/edit/precision/versions.h"
#include "engine/model/error.h"

namespace hone {
namespace {

/// PyTorch pads with minus infinity before it takes maxima. The lowest value of the input serves as well.
void bound_paddings(Graph& graph, const Calibrate& calibrate) {
  const std::vector<std::vector<int>> users = consumers(graph);
  for (Operation& pad : graph.operations) {
    if (pad.type != "PADV2" || pad.input(0) == kNone || pad.input(2) == kNone || pad.outputs.size() != 1 ||
        !holds_mask(graph.tensors[pad.inputs[2]]))
      continue;
    const std::vector<int>& readers = users[pad.outputs[0]];
    if (readers.size() != 1 || graph.operations[readers[0]].type != "MAX_POOL_2D" ||
        real_values(graph.tensors[pad.inputs[2]])[0] > 0)
      continue;
    const Tensor old = graph.tensors[pad.inputs[2]];
    const std::vector<float> lowest(elements(old.shape), calibrate({pad.inputs[0]}).front().low);
    pad.inputs[2] = graph.add(float_constant(old.name + "_bounded", old.shape, lowest));
  }
}

/// Gives a constant a copy for each way that it must be stored.
void separate_constants(Graph& graph, const Plan& plan, const std::vector<bool>& integer) {
  enum Use { kAsFloat = -4, kInLayer, kOnItsOwn, kMovedAlone };
  std::map<int, std::map<int, int>> copies;
  for (const int port : graph.outputs) copies[port][kAsFloat] = port;
  for (int index = 0; index < std::ssize(integer); ++index) {
    Operation& operation = graph.operations[index];
    const std::vector<int> slots = real_slots(plan, index);
    for (int slot = 0; slot < std::ssize(operation.inputs); ++slot) {
      int& tensor = operation.inputs[slot];
      if (tensor == kNone || !graph.tensors[tensor].constant() || !graph.tensors[tensor].real()) continue;
      const int use = !integer[index]                        ? kAsFloat
                      : std::ranges::count(slots, slot) == 0 ? kInLayer
                      : !is_mover(operation)                 ? kOnItsOwn
                      : slots.size() == 1                    ? static_cast<int>(kMovedAlone)
                                                             : index;
      std::map<int, int>& own = copies[tensor];
      if (own.try_emplace(use, tensor).second && own.size() > 1) {
        Tensor copy = graph.tensors[tensor];
        copy.name += "_" + std::to_string(graph.tensors.size());
        copy.origin = kNone;
        own[use] = graph.add(std::move(copy));
      }
      tensor = own[use];
    }
  }
}

/// Puts in QUANTIZE and DEQUANTIZE where the arithmetic changes. A tensor that has an integer form keeps its index
/// for that one.
class Converter {
 public:
  Converter(std::vector<Signature>& signatures, const Plan& plan, const std::vector<bool>& integer,
            const IntegerForm& form)
      : signatures_(signatures),
        graph_(plan.graph),
        plan_(plan),
        integer_(integer),
        form_(form),
        types_(graph_.tensors.size(), DataType::Float32) {}

  void convert(const std::set<std::pair<int, int>>& rescaled) {
    find_types();
    graph_.operations.clear();
    for (int& port : graph_.inputs) port = write_as_float(port, true);
    for (const int port : plan_.graph.inputs) finish_writing(port, false, form_.whole_ports);
    for (int index = 0; index < std::ssize(integer_); ++index) add_operator(index, rescaled);
    for (int& port : graph_.outputs) port = take_name(port, as_float(port));
    for (Signature& signature : signatures_) {
      if (signature.graph != 0) continue;
      follow_ports(signature.inputs, plan_.graph.inputs, graph_.inputs);
      follow_ports(signature.outputs, plan_.graph.outputs, graph_.outputs);
    }
    types_.resize(graph_.tensors.size(), DataType::Float32);
    for (const auto& [copy, source] : rescaled_from_) types_[copy] = form_.activations;
  }

  /// The graph with its activations quantized. `calibrate` measures the graph as it was.
  Graph quantized(const Calibrate& calibrate) {
    quantize_activations(graph_, types_, std::vector<bool>(types_.size()), [&](const std::vector<int>& tensors) {
      std::vector<int> activations;
      for (const int tensor : tensors) {
        if (!graph_.tensors[tensor].constant() && !rescaled_from_.contains(tensor)) activations.push_back(tensor);
      }
      const std::vector<Bounds> measured = activations.empty() ? std::vector<Bounds>() : calibrate(activations);
      std::vector<Bounds> ranges;
      auto next = measured.begin();
      for (const int tensor : tensors) {
        if (graph_.tensors[tensor].constant()) {
          const auto [low, high] = std::ranges::minmax(real_values(graph_.tensors[tensor]));
          ranges.push_back({low, high});
        } else {
          // A rescaled operand takes the range of the output that it joins.
          ranges.push_back(rescaled_from_.contains(tensor) ? Bounds{0, 0} : *next++);
        }
      }
      return ranges;
    });
    return std::move(graph_);
  }

 private:
  void find_types() {
    for (int index = 0; index < std::ssize(integer_); ++index) {
      const Operation& operation = graph_.operations[index];
      if (!integer_[index]) continue;
      for (const int slot : real_slots(plan_, index)) types_[operation.inputs[slot]] = form_.activations;
      for (const int tensor : operation.outputs) {
        if (graph_.tensors[tensor].real()) types_[tensor] = form_.activations;
      }
    }
    for (const auto* ports : {&graph_.inputs, &graph_.outputs}) {
      for (const int port : *ports) {
        if (form_.whole_ports && graph_.tensors[port].real() && !graph_.tensors[port].constant())
          types_[port] = form_.activations;
      }
    }
  }

  bool is_integer(int tensor) const { return tensor != kNone && types_[tensor] != DataType::Float32; }

  int twin(int tensor, const char* suffix) {
    const Tensor like = graph_.tensors[tensor];
    return graph_.add({.name = like.name + suffix, .shape = like.shape, .signature = like.signature});
  }

  /// A port keeps its name.
  int take_name(int tensor, int port) {
    if (port == tensor || !renamed_.insert(port).second) return port;
    graph_.tensors[port].name = plan_.graph.tensors[tensor].name;
    graph_.tensors[tensor].name = plan_.graph.tensors[tensor].name + "_" + to_string(form_.activations);
    return port;
  }

  /// Where a float operator, or the app, is to put the tensor.
  int write_as_float(int tensor, bool port = false) {
    if (!is_integer(tensor)) return tensor;
    floats_[tensor] = twin(tensor, "_float32");
    return port ? take_name(tensor, floats_[tensor]) : floats_[tensor];
  }

  /// With `only_integers`, floats are made from the integers again.
  void finish_writing(int tensor, bool as_integers, bool only_integers) {
    if (!is_integer(tensor)) return;
    if (!as_integers) graph_.operations.push_back({"QUANTIZE", {floats_[tensor]}, {tensor}});
    if (only_integers) floats_.erase(tensor);
  }

  int as_float(int tensor) {
    if (!is_integer(tensor)) return tensor;
    if (!floats_.contains(tensor))
      graph_.operations.push_back({"DEQUANTIZE", {tensor}, {floats_[tensor] = twin(tensor, "_float32")}});
    return floats_[tensor];
  }

  void add_operator(int index, const std::set<std::pair<int, int>>& rescaled) {
    const Operation& before = plan_.graph.operations[index];
    Operation operation = before;
    for (int slot = 0; slot < std::ssize(operation.inputs); ++slot) {
      int& tensor = operation.inputs[slot];
      if (!integer_[index]) tensor = as_float(tensor);
      if (!rescaled.contains({index, slot})) continue;
      const int copy = twin(tensor, "_rescaled");
      graph_.operations.push_back({"QUANTIZE", {tensor}, {copy}});
      rescaled_from_[copy] = std::exchange(tensor, copy);
    }
    for (int& tensor : operation.outputs) tensor = integer_[index] ? tensor : write_as_float(tensor);
    if (integer_[index] && form_.activations == DataType::Int16 && operation.options.flag("pot_scale_int16"))
      operation.options.set("pot_scale_int16", 0);
    graph_.operations.push_back(std::move(operation));
    for (const int tensor : before.outputs)
      finish_writing(tensor, integer_[index], form_.whole_ports && std::ranges::count(graph_.outputs, tensor) > 0);
  }

  static void follow_ports(std::vector<Signature::Port>& named, const std::vector<int>& before,
                           const std::vector<int>& now) {
    for (Signature::Port& port : named) {
      const auto found = std::ranges::find(before, port.tensor);
      if (found != before.end()) port.tensor = now[found - before.begin()];
    }
  }

  std::vector<Signature>& signatures_;
  Graph graph_;
  const Plan& plan_;
  const std::vector<bool>& integer_;
  const IntegerForm& form_;
  std::vector<DataType> types_;
  std::map<int, int> floats_;  ///< The float form of a tensor that has both.
  std::map<int, int> rescaled_from_;
  std::set<int> renamed_;
};

/// Runtimes from before 2024 take only one scale for a dense layer, so it gets one for each row only where a single
/// one would make its rounding error half as large again.
void refine_dense_layer(WeightStorage& storage, const Tensor& filter) {
  const std::vector<float> exact = real_values(filter);
  const auto squared_error = [&](const WeightStorage& way) {
    std::vector<float> values = exact;
    round_as_stored(way, values);
    double sum = 0;
    for (size_t i = 0; i < values.size(); ++i) sum += std::pow(values[i] - exact[i], 2);
    return sum;
  };
  const WeightStorage by_row{
      .tensor = storage.tensor, .channels = filter.shape[0], .run = strides(filter.shape)[0]};
  if (squared_error(storage) > 1.5 * 1.5 * squared_error(by_row)) storage = by_row;
}

}  // namespace

void store_as_integers(Model& model, const IntegerForm& form, const Calibrate& calibrate) {
  Graph& graph = model.graph();
  add_missing_biases(graph);
  untie_biases(graph);
  bound_paddings(graph, calibrate);
  const Plan first = compile(graph, {});
  const std::vector<bool> integer = choose_integer_operators(model, first, form);
  separate_constants(graph, first, integer);
  const Plan plan = compile(graph, {});
  std::set<int> rounded;
  for (size_t index = 0; index < integer.size(); ++index) {
    if (integer[index] && plan.steps[index].bias != kNone) rounded.insert(graph.operations[index].inputs[1]);
  }
  std::vector<WeightStorage> filters = filter_storage(graph, Graph(), true);
  std::erase_if(filters, [&](const WeightStorage& storage) { return !rounded.contains(storage.tensor); });
  for (WeightStorage& storage : filters) {
    if (form.scales_rows && graph.tensors[storage.tensor].shape.size() == 2)
      refine_dense_layer(storage, graph.tensors[storage.tensor]);
  }

  Converter converter(model.signatures, plan, integer, form);
  converter.convert(operands_to_rescale(plan, integer, calibrate));
  graph = converter.quantized(calibrate);
  store_layers(graph, compile(graph, {}), filters);
  for (Operation& operation : graph.operations) {
    const auto quantized = [&](int tensor) { return tensor != kNone && graph.tensors[tensor].quantized(); };
    if (std::ranges::any_of(operation.inputs, quantized) || std::ranges::any_of(operation.outputs, quantized))
      operation.version = operator_version(graph, operation);
  }
}

std::vector<std::string> float_operators(const Model& model) {
  std::map<std::string, int> counts;
  const std::shared_ptr<const Unrolled> unrolled = unroll(model);
  const Graph& graph = unrolled ? unrolled->graph : model.graph();
  const std::vector<int> shown = representatives(graph);
  for (int index = 0; index < std::ssize(shown); ++index) {
    const Operation& operation = graph.operations[index];
    const auto is_float32 = [&](int tensor) {
      return tensor != kNone && graph.tensors[tensor].type == DataType::Float32;
    };
    const bool inner_move = operation.within != kNone && (is_mover(operation) || operation.copy_of.second < 0);
    if (shown[index] == index && !inner_move && !operation.type.ends_with("QUANTIZE") &&
        (std::ranges::any_of(operation.inputs, is_float32) || std::ranges::any_of(operation.outputs, is_float32)))
      ++counts[operation.type];
  }
  std::vector<std::string> found;
  for (const auto& [type, count] : counts) found.push_back(count > 1 ? fmt::format("{} {}", count, type) : type);
  return found;
}

}  // namespace hone
