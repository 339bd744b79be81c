#pragma once

#include "engine/export/export.h"

namespace hone {

/// On a few of the scored examples, for each operator of `trained` whose output `written` has under the same name.
std::vector<LayerError> measure_layer_errors(const Task& task, const Graph& trained, const Graph& written);

}  // namespace hone
