#include "ui/graph/layout.h"

#include <QFontMetricsF>
#include <QProcess>
#include <QTextStream>
#include <cmath>
#include <map>

#include "engine/model/error.h"
#include "ui/style/theme.h"

namespace hone::ui {
namespace {

constexpr double kPointsPerInch = 72;
constexpr double kMargin = 24;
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

/// Only numbers reach dot: nothing that the file names, no labels and no gradient edges, which slow it 40-fold.
QByteArray dot_source(const Diagram& diagram) {
  QByteArray source;
  QTextStream out(&source);
  const bool horizontal = diagram.options.horizontal;
  out << "digraph { nodesep=0.3; ranksep=0.4; nslimit=4; rankdir=" << (horizontal ? "LR" : "TB") << ";\n"
      << "node [shape=box, fixedsize=true, label=\"\"]; edge [arrowhead=none, "
      << (horizontal ? "tailport=e, headport=w" : "tailport=s, headport=n") << "];\n";
  for (size_t index = 0; index < diagram.nodes.size(); ++index) {
    const QSizeF size = diagram.nodes[index].cell.size() / kPointsPerInch;
    out << index << " [width=" << size.width() << ", height=" << size.height() << "];\n";
  }
  for (const Edge& edge : diagram.edges) {
    const bool side = diagram.nodes[edge.from].kind == Node::Kind::Constant;
    out << edge.from << " -> " << edge.to << (side ? ";\n" : " [weight=4];\n");
  }
  out << "}\n" << Qt::flush;
  return source;
}

QByteArray run_dot(const QByteArray& source, const Progress& progress) {
  QProcess dot;
  dot.start("dot", {"-Tplain"});
  require(dot.waitForStarted(), "The graph cannot be drawn without Graphviz's dot. Install the graphviz package.");
  dot.write(source);
  dot.closeWriteChannel();
  try {
    while (dot.state() != QProcess::NotRunning && !dot.waitForFinished(20)) {
      if (progress) progress("Laying out the graph", 0, 0);
    }
  } catch (const Cancelled&) {
    dot.kill();
    dot.waitForFinished();
    throw;
  }
  QByteArray output = dot.readAllStandardOutput();
  require(output.endsWith("stop\n"), "Graphviz's dot could not lay out the graph: {}",
          dot.readAllStandardError().left(200).trimmed().toStdString());
  return output.replace("\\\n", "");
}

/// One even curve from cell to cell, if nothing lies between them. dot's own short edges wobble around their ports.
std::optional<QPainterPath> direct_route(const Diagram& diagram, const Edge& edge) {
  const bool horizontal = diagram.options.horizontal;
  const QRectF& from = diagram.nodes[edge.from].cell;
  const QRectF& to = diagram.nodes[edge.to].cell;
  const QPointF start =
      horizontal ? QPointF(from.right(), from.center().y()) : QPointF(from.center().x(), from.bottom());
  const QPointF end = horizontal ? QPointF(to.left(), to.center().y()) : QPointF(to.center().x(), to.top());
  const QPointF along = horizontal ? QPointF(1, 0) : QPointF(0, 1);
  const QPointF across = along.transposed() * 2 * kGradientOffset;
  const QRectF room =
      QRectF(start + along, end - along).normalized().adjusted(-across.x(), -across.y(), across.x(), across.y());
  if (std::ranges::any_of(diagram.nodes, [&](const Node& node) { return node.cell.intersects(room); })) return {};
  const QPointF before_arrow = end - along * 6;
  const QPointF pull = along * QPointF::dotProduct(before_arrow - start, along) * 0.8;
  QPainterPath path(start);
  path.cubicTo(start + pull, before_arrow - pull, before_arrow);
  return path;
}

void place(Diagram& diagram, const QByteArray& plain) {
  std::map<std::pair<int, int>, QPainterPath> paths;
  for (const QByteArray& line : plain.split('\n')) {
    const QByteArrayList words = line.split(' ');
    const auto point = [&](int at) {
      return QPointF(words.value(at).toDouble(), -words.value(at + 1).toDouble()) * kPointsPerInch;
    };
    if (words[0] == "node") {
      Node& node = diagram.nodes.at(words.value(1).toUInt());
      node.cell.moveCenter(point(2));
      node.card.moveCenter(point(2));
      diagram.options.horizontal ? node.card.moveLeft(node.cell.left()) : node.card.moveTop(node.cell.top());
      diagram.bounds |= node.cell;
    } else if (words[0] == "edge") {
      QPainterPath path(point(4));
      for (int at = 6; at < 4 + 2 * words.value(3).toInt(); at += 6) {
        path.cubicTo(point(at), point(at + 2), point(at + 4));
      }
      diagram.bounds |= path.boundingRect();
      paths[{words.value(1).toInt(), words.value(2).toInt()}] = path;
    }
  }
  for (Edge& edge : diagram.edges) edge.path = direct_route(diagram, edge).value_or(paths[{edge.from, edge.to}]);
  diagram.bounds.adjust(-kMargin, -kMargin, kMargin, kMargin);
}

}  // namespace

QString gradient_label(const QString& shape) { return QObject::tr("grad %1").arg(shape); }

Diagram lay_out(Diagram diagram, const Progress& progress, const Diagram* earlier) {
  measure(diagram);
  const QByteArray source = dot_source(diagram);
  if (!earlier || source != dot_source(*earlier)) {
    place(diagram, run_dot(source, progress));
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
