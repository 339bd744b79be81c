#include "ui/graph/layout.h"

#include <QFontMetricsF>
#include <QObject>
#include <cmath>

#include "ui/graph/dot.h"
#include "ui/style/theme.h"

namespace hone::ui {
namespace {

constexpr double kOverlayWidth = 52;

void measure(Diagram& diagram) {
  const QFontMetricsF small(font(Type::Small));
  const QFontMetricsF strong(font(Type::Strong));
  for (Node& node : diagram.nodes) {
    const bool full = node.kind == Node::Kind::Operator;
    double width = (node.kind == Node::Kind::Constant ? small : strong).horizontalAdvance(node.title) + kPadding +
                   std::max(small.horizontalAdvance(node.detail), full ? kOverlayWidth : 0) +
                   (node.freezable ? kLockWidth : 0);
    for (const TensorLabel& weight : node.weights) {
      const double gradient = node.freezable ? small.horizontalAdvance(gradient_label(weight.shape)) : 0;
      width = std::max(width, kRoleWidth + small.horizontalAdvance(weight.shape) + kPadding + gradient);
    }
    for (const QString& note : node.notes) width = std::max(width, small.horizontalAdvance(note));
    if (node.freezable) width = std::max(width, 248.0);
    width = std::ceil(width / 8) * 8 + 2 * kPadding;
    const auto rows = static_cast<double>(std::ssize(node.weights) + node.notes.size());
    const double height = kHeaderHeight + (rows > 0 ? rows * kRowHeight + kPadding : 0);

    double label = 0;
    for (const TensorLabel& output : node.outputs) {
      label = std::max(label, std::ceil(small.horizontalAdvance(gradient_label(output.shape))) + 2 * kPadding);
    }
    const double band = static_cast<double>(node.outputs.size()) * kRowHeight + (label > 0 ? kPadding : 0);
    node.card = {0, 0, width, height};
    if (diagram.options.horizontal) {
      node.cell = {0, 0, width + label, std::max(height, 2 * band)};
    } else {
      node.cell = {0, 0, std::max(width, 2 * label), height + band};
    }
  }
}

}  // namespace

QString gradient_label(const QString& shape) { return QObject::tr("grad %1").arg(shape); }

Diagram lay_out(Diagram diagram, const Progress& progress, const Diagram* earlier) {
  measure(diagram);
  if (!earlier || dot_source(diagram) != dot_source(*earlier)) {
    place_with_dot(diagram, progress);
    return diagram;
  }
  for (size_t index = 0; index < diagram.nodes.size(); ++index) {
    diagram.nodes[index].cell = earlier->nodes[index].cell;
    QRectF& card = diagram.nodes[index].card;
    card.moveCenter(earlier->nodes[index].card.center());
  }
  for (size_t index = 0; index < diagram.edges.size(); ++index) {
    diagram.edges[index].path = earlier->edges[index].path;
  }
  diagram.bounds = earlier->bounds;
  return diagram;
}

}  // namespace hone::ui
