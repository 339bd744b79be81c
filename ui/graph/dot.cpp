#include "ui/graph/dot.h"

#include <QProcess>
#include <QTextStream>
#include <map>
#include <optional>

#include "engine/model/error.h"
#include "ui/graph/layout.h"

namespace hone::ui {
namespace {

constexpr double kPointsPerInch = 72;
constexpr double kMargin = 24;
constexpr int kSectionNodes = 100;

/// The first node of each section, and the last node of all. Sections meet at a node that every path goes through.
/// dot's time grows faster than the graph: 2,000 nodes take 9 s at once, and under 1 s in sections.
std::vector<int> section_ends(const Diagram& diagram) {
  const auto count = static_cast<int>(diagram.nodes.size());
  // For each node, the furthest that an edge from it leads. A dead end reaches the end, and the start reaches every
  // node that nothing leads to, so that no section has nodes beside or beyond its ends.
  std::vector<int> reach(count, kNone);
  std::vector<bool> fed(count);
  for (const Edge& edge : diagram.edges) {
    const auto [low, high] = std::minmax(edge.from, edge.to);
    reach[low] = std::max(reach[low], edge.from < edge.to ? high : count);
    fed[high] = true;
  }
  int furthest = 0;
  for (int index = 0; index < count; ++index) {
    if (!fed[index]) furthest = index + 1;
  }
  std::vector<int> ends{0};
  for (int index = 0; index + 1 < count; ++index) {
    if (furthest <= index && index - ends.back() >= kSectionNodes) ends.push_back(index);
    furthest = std::max(furthest, reach[index] == kNone ? count : reach[index]);
  }
  ends.push_back(count - 1);
  return ends;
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
  QPointF shift;  // Lays a section's first node on the last one of the section before.
  const Node* latest = nullptr;
  for (const QByteArray& line : plain.split('\n')) {
    const QByteArrayList words = line.split(' ');
    const auto point = [&](int at) {
      return QPointF(words.value(at).toDouble(), -words.value(at + 1).toDouble()) * kPointsPerInch + shift;
    };
    if (words[0] == "node") {
      Node& node = diagram.nodes.at(words.value(1).toUInt());
      if (&node == std::exchange(latest, &node)) shift += node.cell.center() - point(2);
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

QByteArray dot_source(const Diagram& diagram) {
  QByteArray source;
  QTextStream out(&source);
  const bool horizontal = diagram.options.horizontal;
  const std::vector<int> ends = section_ends(diagram);
  for (size_t section = 1; section < ends.size(); ++section) {
    const int first = ends[section - 1];
    const int last = ends[section];
    // A huge section is straightened less, to be done sooner.
    out << "digraph { nodesep=0.3; ranksep=0.4; nslimit=" << (last - first > 1000 ? 0.1 : 4)
        << "; rankdir=" << (horizontal ? "LR" : "TB") << ";\n"
        << "node [shape=box, fixedsize=true, label=\"\"]; edge [arrowhead=none, "
        << (horizontal ? "tailport=e, headport=w" : "tailport=s, headport=n") << "];\n";
    for (int index = first; index <= last; ++index) {
      const QSizeF size = diagram.nodes[index].cell.size() / kPointsPerInch;
      out << index << " [width=" << size.width() << ", height=" << size.height() << "];\n";
    }
    for (const Edge& edge : diagram.edges) {
      if (std::min(edge.from, edge.to) < first || std::max(edge.from, edge.to) > last) continue;
      const bool side = diagram.nodes[edge.from].kind == Node::Kind::Constant;
      out << edge.from << " -> " << edge.to << (side ? ";\n" : " [weight=4];\n");
    }
    out << "}\n";
  }
  out.flush();
  return source;
}

void place_with_dot(Diagram& diagram, const Progress& progress) {
  place(diagram, run_dot(dot_source(diagram), progress));
}

}  // namespace hone::ui
