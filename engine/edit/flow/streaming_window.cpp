// Derives the plain network of a streaming one. Time runs along axis 1. Going back from the outputs, each tensor
// needs some rows from earlier calls in front of its own: as many as the variables after it hold.
#include <map>

#include "engine/edit/flow/streaming.h"
#include "engine/model/error.h"
#include "engine/ops/registry.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

class WindowMaker {
 public:
  explicit WindowMaker(const Streaming& streaming)
      : window(streaming.graph),
        plan_(plan_of_call(streaming)),
        producer_(producers(streaming.graph)),
        earlier_(streaming.graph.tensors.size()) {
    require(plan_.obstacle.empty(), "{}", plan_.obstacle);
    for (const Streaming::Variable& variable : streaming.variables) kept_[variable.read] = variable.written;
    for (auto index = plan_.forward.rbegin(); index != plan_.forward.rend(); ++index) lengthen(*index);
    for (const auto& [use, rows] : uses_) {
      if (rows < earlier_[window.operations[use.first].inputs[use.second]]) cut_front(use.first, use.second, rows);
    }
    Tensor& input = window.tensors[window.inputs.front()];
    input.shape = longer(window.inputs.front(), earlier_[window.inputs.front()]);
    input.signature.clear();
    const Plan made = compile(window, {});
    require(made.obstacle.empty(), "{}", made.obstacle);
    for (const int tensor : window.outputs)
      require(made.values[tensor].shape == shape(tensor), "an output's rows also feed a variable");
  }

  Graph window;
  std::vector<int> changed;

 private:
  static Plan plan_of_call(const Streaming& streaming) {
    PlanRequest request{.inputs = streaming.graph.inputs};
    for (const Streaming::Variable& variable : streaming.variables) request.inputs.push_back(variable.read);
    return compile(streaming.graph, request);
  }

  const Shape& shape(int tensor) const { return plan_.values[tensor].shape; }
  bool has_rows(int tensor) const { return shape(tensor).size() >= 3 && shape(tensor)[0] == 1; }
  int rows(int tensor) const { return has_rows(tensor) ? shape(tensor)[1] : 0; }

  Shape longer(int tensor, int64_t more) const {
    require(has_rows(tensor) && more < kMaxElements / 2, "\"{}\" has no axis of time", window.tensors[tensor].name);
    Shape result = shape(tensor);
    result[1] += static_cast<int>(more);
    return result;
  }

  int integers(const std::vector<int>& values) {
    return window.add(int_constant("window", {static_cast<int>(values.size())}, values));
  }

  bool joins_in_time(const Operation& operation) const {
    const auto rank = static_cast<int64_t>(shape(operation.outputs[0]).size());
    return operation.type == "CONCATENATION" && has_rows(operation.outputs[0]) &&
           (operation.options.integer("axis") + rank) % rank == 1;
  }

  /// The first row that a slice takes, if it takes a plain run of them. Else kNone.
  int first_row(const Operation& slice) const {
    const bool strided = slice.type == "STRIDED_SLICE";
    if ((!strided && slice.type != "SLICE") || !has_rows(slice.inputs[0]) || !has_rows(slice.outputs[0]))
      return kNone;
    const std::vector<float> begins = constant_values(plan_, slice.inputs[1]);
    const auto mask = [&](std::string_view name) { return strided ? slice.options.integer(name) : 0; };
    if (begins.size() < 2 || (mask("ellipsis_mask") | mask("new_axis_mask") | mask("shrink_axis_mask")) != 0 ||
        (strided && (slice.options.flag("offset") || constant_values(plan_, slice.inputs[3])[1] != 1)))
      return kNone;
    const int begin = mask("begin_mask") & 2 ? 0 : static_cast<int>(begins[1]);
    return std::max(0, begin < 0 ? begin + rows(slice.inputs[0]) : begin);
  }

  /// Whether the operator puts a variable in front of new rows, and the last of them all are its next value.
  bool is_buffer(const Operation& operation) const {
    if (!joins_in_time(operation) || operation.inputs.size() != 2 || !kept_.contains(operation.inputs[0]))
      return false;
    const int slice = producer_[kept_.at(operation.inputs[0])];
    if (slice == kNone || plan_.steps[slice].support == Support::None) return false;
    const Operation& tail = plan_.graph.operations[slice];
    return tail.input(0) == operation.outputs[0] && first_row(tail) == rows(operation.inputs[1]);
  }

  void lengthen_slice(Operation& slice, int more) {
    const int first = first_row(slice);
    const bool strided = slice.type == "STRIDED_SLICE";
    for (const int slot : {1, 2}) {
      const std::vector<float> stored = constant_values(plan_, slice.inputs[slot]);
      std::vector<int> values;
      for (const double value : stored) values.push_back(static_cast<int>(std::clamp(value, -1e9, 1e9)));
      values[1] = slot == 1 ? first : (strided ? first : 0) + rows(slice.outputs[0]) + more;
      slice.inputs[slot] = integers(values);
      const char* mask = slot == 1 ? "begin_mask" : "end_mask";
      if (strided && !slice.options.table.empty()) slice.options.set(mask, slice.options.integer(mask) & ~2);
    }
  }

  /// How many input rows make an output row, if each output row comes from its own in the same way. Else 0.
  int64_t stride_in_time(int index) const {
    const Operation& operation = plan_.graph.operations[index];
    const Category category = plan_.steps[index].category;
    const bool pools = operation.type.ends_with("POOL_2D");
    if (pools || operation.type == "CONV_2D" || operation.type == "DEPTHWISE_CONV_2D") {
      const int64_t height = pools ? operation.options.integer("filter_height") : shape(operation.inputs[1])[1];
      return height == 1 || operation.options.text("padding") == "VALID" ? operation.options.integer("stride_h")
                                                                         : 0;
    }
    const auto keeps_rows = [&](int tensor) {
      return tensor == kNone || plan_.values[tensor].constant || rows(tensor) == rows(operation.outputs[0]);
    };
    const bool by_row = category == Category::Arithmetic || category == Category::Activation ||
                        plan_.steps[index].view || operation.type.ends_with("QUANTIZE") ||
                        operation.type == "FULLY_CONNECTED" || operation.type == "CONCATENATION" ||
                        operation.type.starts_with("SPLIT");
    return by_row && has_rows(operation.outputs[0]) && std::ranges::all_of(operation.inputs, keeps_rows);
  }

  void lengthen(int index) {
    Operation& operation = window.operations[index];
    int64_t more = 0;
    for (const int tensor : operation.outputs) more = std::max(more, earlier_[tensor]);
    for (const int tensor : operation.outputs) earlier_[tensor] = more;
    if (is_buffer(operation)) {
      more += rows(operation.inputs[0]);
      operation.inputs.erase(operation.inputs.begin());
    } else if (more > 0 && first_row(operation) != kNone) {
      lengthen_slice(operation, static_cast<int>(more));
    } else if (more > 0) {
      const int64_t stride = stride_in_time(index);
      require(stride > 0, "{} does not treat all moments alike", describe_operation(window, index));
      if (operation.type == "RESHAPE")
        operation.inputs = {operation.inputs[0], integers(longer(operation.outputs[0], more))};
      more *= stride;
    }
    if (operation != plan_.graph.operations[index]) changed.push_back(index);
    for (int slot = 0; slot < std::ssize(operation.inputs); ++slot) {
      const int tensor = operation.inputs[slot];
      if (tensor == kNone || tensor >= std::ssize(earlier_) || plan_.values[tensor].constant) continue;
      require(!kept_.contains(tensor), "{} reads state that is not a layer's last rows",
              describe_operation(window, index));
      if (more > 0) longer(tensor, more);
      earlier_[tensor] = std::max(earlier_[tensor], more);
      uses_[{index, slot}] = more;
    }
  }

  /// For an operator that needs fewer of a tensor's earlier rows than another does, as a residual sum.
  void cut_front(int index, int slot, int64_t more) {
    const int whole = window.operations[index].inputs[slot];
    Tensor part = window.tensors[whole];
    part.name += "/last";
    part.shape = longer(whole, more);
    part.origin = kNone;
    std::vector<int> begins(part.shape.size());
    begins[1] = static_cast<int>(earlier_[whole] - more);
    const Operation slice{.type = "SLICE",
                          .inputs = {whole, integers(begins), integers(part.shape)},
                          .outputs = {window.add(part)},
                          .after = std::max(0, index - 1)};
    window.operations[index].inputs[slot] = slice.outputs[0];
    window.operations.push_back(slice);
  }

  Plan plan_;
  std::vector<int> producer_;
  std::vector<int64_t> earlier_;                 ///< By tensor: how many rows it gets in front.
  std::map<int, int> kept_;                      ///< From each variable's tensor to that of its next value.
  std::map<std::pair<int, int>, int64_t> uses_;  ///< By operator and input: how many of those rows it needs.
};

}  // namespace

void derive_window(Streaming& streaming) {
  try {
    WindowMaker maker(streaming);
    streaming.window = std::move(maker.window);
    streaming.changed = std::move(maker.changed);
  } catch (const Error& error) {
    streaming.obstacle = fmt::format("it streams, and equals no network over a window: {}", error.what());
  }
}

}  // namespace hone
