// What is drawn of a plan, as plain values: first the words, then their places.
#pragma once

#include <QPainterPath>
#include <QString>
#include <set>
#include <vector>

#include "engine/plan/plan.h"

namespace hone::ui {

struct TensorLabel {
  QString role;
  QString shape;
  QString gradient;  ///< Its shape. Empty where none is computed.
  int terms = 0;     ///< How many gradients are summed into it.
};

struct Node {
  enum class Kind {
    Operator,
    Constant,  ///< An operator that was computed while planning.
    Port,      ///< An input or output of the graph.
    Loss,
    Frozen,  ///< The frozen front, folded.
    Block,   ///< A stage of the graph, folded.
  };
  Kind kind = Kind::Operator;
  int operation = kNone;
  int first = kNone;   ///< For a block, its first operator.
  int tensor = kNone;  ///< For a port.
  QString title;
  QString detail;
  QString tip;
  Category category = Category::Other;
  std::vector<TensorLabel> weights;
  std::vector<TensorLabel> outputs;
  QStringList notes;
  bool supported = true;
  bool freezable = false;
  bool trainable = false;
  bool backward = false;
  bool stops = false;  ///< Whether the backward pass ends here.

  QRectF card;
  QRectF cell;  ///< The card with the labels of its outputs. Cells never overlap, and edges go around them.

  /// The operator that choosing this node selects.
  int entry() const { return operation != kNone ? operation : first; }
};

struct Edge {
  int from = 0;  ///< Indices of nodes.
  int to = 0;
  int tensor = kNone;  ///< The first, if several pass.
  bool gradient = false;
  QPainterPath path;  ///< From the end of one cell to the start of the other.
};

struct DiagramOptions {
  bool horizontal = false;
  bool fold_frozen = false;
  bool gradients = true;
  bool open_loops = false;   ///< Whether a WHILE, IF or composite shows its parts, with one step of a loop.
  bool file_shapes = false;  ///< Whether shapes are as the file declares them, and not those of the batch.
  bool fold_blocks = false;
  std::set<int> opened;  ///< A block that has one of these operators stays open.
};

struct Diagram {
  DiagramOptions options;
  std::vector<Node> nodes;
  std::vector<Edge> edges;
  std::vector<int> node_of;  ///< By operator index.
  QRectF bounds;
};

/// The nodes and edges, not yet measured or placed.
Diagram describe_plan(const Plan& plan, const DiagramOptions& options);

/// The shapes of a tensor and of its gradient, for the batch.
TensorLabel label_tensor(const Plan& plan, int tensor, const QString& role = {});
QString loss_title(const Objective& objective);

}  // namespace hone::ui
