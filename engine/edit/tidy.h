#pragma once

#include <functional>

#include "engine/model/model.h"

namespace hone {

/// Makes every operator, port and signature of the first graph that names tensor `from` name `to`.
void rename_tensor(Model& model, int from, int to);
/// The same for all tensors at once.
void rename_tensors(Model& model, const std::function<int(int)>& renamed);

/// Removes from the first graph the operators and tensors that an edit has left without a use. Those that had none
/// in `before` either stay. The rest keep their order.
void remove_unused(Model& model, const Graph& before);

}  // namespace hone
