#include "ui/graph/diagram.h"

#include <QObject>
#include <algorithm>
#include <array>
#include <map>

#include "engine/edit/flow/unroll.h"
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

Node describe_operator(const Plan& plan, int index) {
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
    if (node.weights.size() < kMostRows) node.weights.push_back(label_tensor(plan, tensor, QObject::tr("weights")));
  }

  for (size_t slot = 0; slot < operation.inputs.size(); ++slot) {
    const int tensor = operation.inputs[slot];
    if (tensor == kNone) continue;
    const bool constant = plan.values[tensor].constant && plan.graph.tensors[tensor].real();
    const QString role = input_title(plan, operation, slot);
    if (constant && node.weights.size() < kMostRows) node.weights.push_back(label_tensor(plan, tensor, role));
    if (slot < step.reduced_axes.size() && !step.reduced_axes[slot].empty() && step.flows[slot] != Flow::None) {
      QStringList axes;
      for (const int axis : step.reduced_axes[slot]) axes << QString::number(axis);
      node.notes << QObject::tr("%1 is broadcast: grad summed over axes %2").arg(role, axes.join(", "));
    }
  }
  for (const int tensor : operation.outputs) {
    if (node.outputs.size() < kMostRows) node.outputs.push_back(label_tensor(plan, tensor));
  }
  return node;
}

Node describe_port(const Plan& plan, int tensor, const QString& fallback) {
  const Tensor& stored = plan.graph.tensors[tensor];
  return {.kind = Node::Kind::Port,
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
      diagram_.nodes.back().outputs = {label_tensor(plan_, tensor)};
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

  void add_operators() {
    const std::vector<bool> front = frozen_front(plan_);
    const std::vector<int> shown = stand_ins();
    int count = 0;
    for (int index = 0; index < std::ssize(front); ++index) count += front[index] && shown[index] == index;
    if (diagram_.options.fold_frozen && count > 1 && plan_.trainable_weights > 0) {
      fold_ = add({.kind = Node::Kind::Frozen, .title = QObject::tr("%1 frozen operators").arg(count)});
    }
    const auto readers = consumers(plan_.graph);
    diagram_.node_of.resize(front.size());
    for (int index = 0; index < std::ssize(front); ++index) {
      if (shown[index] != index) continue;
      const auto& outputs = plan_.graph.operations[index].outputs;
      const bool feeds_front = plan_.steps[index].folded && std::ranges::all_of(outputs, [&](int tensor) {
                                 return std::ranges::all_of(readers[tensor], [&](int at) { return front[at]; });
                               });
      const bool hidden = fold_ != kNone && (front[index] || feeds_front);
      diagram_.node_of[index] = hidden ? fold_ : add(describe_operator(plan_, index));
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
        if (value.constant && diagram_.node_of[index] == fold_) continue;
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
    if (fresh) diagram_.edges.push_back({.from = from, .to = to});
    diagram_.edges[entry->second].gradient |= gradient;
    if (from == fold_ && leaving_.size() < kMostRows && std::ranges::count(leaving_, tensor) == 0) {
      leaving_.push_back(tensor);
      diagram_.nodes[fold_].outputs.push_back(label_tensor(plan_, tensor));
    }
  }

  const Plan& plan_;
  Diagram diagram_;
  std::vector<int> source_;  ///< For each tensor, the node that it comes from.
  std::map<std::pair<int, int>, size_t> joined_;
  int fold_ = kNone;
  std::vector<int> leaving_;  ///< The tensors that leave the folded node.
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
