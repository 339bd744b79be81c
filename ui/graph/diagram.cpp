#include "ui/graph/diagram.h"

#include <QObject>
#include <algorithm>
#include <array>
#include <map>

#include "engine/edit/flow/unroll.h"
#include "ui/graph/blocks.h"
#include "ui/style/text.h"

namespace hone::ui {
namespace {

constexpr size_t kMostRows = 6;
constexpr int kLongestName = 32;

QString shortened(const QString& name) {
  QString line = name.simplified().right(2 * kLongestName);
  line.removeIf([](QChar letter) { return !letter.isPrint(); });
  return line.size() > kLongestName ? "…" + line.right(kLongestName - 1) : line;
}

/// The operators that no trained weight comes before. Nothing outside leads into them, so they fold into one node.
std::vector<bool> frozen_front(const Plan& plan) {
  std::vector<bool> front(plan.steps.size());
  std::vector<bool> learned(plan.values.size());
  for (const int index : running_order(plan.graph)) {
    const Operation& operation = plan.graph.operations[index];
    const bool after = plan.steps[index].trainable ||
                       std::ranges::any_of(operation.inputs, [&](int in) { return in != kNone && learned[in]; });
    for (const int output : operation.outputs) learned[output] = after;
    front[index] = !after && !plan.steps[index].folded;
  }
  // A loop folds whole, or not at all.
  for (size_t index = 0; index < front.size(); ++index) {
    if (const int whole = plan.graph.operations[index].within; whole != kNone) front[index] = front[whole];
  }
  return front;
}

TensorLabel label_as(const DiagramOptions& options, const Plan& plan, int tensor, const QString& role = {}) {
  TensorLabel label = label_tensor(plan, tensor, role);
  const Tensor& stored = plan.graph.tensors[tensor];
  if (!options.file_shapes) return label;
  label.shape = shape_text(stored.signature.empty() ? stored.shape : stored.signature).replace("-1", "?");
  if (!label.gradient.isEmpty()) label.gradient = label.shape;
  return label;
}

Node describe_block(const Plan& plan, const Block& block) {
  Node node{
      .kind = Node::Kind::Block, .first = block.operators.front(), .title = block.title, .tip = block.summary};
  int last = node.first;
  for (const int index : block.operators) {
    const Step& step = plan.steps[index];
    if (plan.graph.operations[index].after == kNone) last = index;
    if (!step.weights.empty()) node.category = std::min(node.category, step.category);
    node.supported &= step.support != Support::None;
    node.backward |= step.backward;
  }
  node.detail = QString("#%1–%2").arg(node.first).arg(last);
  return node;
}

Node describe_operator(const Plan& plan, int index, const DiagramOptions& options) {
  const Operation& operation = plan.graph.operations[index];
  const Step& step = plan.steps[index];
  Node node{.kind = step.folded ? Node::Kind::Constant : Node::Kind::Operator,
            .operation = index,
            .title = shortened(operator_title(operation)),
            .detail = operation.within != kNone  ? QObject::tr("in #%1").arg(operation.within)
                      : operation.after == kNone ? "#" + QString::number(index)
                                                 : QObject::tr("restored"),
            .category = step.category,
            .supported = step.folded || step.support != Support::None,
            .freezable = !step.weights.empty() && operation.after == kNone && operation.within == kNone,
            .trainable = step.trainable,
            .backward = step.backward};
  if (step.folded) return node;
  const std::string activation = operation.options.text("fused_activation_function");
  if (!activation.empty() && activation != "NONE") node.title += " · " + operator_title({.type = activation});
  if (!node.supported) node.notes << QObject::tr("Hone cannot run this");

  if (operation.options.flag("steps"))
    node.notes << QObject::tr("%1 steps share these weights").arg(operation.options.integer("steps"));
  for (const int tensor : called_graphs(operation).empty() ? std::vector<int>() : step.weights) {
    if (node.weights.size() < kMostRows)
      node.weights.push_back(label_as(options, plan, tensor, QObject::tr("weights")));
  }

  for (size_t slot = 0; slot < operation.inputs.size(); ++slot) {
    const int tensor = operation.inputs[slot];
    if (tensor == kNone) continue;
    const bool constant = plan.values[tensor].constant && plan.graph.tensors[tensor].real();
    const QString role = input_title(plan, operation, slot);
    if (constant && node.weights.size() < kMostRows) node.weights.push_back(label_as(options, plan, tensor, role));
    if (slot < step.reduced_axes.size() && !step.reduced_axes[slot].empty() && step.flows[slot] != Flow::None) {
      QStringList axes;
      for (const int axis : step.reduced_axes[slot]) axes << QString::number(axis);
      node.notes << QObject::tr("%1 is broadcast: grad summed over axes %2").arg(role, axes.join(", "));
    }
  }
  for (const int tensor : operation.outputs) {
    if (node.outputs.size() < kMostRows) node.outputs.push_back(label_as(options, plan, tensor));
  }
  return node;
}

Node describe_port(const Plan& plan, int tensor, const QString& fallback) {
  const Tensor& stored = plan.graph.tensors[tensor];
  return {.kind = Node::Kind::Port,
          .tensor = tensor,
          .title = stored.name.empty() ? fallback : shortened(qt(stored.name)),
          .detail = qt(to_string(stored.type))};
}

class Builder {
 public:
  Builder(const Plan& plan, const DiagramOptions& options) : plan_(plan), source_(plan.values.size(), kNone) {
    diagram_.options = options;
  }

  Diagram build() {
    for (const int tensor : plan_.graph.inputs) {
      source_[tensor] = add(describe_port(plan_, tensor, QObject::tr("input")));
      diagram_.nodes.back().outputs = {label_as(diagram_.options, plan_, tensor)};
    }
    add_operators();
    for (const int tensor : plan_.graph.outputs) {
      join(tensor, add(describe_port(plan_, tensor, QObject::tr("output"))), false);
    }
    for (const Objective* objective : objectives(plan_.request)) {
      if (!diagram_.options.gradients) break;
      const int loss =
          add({.kind = Node::Kind::Loss, .title = QObject::tr("Loss"), .detail = loss_title(*objective)});
      join(objective->tensor, loss, plan_.values[objective->tensor].gradient_shape.has_value());
    }
    for (Node& node : diagram_.nodes) node.stops = node.backward;
    for (const Edge& edge : diagram_.edges) {
      if (edge.gradient) diagram_.nodes[edge.to].stops = false;
    }
    return std::move(diagram_);
  }

 private:
  int add(Node node) {
    diagram_.nodes.push_back(std::move(node));
    return static_cast<int>(diagram_.nodes.size()) - 1;
  }

  /// For each operator, the one whose node stands for it.
  std::vector<int> stand_ins() const {
    std::vector<int> shown = representatives(plan_.graph);
    for (size_t index = 0; !diagram_.options.open_loops && index < shown.size(); ++index) {
      if (const int whole = plan_.graph.operations[index].within; whole != kNone) shown[index] = whole;
    }
    return shown;
  }

  /// For each operator, the folded block that it lies in, or kNone. A constant goes with the first that reads it.
  std::vector<int> fold_blocks(const std::vector<int>& shown, const std::vector<bool>& hidden) {
    std::vector<int> block_of(shown.size(), kNone);
    if (!diagram_.options.fold_blocks) return block_of;
    std::vector<int> order = running_order(plan_.graph);
    std::erase_if(order,
                  [&](int index) { return shown[index] != index || hidden[index] || plan_.steps[index].folded; });
    blocks_ = find_blocks(plan_, order);
    std::erase_if(blocks_, [&](const Block& block) {
      return std::ranges::any_of(block.operators,
                                 [&](int index) { return diagram_.options.opened.contains(index); });
    });
    for (int block = 0; block < std::ssize(blocks_); ++block) {
      for (const int index : blocks_[block].operators) block_of[index] = block;
    }
    const auto readers = consumers(plan_.graph);
    for (size_t index = shown.size(); index-- > 0;) {
      const std::vector<int>& outputs = plan_.graph.operations[index].outputs;
      if (plan_.steps[index].folded && !outputs.empty() && !readers[outputs.front()].empty())
        block_of[index] = block_of[shown[readers[outputs.front()].front()]];
    }
    // One that nothing there reads goes with what it is made from.
    const std::vector<int> producer = producers(plan_.graph);
    for (size_t index = 0; index < shown.size(); ++index) {
      const int input = plan_.graph.operations[index].input(0);
      if (plan_.steps[index].folded && block_of[index] == kNone && input != kNone && producer[input] != kNone)
        block_of[index] = block_of[producer[input]];
    }
    return block_of;
  }

  int block_node(int block) {
    const auto [entry, fresh] = block_nodes_.try_emplace(block);
    if (fresh) entry->second = add(describe_block(plan_, blocks_[block]));
    return entry->second;
  }

  bool is_group(int node) const {
    return node != kNone && (node == fold_ || diagram_.nodes[node].kind == Node::Kind::Block);
  }

  void add_operators() {
    const std::vector<bool> front = frozen_front(plan_);
    const std::vector<int> shown = stand_ins();
    int count = 0;
    for (int index = 0; index < std::ssize(front); ++index) count += front[index] && shown[index] == index;
    if (diagram_.options.fold_frozen && count > 1 && plan_.trainable_weights > 0) {
      fold_ = add({.kind = Node::Kind::Frozen, .title = QObject::tr("%1 frozen operators").arg(count)});
    }
    const auto readers = consumers(plan_.graph);
    const std::vector<int> block_of = fold_blocks(shown, fold_ == kNone ? std::vector<bool>(front.size()) : front);
    diagram_.node_of.resize(front.size());
    for (int index = 0; index < std::ssize(front); ++index) {
      if (shown[index] != index) continue;
      const auto& outputs = plan_.graph.operations[index].outputs;
      const bool feeds_front = plan_.steps[index].folded && std::ranges::all_of(outputs, [&](int tensor) {
                                 return std::ranges::all_of(readers[tensor], [&](int at) { return front[at]; });
                               });
      const bool hidden = fold_ != kNone && (front[index] || feeds_front);
      if (!hidden && block_of[index] != kNone && plan_.steps[index].folded) continue;
      diagram_.node_of[index] = hidden                     ? fold_
                                : block_of[index] != kNone ? block_node(block_of[index])
                                                           : add(describe_operator(plan_, index, diagram_.options));
    }
    for (size_t index = 0; index < front.size(); ++index) {
      if (block_of[index] != kNone && plan_.steps[index].folded)
        diagram_.node_of[index] = block_node(block_of[index]);
    }
    for (size_t index = 0; index < front.size(); ++index) {
      diagram_.node_of[index] = diagram_.node_of[shown[index]];
      for (const int tensor : plan_.graph.operations[index].outputs) source_[tensor] = diagram_.node_of[index];
    }
    const std::vector<int> producer = producers(plan_.graph);
    for (size_t index = 0; index < front.size(); ++index) {
      const auto& inputs = plan_.graph.operations[index].inputs;
      const Step& step = plan_.steps[index];
      for (size_t slot = 0; slot < inputs.size(); ++slot) {
        if (inputs[slot] == kNone) continue;
        const Value& value = plan_.values[inputs[slot]];
        const bool passes = step.view ? value.gradient_shape.has_value()
                                      : slot < step.flows.size() && step.flows[slot] != Flow::None;
        if (value.constant && (is_group(diagram_.node_of[index]) || is_group(source_[inputs[slot]]))) continue;
        // What one step of a loop hands to the next would run against the flow.
        const int from = producer[inputs[slot]];
        const int whole = plan_.graph.operations[index].within;
        if (from != kNone && whole != kNone && plan_.graph.operations[from].within == whole &&
            shown[from] > shown[index])
          continue;
        join(inputs[slot], diagram_.node_of[index], passes && !value.constant);
      }
    }
  }

  void join(int tensor, int to, bool gradient) {
    const int from = source_[tensor];
    if (from == kNone || from == to) return;
    const auto [entry, fresh] = joined_.try_emplace({from, to}, diagram_.edges.size());
    if (fresh) diagram_.edges.push_back({.from = from, .to = to, .tensor = tensor});
    diagram_.edges[entry->second].gradient |= gradient;
    std::vector<TensorLabel>& outputs = diagram_.nodes[from].outputs;
    if (is_group(from) && outputs.size() < kMostRows && leaving_.insert(tensor).second)
      outputs.push_back(label_as(diagram_.options, plan_, tensor));
  }

  const Plan& plan_;
  Diagram diagram_;
  std::vector<int> source_;  ///< For each tensor, the node that it comes from.
  std::map<std::pair<int, int>, size_t> joined_;
  int fold_ = kNone;
  std::vector<Block> blocks_;
  std::map<int, int> block_nodes_;
  std::set<int> leaving_;  ///< The tensors that leave a folded node.
};

}  // namespace

Diagram describe_plan(const Plan& plan, const DiagramOptions& options) { return Builder(plan, options).build(); }

TensorLabel label_tensor(const Plan& plan, int tensor, const QString& role) {
  const Value& value = plan.values[tensor];
  return {.role = role,
          .shape = value.dynamic ? QObject::tr("dynamic") : shape_text(plan.shape(tensor)),
          .gradient = value.gradient_shape ? shape_text(*value.gradient_shape) : QString(),
          .terms = value.gradient_terms};
}

QString loss_title(const Objective& objective) {
  if (!objective.title.empty()) return qt(objective.title);
  return std::array{QObject::tr("mean squared error"), QObject::tr("cross-entropy"),
                    QObject::tr("binary cross-entropy"), QObject::tr("mean absolute error"),
                    QObject::tr("Huber")}[static_cast<size_t>(objective.loss)];
}

}  // namespace hone::ui
