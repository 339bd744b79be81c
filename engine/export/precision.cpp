#include "engine/export/precision.h"

#include <algorithm>
#include <array>

#include "engine/edit/biases.h"
#include "engine/edit/precision/clamps.h"
#include "engine/edit/precision/ports.h"
#include "engine/edit/precision/quantize.h"
#include "engine/edit/precision/to_integers.h"
#include "engine/edit/precision/widen.h"
#include "engine/edit/scaling.h"
#include "engine/edit/tidy.h"
#include "engine/model/error.h"
#include "engine/setup/delivery.h"
#include "engine/setup/quantization.h"

namespace hone {
namespace {

/// Stores the graphs of one model in turn.
class Storer {
 public:
  Storer(Model& model, const Model& file, const Storing& storing)
      : model_(model), file_(file), storing_(storing), task_(storing.task), precision_(storing.precision) {
    if (has_precision(file.graph(), precision_) && storing.float_layers.empty()) precision_ = Precision::Same;
    for (const int index : storing.float_layers) {
      require(static_cast<size_t>(index) < model.graph().operations.size(), "the model has no operator {}", index);
      const Operation& operation = model.graph().operations[index];
      kept_float_.insert(operation.outputs.begin(), operation.outputs.end());
    }
  }

  void store() {
    // Only a streaming model's window can be calibrated.
    const bool as_window = task_.stream && !task_.unrolled && precision_ == Precision::Same;
    Graph& graph = model_.graph();
    retie_biases(graph, task_.unrolled ? task_.unrolled->graph : file_.graph());
    if (task_.stream && !as_window) graph = task_.stream->restore(graph);
    if (task_.unrolled) task_.unrolled->roll_up(model_);
    const std::vector<int> outputs = graph.outputs;
    // An output keeps its scale, as a variable's values must.
    for (size_t index = 0; as_window && index < task_.stream->variables.size(); ++index)
      graph.outputs.push_back(task_.stream->variables[index].written);

    if (precision_ == Precision::Same) {
      each_graph([&](Model& part, int index) { store_like(part, file_.graphs[index], calibrator(part, index)); });
    } else {
      convert();
    }
    if (as_window) {
      graph.outputs = outputs;
      graph = task_.stream->restore(graph);
    }
    if (const std::optional<PortType> ports = task_.spec.delivery.ports)
      set_port_types(model_,
                     std::array{DataType::Float32, DataType::Int8, DataType::UInt8}[static_cast<size_t>(*ports)]);
    each_graph([&](Model& part, int index) { remove_unused(part, file_.graphs[index]); });
  }

 private:
  /// Calls `edit(part, index)` for the first graph and for each that it depends on. `part` has that one first.
  template <class Edit>
  void each_graph(const Edit& edit) {
    edit(model_, 0);
    if (!task_.unrolled) return;
    std::set<int> others;
    for (const auto& [index, subgraph] : task_.unrolled->called) others.insert(index);
    for (const Unrolled::Variable& variable : task_.unrolled->variables) {
      for (const auto& [index, operation] : variable.assignments) others.insert(index);
    }
    for (const int index : others) {
      Model part{.graphs = {model_.graphs[index]}};
      for (Signature signature : model_.signatures) {
        signature.graph = signature.graph == index ? 0 : kNone;
        part.signatures.push_back(std::move(signature));
      }
      edit(part, index);
      model_.graphs[index] = std::move(part.graph());
      for (size_t slot = 0; slot < part.signatures.size(); ++slot) {
        part.signatures[slot].graph = model_.signatures[slot].graph;
        model_.signatures[slot] = part.signatures[slot];
      }
    }
  }

  void convert() {
    const Graph trained = model_.graph();
    each_graph([](Model& part, int) { widen_to_float(part); });
    if (is_integer(precision_)) return convert_to_integers();
    if (task_.train.dataset || !known().empty()) clamp_to_ranges(model_.graph(), trained, calibrator(model_, 0));
    if (precision_ == Precision::Float16) each_graph([](Model& part, int) { store_as_float16(part.graph()); });
  }

  void convert_to_integers() {
    IntegerForm form{.activations = precision_ == Precision::Int8 ? DataType::Int8 : DataType::Int16,
                     .kept_float = kept_float_,
                     .whole_ports = task_.spec.delivery.ports.value_or(PortType::Float32) != PortType::Float32,
                     .scales_rows = task_.spec.delivery.refines};
    Graph& graph = model_.graph();
    if (task_.spec.delivery.refines && !form.whole_ports && precision_ == Precision::Int8 &&
        graph.inputs.size() == 1) {
      std::vector<Bounds>& columns = storing_.calibration.columns;
      const Shape& input = graph.tensors[graph.inputs[0]].shape;
      if (columns.empty() && task_.train.dataset)
        columns = measure_columns(input, for_written_file(task_, task_.train));
      if (!input.empty() && input.back() == std::ssize(columns))
        form.kept_float.merge(even_out_columns(graph, columns));
    }
    // A runtime may put a kernel of its own in a composite's place, and expects floats there.
    std::set<int> bodies;
    for (const Operation& operation : graph.operations) {
      const std::vector<int> called = called_graphs(operation);
      const bool kept =
          std::ranges::any_of(operation.outputs, [&](int tensor) { return kept_float_.contains(tensor); });
      if (!kept && operation.type != "STABLEHLO_COMPOSITE") bodies.insert(called.begin(), called.end());
    }
    each_graph([&](Model& part, int index) {
      if (index == 0) store_as_integers(part, form, calibrator(part, index));
      if (bodies.contains(index))
        store_as_integers(part, {.activations = form.activations, .scales_rows = form.scales_rows, .called = true},
                          calibrator(part, index));
    });
    require(std::ranges::any_of(model_.graphs,
                                [&](const Graph& one) { return has_activations(one, form.activations); }),
            "Hone can make none of the model's operators {}. Use {}", name_of(precision_),
            keys::precision.with("float16"));
  }

  Calibration::Ranges& known() const {
    return storing_.calibration.ranges[is_integer(precision_)          ? Precision::Int8
                                       : precision_ == Precision::Same ? precision_
                                                                       : Precision::Float32];
  }

  /// A subgraph's tensor takes the range of all its copies.
  void measure(const Model& part, int index, const std::vector<int>& tensors) const {
    constexpr size_t kMostSamples = 300;
    require(task_.train.dataset != nullptr, "integer activations need samples to calibrate on. Give some with {}",
            keys::data);
    Model whole = model_;
    whole.graphs[index] = part.graph();
    const std::shared_ptr<const Unrolled> unrolled = task_.unrolled ? unroll(whole) : nullptr;
    std::vector<int> owners;
    std::vector<int> copies;
    for (const int tensor : tensors) {
      if (index > 0 && !unrolled->copies.contains({index, tensor})) continue;
      for (const int copy : index == 0 ? std::vector{tensor} : unrolled->copies.at({index, tensor})) {
        owners.push_back(tensor);
        copies.push_back(copy);
      }
    }
    const std::vector<Bounds> ranges =
        measure_ranges(unrolled ? unrolled->graph : whole.graph(), copies,
                       for_written_file(task_, task_.train.by_window().some(kMostSamples)), task_.machine.threads,
                       storing_.progress);
    for (const int tensor : tensors) known()[{index, tensor}] = {0, 0};
    for (size_t place = 0; place < owners.size(); ++place) {
      Bounds& range = known()[{index, owners[place]}];
      range = {std::min(range.low, ranges[place].low), std::max(range.high, ranges[place].high)};
    }
  }

  Calibrate calibrator(const Model& part, int index) const {
    return [this, &part, index](const std::vector<int>& tensors) {
      if (!std::ranges::all_of(tensors, [&](int tensor) { return known().contains({index, tensor}); }))
        measure(part, index, tensors);
      std::vector<Bounds> ranges;
      for (const int tensor : tensors) {
        Bounds& range = ranges.emplace_back(known().at({index, tensor}));
        // The data does not show how high the classes that it lacks go.
        const int origin = part.graph().tensors[tensor].origin;
        if (precision_ != Precision::Same || !task_.spec.keeps_classes() || origin == kNone) continue;
        if (const auto old = real_range(file_.graphs[index].tensors[origin]))
          range = {std::min(range.low, old->first), std::max(range.high, old->second)};
      }
      return ranges;
    };
  }

  Model& model_;
  const Model& file_;
  const Storing& storing_;
  const Task& task_;
  Precision precision_;
  std::set<int> kept_float_;
};

}  // namespace

void store_at_precision(Model& model, const Model& file, const Storing& storing) {
  Storer(model, file, storing).store();
}

}  // namespace hone
