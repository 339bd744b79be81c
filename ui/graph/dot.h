// Graphviz's dot, as a child process.
#pragma once

#include "engine/model/progress.h"
#include "ui/graph/diagram.h"

namespace hone::ui {

/// Only numbers reach dot: nothing that the file names, no labels and no gradient edges, which slow it 40-fold.
QByteArray dot_source(const Diagram& diagram);

/// Moves the measured nodes into place, and routes the edges. Throws Error.
void place_with_dot(Diagram& diagram, const Progress& progress);

}  // namespace hone::ui
