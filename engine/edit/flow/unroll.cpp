#include "engine/edit/flow/unroll.h"

#include <algorithm>
#include <array>

#include "engine/edit/biases.h"
#include "engine/edit/flow/unroll_loop.h"
#include "engine/edit/flow/variables.h"
#include "engine/model/past_limit.h"
#include "engine/ops/control.h"

namespace hone {
namespace {

class Unroller {
 public:
  explicit Unroller(Unrolled& result)
      : result_(result), inliner_(result, [this](const Operation& call, const Inliner::Tensors& operands) {
          return expand(call, operands);
        }) {}

  void run() {
    const Graph& file = result_.model.graph();
    const std::vector<std::vector<int>> users = consumers(file);
    const auto used = [&](int tensor) {
      return !users[tensor].empty() || std::ranges::count(file.outputs, tensor) > 0;
    };
    for (int index = 0; index < std::ssize(file.operations); ++index) {
      const Operation& operation = file.operations[index];
      if (!called_graphs(operation).empty()) result_.graph.operations[index] = hand_over(index, used);
      inliner_.follow(result_.graph.operations[index]);
    }
  }

 private:
  Operation hand_over(int index, const std::function<bool(int)>& used) {
    const Operation& call = result_.model.graph().operations[index];
    Operation operation = call;
    operation.options = {std::string(control::kOptions)};
    inliner_.begin(index);
    for (collect_rows_ = true;; collect_rows_ = false) {
      try {
        steps_ = depth_ = 0;
        const Inliner::Tensors results = expand(call, call.inputs);
        operation.inputs = operation.outputs = {};
        for (size_t slot = 0; slot < results.size(); ++slot) {
          if (!used(call.outputs[slot])) continue;
          operation.inputs.push_back(results[slot]);
          operation.outputs.push_back(call.outputs[slot]);
        }
        if (call.type == "WHILE") operation.options.fields = {{"steps", steps_}};
        return operation;
      } catch (const Error& error) {
        inliner_.abandon();
        if (collect_rows_ && !dynamic_cast<const PastLimit*>(&error)) continue;
        operation.options.fields = {{"obstacle", std::string(error.what())}};
        return operation;
      }
    }
  }

  Inliner::Tensors expand(const Operation& call, const Inliner::Tensors& operands) {
    constexpr int kMostDepth = 16;
    require_within(++depth_ <= kMostDepth, "its calls are nested deeper than the limit of {}", kMostDepth);
    int64_t inner_steps = 0;
    const Inliner::Tensors results = call.type == "WHILE" ? unroll_loop(inliner_, call, operands, collect_rows_,
                                                                        depth_ == 1 ? steps_ : inner_steps)
                                     : call.type == "IF"  ? choose_branch(called_graphs(call), operands)
                                                          : inliner_.results(called_graphs(call).front(), operands);
    require(results.size() == call.outputs.size(), "its outputs do not fit its subgraph");
    --depth_;
    return results;
  }

  /// Samples take different branches, so both run, and each output is selected.
  Inliner::Tensors choose_branch(const std::vector<int>& branches, const Inliner::Tensors& operands) {
    require(
        !operands.empty() && std::ranges::count(operands, kNone) == 0 && elements(inliner_.shape(operands[0])) == 1,
        "it has no condition");
    const Inliner::Tensors arguments(operands.begin() + 1, operands.end());
    if (const auto known = inliner_.values(operands[0]))
      return inliner_.results(branches[known->front() != 0 ? 0 : 1], arguments);
    int role = 0;
    const auto helper = [&](Operation operation, Tensor like) {
      return inliner_.add(std::move(operation), {branches[0], --role}, std::move(like));
    };
    const int condition = helper({"RESHAPE", {operands[0], inliner_.add_constant(int_constant("scalar", {0}, {}))}},
                                 inliner_.tensor(operands[0]));
    std::array<Inliner::Tensors, 2> results;
    for (const bool taken : {true, false}) {
      // The branch that a sample does not take gets harmless values. It could else give NaN, whose gradient is not
      // 0.
      Inliner::Tensors guarded = arguments;
      for (int& tensor : guarded) {
        const Tensor like = inliner_.tensor(tensor);
        if (like.constant() || weights_.contains(tensor) || inliner_.values(tensor)) continue;
        const int idle =
            inliner_.add_constant(like.real() ? float_constant("idle", {}, {1}) : int_constant("idle", {}, {0}));
        tensor = helper({"SELECT_V2", {condition, taken ? tensor : idle, taken ? idle : tensor}}, like);
      }
      results[!taken] = inliner_.results(branches[!taken], guarded);
    }
    require(results[0].size() == results[1].size(), "its branches differ in their outputs");
    Inliner::Tensors chosen;
    for (size_t slot = 0; slot < results[0].size(); ++slot) {
      const std::array sides{results[0][slot], results[1][slot]};
      require(inliner_.shape(sides[0]) == inliner_.shape(sides[1]), "the shape of its output depends on the data");
      // A loss reads the logits, so where both branches end in the same probabilities, those are made last.
      std::optional<Operation> ending = ending_of(sides[0]);
      const std::optional<Operation> other = ending_of(sides[1]);
      const Tensor like = inliner_.tensor(sides[0]);
      if (ending && other && ending->type == other->type && ending->options == other->options) {
        ending->inputs = {helper({"SELECT_V2", {condition, ending->inputs[0], other->inputs[0]}}, like)};
        chosen.push_back(helper(*ending, like));
      } else {
        chosen.push_back(helper({"SELECT_V2", {condition, sides[0], sides[1]}}, like));
      }
    }
    return chosen;
  }

  /// The copy of a SOFTMAX or LOGISTIC that makes this tensor in floats.
  std::optional<Operation> ending_of(int tensor) const {
    const std::vector<Operation>& operations = result_.graph.operations;
    for (auto last = operations.rbegin();
         last != operations.rend() && last->within != kNone && last->outputs[0] >= tensor; ++last) {
      if (last->outputs[0] == tensor && (last->type == "SOFTMAX" || last->type == "LOGISTIC") &&
          last->input(0) != kNone && !inliner_.tensor(tensor).quantized())
        return *last;
    }
    return std::nullopt;
  }

  /// The tensors that are stored weights in another form.
  static std::set<int> widened_weights(const Graph& graph) {
    std::set<int> found;
    for (const Operation& operation : graph.operations) {
      if ((operation.type == "DEQUANTIZE" || operation.type == control::kVariable) && operation.input(0) != kNone &&
          graph.tensors[operation.inputs[0]].constant())
        found.insert(operation.outputs.begin(), operation.outputs.end());
    }
    return found;
  }

  Unrolled& result_;
  Inliner inliner_;
  std::set<int> weights_ = widened_weights(result_.graph);
  bool collect_rows_ = true;
  int64_t steps_ = 0;
  int depth_ = 0;
};

}  // namespace

std::vector<int> called_graphs(const Operation& operation) {
  const auto option = [&](std::string_view name) { return static_cast<int>(operation.options.integer(name)); };
  if (operation.custom) return {};
  if (operation.type == "WHILE") return {option("cond_subgraph_index"), option("body_subgraph_index")};
  if (operation.type == "IF") return {option("then_subgraph_index"), option("else_subgraph_index")};
  if (operation.type == "STABLEHLO_COMPOSITE") return {option("decomposition_subgraph_index")};
  return {};
}

std::shared_ptr<const Unrolled> unroll(const Model& model) {
  const std::vector<Operation>& operations = model.graph().operations;
  const bool calls =
      std::ranges::any_of(operations, [](const Operation& one) { return !called_graphs(one).empty(); });
  if (!calls && std::ranges::count(operations, "READ_VARIABLE", &Operation::type) == 0) return nullptr;
  Unrolled result{.model = model, .graph = model.graph()};
  take_variables_as_weights(result);
  if (calls) Unroller(result).run();
  return calls || !result.variables.empty() ? std::make_shared<const Unrolled>(std::move(result)) : nullptr;
}

Graph unrolled_graph(const Model& model) {
  const std::shared_ptr<const Unrolled> unrolled = unroll(model);
  return unrolled ? unrolled->graph : model.graph();
}

void Unrolled::roll_up(Model& trained) const {
  Graph& main = trained.graph();
  for (auto [index, subgraph] : called) {
    for (int tensor = 0; tensor < std::ssize(subgraph.tensors); ++tensor) {
      const auto found = copies.find({index, tensor});
      if (!subgraph.tensors[tensor].constant() || found == copies.end() || found->second.empty()) continue;
      const int copy = found->second.front();
      if (main.tensors[copy] != graph.tensors[copy])
        set_real_values(subgraph.tensors[tensor], real_values(main.tensors[copy]));
    }
    if (subgraph == called.at(index)) continue;
    retie_biases(subgraph, model.graphs[index]);
    trained.graphs[index] = std::move(subgraph);
  }
  store_variables(*this, trained);
  for (size_t index = 0; index < model.graph().operations.size(); ++index) {
    if (graph.operations[index].options.table == control::kOptions)
      main.operations[index] = model.graph().operations[index];
  }
  std::erase_if(main.operations, [](const Operation& operation) { return operation.within != kNone; });
}

}  // namespace hone
