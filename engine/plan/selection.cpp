#include "engine/plan/selection.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <set>

#include "engine/model/error.h"
#include "engine/settings/keys.h"

namespace hone {
namespace {

std::optional<int> parse_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && number >= 0 ? std::optional(number)
                                                                                 : std::nullopt;
}

std::vector<int> select_indices(const Plan& plan, std::string_view list) {
  std::vector<int> chosen = listed_operators(plan, list, keys::train);
  // A scalar is trained only where its operator is named by itself.
  const std::string items = fmt::format(",{},", list);
  std::erase_if(chosen, [&](int index) {
    const bool named = !plan.steps[index].scalars.empty() && items.find(fmt::format(",{},", index)) != items.npos;
    return plan.steps[index].weights.empty() && !named;
  });
  require(!chosen.empty(), "{} names no operator with weights", keys::train.with(list));
  return chosen;
}

/// The last layer on each path to an output, and the operators with weights after those.
std::vector<int> head_operators(const Plan& plan) {
  std::vector<bool> feeds_layer(plan.values.size());
  std::vector<int> head;
  std::vector<int> order = running_order(plan.graph);
  std::ranges::reverse(order);
  for (const int index : order) {
    const Operation& operation = plan.graph.operations[index];
    const Step& step = plan.steps[index];
    const bool inner = std::ranges::any_of(operation.outputs, [&](int tensor) { return feeds_layer[tensor]; });
    const bool layer =
        !step.weights.empty() && step.category != Category::Arithmetic && step.category != Category::Activation;
    if (!inner && !step.weights.empty() && operation.within == kNone) head.push_back(index);
    for (const int tensor : operation.inputs) {
      if (tensor != kNone && (inner || layer) && !step.folded) feeds_layer[tensor] = true;
    }
  }
  std::ranges::sort(head);
  return head;
}

/// The operator that makes `tensor`, seen through those that change only shape or storage.
int origin_of(const Plan& plan, int tensor) {
  const std::vector<int> producer = producers(plan.graph);
  int index = producer[tensor];
  while (index != kNone && plan.steps[index].support != Support::None &&
         (plan.steps[index].view || plan.graph.operations[index].type == "QUANTIZE")) {
    index = producer[plan.graph.operations[index].inputs[0]];
  }
  return index != kNone && plan.steps[index].support != Support::None && !plan.steps[index].folded ? index : kNone;
}

}  // namespace

std::vector<int> listed_operators(const Plan& plan, std::string_view list, const Setting& setting) {
  const auto count = std::ranges::count(plan.graph.operations, kNone, &Operation::within);
  std::set<int> chosen;
  for (size_t start = 0; start <= list.size();) {
    const std::string_view item = list.substr(start, list.find(',', start) - start);
    start += item.size() + 1;
    const size_t dash = item.find('-');
    const auto first = parse_number(item.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_number(item.substr(dash + 1));
    require(first && last && *first <= *last,
            "{} takes all, head, none, last:N or operator indices such as 3,10-14, not \"{}\"", setting, list);
    require(*last < count, "{} names operator {}, but the model has only {}, from 0", setting, *last, count);
    for (int index = *first; index <= *last; ++index) {
      if (plan.graph.operations[index].within == kNone) chosen.insert(index);
    }
  }
  return {chosen.begin(), chosen.end()};
}

std::vector<int> weighted_operators(const Plan& plan) {
  std::vector<int> result;
  for (int index = 0; index < std::ssize(plan.steps); ++index) {
    const Operation& operation = plan.graph.operations[index];
    if (!plan.steps[index].weights.empty() && operation.after == kNone && operation.within == kNone)
      result.push_back(index);
  }
  return result;
}

std::vector<int> select_operators(const Plan& plan, std::string_view which) {
  std::vector<int> all = weighted_operators(plan);
  std::erase_if(all, [&](int index) { return plan.steps[index].scales_input; });
  if (which == "all") return all;
  if (which == "none") return {};
  if (which == "head") return head_operators(plan);
  const std::optional<int> count = which.starts_with("last:") ? parse_number(which.substr(5)) : std::nullopt;
  if (!count) return select_indices(plan, which);
  return {all.end() - std::min<ptrdiff_t>(*count, std::ssize(all)), all.end()};
}

std::string describe_selection(const Plan& plan, std::vector<int> operators) {
  const std::vector<int> all = weighted_operators(plan);
  std::string named;
  std::erase_if(operators, [&](int index) {
    if (!std::ranges::binary_search(all, index)) return true;
    if (plan.steps[index].scalars.empty()) return false;
    named += fmt::format(",{}", index);
    return true;
  });
  const std::set<int> chosen(operators.begin(), operators.end());
  if (named.empty()) {
    if (chosen.empty()) return "none";
    const std::vector<int> usual = select_operators(plan, "all");
    if (std::ranges::equal(chosen, usual)) return "all";
    if (std::ranges::equal(chosen, head_operators(plan))) return "head";
    if (chosen.size() < usual.size() && std::equal(chosen.rbegin(), chosen.rend(), usual.rbegin()))
      return fmt::format("last:{}", chosen.size());
  }
  std::string text;
  for (size_t first = 0; first < all.size(); ++first) {
    if (!chosen.contains(all[first])) continue;
    size_t last = first;
    while (last + 1 < all.size() && chosen.contains(all[last + 1])) ++last;
    text += (text.empty() ? "" : ",") + std::to_string(all[first]) +
            (last > first ? fmt::format("-{}", all[last]) : "");
    first = last;
  }
  return text.empty() ? named.substr(1) : text + named;
}

std::vector<int> loss_tensors(const Plan& plan) {
  const Graph& graph = plan.graph;
  std::vector<bool> learns(graph.tensors.size());
  const auto learning = [&](int tensor) { return tensor != kNone && learns[tensor]; };
  std::vector<int> order = running_order(graph);
  for (const int index : order) {
    const Step& step = plan.steps[index];
    const bool passes = step.support == Support::Train &&
                        (!step.weights.empty() || std::ranges::any_of(graph.operations[index].inputs, learning));
    for (const int tensor : graph.operations[index].outputs)
      learns[tensor] = passes && graph.tensors[tensor].real();
  }
  std::vector<int> found;
  std::ranges::copy_if(graph.outputs, std::back_inserter(found), learning);
  if (!found.empty()) return found;
  std::vector<bool> in_tail(graph.tensors.size());
  for (const int tensor : graph.outputs) in_tail[tensor] = true;
  std::ranges::reverse(order);
  for (const int index : order) {
    const Operation& operation = graph.operations[index];
    if (std::ranges::none_of(operation.outputs, [&](int tensor) { return in_tail[tensor] && !learns[tensor]; }))
      continue;
    for (const int tensor : operation.inputs) {
      if (learning(tensor) && !in_tail[tensor]) found.push_back(tensor);
      if (tensor != kNone) in_tail[tensor] = true;
    }
  }
  return found.empty() ? graph.outputs : found;
}

void add_objective(const Plan& plan, Objective& objective, const Objective& other) {
  const auto same = [&](const Objective& one) {
    return plan.values[one.tensor].root == plan.values[other.tensor].root;
  };
  if (!same(objective) && std::ranges::none_of(objective.others, same)) objective.others.push_back(other);
}

Objective choose_objective(const Plan& plan, std::optional<Loss> loss, int class_axis, int output) {
  require(!plan.graph.outputs.empty(), "the model has no output");
  if (output == kNone) output = loss_tensors(plan).front();
  const int last = origin_of(plan, output);
  const std::string ending = last == kNone ? "" : plan.graph.operations[last].type;
  const Loss natural = ending == "SOFTMAX"    ? Loss::CrossEntropy
                       : ending == "LOGISTIC" ? Loss::BinaryCrossEntropy
                                              : Loss::MeanSquared;
  Objective objective{.loss = loss.value_or(natural), .output = output, .tensor = output};
  if (!objective.on_logits()) return objective;

  const int added = static_cast<int>(plan.shape(output).size() - plan.values[output].shape.size());
  const int rank = static_cast<int>(plan.shape(output).size());
  require(class_axis == -1 || (class_axis > -rank && class_axis < rank && class_axis != 0),
          "{} is no axis of the output {} other than the batch's",
          keys::class_axis.with(std::to_string(class_axis)), to_string(plan.shape(output)));
  objective.class_axis = std::max(0, resolve_axis(class_axis, rank) - added);
  if (natural == Loss::MeanSquared) return objective;
  require(objective.loss == natural, "the model ends in {}, whose cross-entropy is {}", ending,
          keys::loss.with(name_of(natural)));
  require(resolve_axis(class_axis, rank) == rank - 1 || ending != "SOFTMAX",
          "{} is not the axis of the model's final SOFTMAX, which is the last",
          keys::class_axis.with(std::to_string(class_axis)));
  const Operation& operation = plan.graph.operations[last];
  objective.tensor = operation.inputs[0];
  objective.class_axis = std::max(0, static_cast<int>(plan.values[objective.tensor].shape.size()) - 1);
  if (ending == "SOFTMAX") objective.beta = operation.options.real("beta");
  return objective;
}

Plan plan_training(const Graph& graph, std::string_view which, int batch, int threads, std::optional<Loss> loss,
                   const Backend* backend) {
  const Plan plain = compile(graph, {});
  PlanRequest request{
      .batch = batch, .threads = threads, .backend = backend, .trainable = select_operators(plain, which)};
  if (!graph.outputs.empty()) request.objective = choose_objective(plain, loss);
  for (const int tensor : loss_tensors(plain)) {
    if (tensor != request.objective->output)
      add_objective(plain, *request.objective, choose_objective(plain, {}, -1, tensor));
  }
  return compile(graph, request);
}

std::string why_untrainable(const Graph& graph) {
  if (graph.operations.size() == 1 && graph.operations[0].custom) {
    return fmt::format(
        "the model is one custom operator, {}, as after compiling for an NPU. Use the file from before compilation",
        graph.operations[0].type);
  }
  const Plan plan = plan_training(graph, "all", 1, 1);
  if (!plan.obstacle.empty()) return plan.obstacle;
  if (plan.weights == 0) return "the model has no weights";
  if (!plan.parameters.empty()) return "";
  for (auto index = plan.forward.rbegin(); index != plan.forward.rend(); ++index) {
    if (plan.steps[*index].support == Support::Forward)
      return fmt::format("no gradient passes through {}", describe_operation(graph, *index));
  }
  return "no gradient reaches a weight from the model's output";
}

}  // namespace hone
