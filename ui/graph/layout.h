#pragma once

#include "engine/model/progress.h"
#include "ui/graph/diagram.h"

namespace hone::ui {

/// Lengths within a node, in pixels at full size.
inline constexpr double kHeaderHeight = 26;
inline constexpr double kRowHeight = 16;
inline constexpr double kPadding = 8;
inline constexpr double kRoleWidth = 50;
inline constexpr double kLockWidth = 26;
inline constexpr double kGradientOffset = 8;  ///< Between a forward edge and its gradient edge.

/// As "grad 32x10".
QString gradient_label(const QString& shape);

/// Measures the nodes, and has Graphviz's `dot` place them and route the edges. Room is kept for every gradient's
/// label, so freezing moves nothing: where `earlier` has the same sizes and edges, its places are used again.
/// Blocks, and may be called on any thread. Throws Error.
Diagram lay_out(Diagram diagram, const Progress& progress = {}, const Diagram* earlier = nullptr);

}  // namespace hone::ui
