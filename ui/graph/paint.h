// Draws a diagram, for the view and for pictures alike.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "engine/format/file.h"
#include "ui/graph/diagram.h"
#include "ui/graph/overlay.h"

class QPainter;

namespace hone::ui {

/// Below this zoom, nodes are plain blocks and edges have no labels.
inline constexpr double kDetailZoom = 0.5;

/// What changes without moving anything.
struct Highlights {
  std::set<int> selected;  ///< Operator indices.
  int tensor = kNone;      ///< Selected by its edge or its port.
  std::optional<Overlay> overlay;
  std::map<int, QString> flags;  ///< A word of warning, by operator index.
};

/// Paints what lies within `visible`, in the diagram's coordinates, with the detail that suits `zoom`.
void paint_diagram(QPainter& painter, const Diagram& diagram, const Highlights& highlights, const QRectF& visible,
                   double zoom);

/// From card to card.
QPainterPath route_of(const Diagram& diagram, const Edge& edge);
QColor node_colour(const Node& node, const Highlights& highlights);
/// Where a click freezes or unfreezes the node.
QRectF lock_of(const Node& node);

/// Writes an SVG, with its labels as text, or a PNG, by the extension. Throws Error.
void save_diagram(const Diagram& diagram, const Highlights& highlights, const Path& file);

}  // namespace hone::ui
