#include "engine/edit/flow/unroll_loop.h"

#include <algorithm>

#include "engine/model/past_limit.h"
#include "engine/ops/control.h"

namespace hone {
namespace {

using Tensors = Inliner::Tensors;

constexpr int kMaxLoopSteps = 10'000;

/// A loop variable that the body only sets a row of.
struct Sequence {
  std::vector<int>
      operations;  ///< A DYNAMIC_UPDATE_SLICE, or a CONCATENATION and the SLICEs before and after the row.
  std::map<int, int> rows;
};

/// By the variable's slot.
std::map<size_t, Sequence> find_sequences(const Graph& body, const Graph& condition) {
  const std::vector<int> producer = producers(body);
  const std::vector<std::vector<int>> users = consumers(body);
  const std::vector<std::vector<int>> tests = consumers(condition);
  const auto leaves = [&](int tensor) { return std::ranges::count(body.outputs, tensor); };
  std::map<size_t, Sequence> found;
  for (size_t slot = 0; slot < body.inputs.size(); ++slot) {
    const int old = body.inputs[slot];
    const int next = body.outputs[slot];
    if (producer[next] == kNone || !users[next].empty() || leaves(next) > 1 || leaves(old) > 0 ||
        !tests[condition.inputs[slot]].empty())
      continue;
    const Operation& setter = body.operations[producer[next]];
    const auto whole = [](const Operation& operation) {
      return operation.inputs.size() == 3 && std::ranges::count(operation.inputs, kNone) == 0;
    };
    const auto is_slice = [&](int tensor) {
      if (producer[tensor] == kNone || users[tensor].size() > 1 || leaves(tensor) > 0) return false;
      const Operation& slice = body.operations[producer[tensor]];
      return slice.type == "SLICE" && whole(slice) && slice.inputs[0] == old;
    };
    if (!whole(setter)) continue;
    if (setter.type == "DYNAMIC_UPDATE_SLICE" && setter.inputs[0] == old && users[old].size() == 1)
      found[slot] = {{producer[next]}};
    if (setter.type == "CONCATENATION" && setter.options.integer("axis") == 0 && users[old].size() == 2 &&
        is_slice(setter.inputs[0]) && is_slice(setter.inputs[2]))
      found[slot] = {{producer[next], producer[setter.inputs[0]], producer[setter.inputs[2]]}};
  }
  return found;
}

/// Notes the row that one step has set. `own` has the step's copy of each tensor of the body.
void note_row(const Inliner& inliner, const Graph& body, const Tensors& own, Shape shape, Sequence& sequence) {
  const auto operand = [&](size_t operation, size_t slot) {
    const int tensor = own[body.operations[sequence.operations[operation]].inputs[slot]];
    require(tensor != kNone, "a sequence depends on another");
    return tensor;
  };
  const auto indices = [&](size_t operation, size_t slot) {
    return inliner.values(operand(operation, slot)).value_or(std::vector<float>());
  };
  const auto list = [&](float first, float rest) {
    std::vector<float> values(shape.size(), rest);
    values[0] = first;
    return values;
  };
  const bool sliced = sequence.operations.size() > 1;
  const std::vector<float> place = indices(sliced ? 1 : 0, 2);
  require(!shape.empty() && !place.empty() && place[0] >= 0 && place[0] < static_cast<float>(shape[0]),
          "a row lies outside its sequence");
  const float row = place[0];
  shape[0] = 1;
  require(inliner.shape(operand(0, 1)) == shape && place == list(row, sliced ? -1 : 0) &&
              (!sliced ||
               (indices(1, 1) == list(0, 0) && indices(2, 1) == list(row + 1, 0) && indices(2, 2) == list(-1, -1))),
          "a step sets no whole row");
  sequence.rows[static_cast<int>(row)] = operand(0, 1);
}

bool goes_on(Inliner& inliner, int condition, const Tensors& variables) {
  const Tensors answers = inliner.results(condition, variables);
  const std::vector<float> answer =
      answers.size() == 1 ? inliner.values(answers[0]).value_or(std::vector<float>()) : std::vector<float>();
  require(answer.size() == 1, "the number of its steps depends on the data, and not only on the shapes");
  return answer[0] != 0;
}

}  // namespace

Tensors unroll_loop(Inliner& inliner, const Operation& loop, Tensors variables, bool collect_rows, int64_t& steps) {
  const auto condition = static_cast<int>(loop.options.integer("cond_subgraph_index"));
  const auto index = static_cast<int>(loop.options.integer("body_subgraph_index"));
  const Graph& body = inliner.subgraph(index);
  const size_t count = variables.size();
  require(body.inputs.size() == count && body.outputs.size() == count &&
              inliner.subgraph(condition).inputs.size() == count && std::ranges::count(variables, kNone) == 0,
          "its operands do not fit its subgraphs");
  std::map<size_t, Sequence> sequences;
  if (collect_rows) sequences = find_sequences(body, inliner.subgraph(condition));
  std::set<int> skipped;
  for (const auto& [slot, sequence] : sequences)
    skipped.insert(sequence.operations.begin(), sequence.operations.end());
  const auto role = [&](size_t slot) { return Unrolled::Place(index, -1 - static_cast<int>(slot)); };
  for (size_t slot = 0; slot < count; ++slot) {
    const Tensor& first = body.tensors[body.inputs[slot]];
    if (!first.real() || body.outputs[slot] == body.inputs[slot] || sequences.contains(slot)) continue;
    variables[slot] = inliner.add({.type = std::string(control::kFirstState),
                                   .inputs = {variables[slot]},
                                   .options = {std::string(control::kOptions)}},
                                  role(slot), first);
  }

  for (int step = 0; goes_on(inliner, condition, variables); ++step, ++steps) {
    require_within(step < kMaxLoopSteps, "it takes more than the limit of {} steps", kMaxLoopSteps);
    const Tensors own = inliner.copy(index, variables, skipped);
    for (size_t slot = 0; slot < count; ++slot) {
      if (sequences.contains(slot)) {
        note_row(inliner, body, own, inliner.shape(variables[slot]), sequences[slot]);
      } else {
        variables[slot] = own[body.outputs[slot]];
        require(variables[slot] != kNone, "its body leaves a variable unwritten");
      }
    }
  }

  for (const auto& [slot, sequence] : sequences) {
    require(!sequence.rows.empty() && std::ssize(sequence.rows) == inliner.shape(variables[slot]).front(),
            "a row is never set");
    Operation join{.type = "CONCATENATION", .options = make_options("ConcatenationOptions")};
    for (const auto& [place, row] : sequence.rows) join.inputs.push_back(row);
    variables[slot] = inliner.add(join, role(slot), body.tensors[body.outputs[slot]]);
  }
  return variables;
}

}  // namespace hone
