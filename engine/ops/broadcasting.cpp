#include "engine/ops/broadcasting.h"

#include "engine/ops/geometry.h"

namespace hone {

Broadcast::Broadcast(const Node& node, const Form& form) : Meaning(node), whole_numbers_(!node.outputs[0]->real()) {
  const Shape full = broadcast(node.shape(0), node.shape(1));
  walk_ =
      Walk(full, {strides(full), broadcast_strides(node.shape(0), full), broadcast_strides(node.shape(1), full)});
  traits_.shapes = {full};
  traits_.broadcasts = true;
  // A scalar, such as an epsilon, is part of the formula.
  for (const int slot : {0, 1}) {
    if (form.differentiable && node.size(slot) == 1) traits_.scalars.push_back(slot);
  }
  for (const int slot : form.weights) {
    if (node.size(slot) > 1) traits_.weights.push_back(slot);
  }
  if (form.linear) traits_.reads = Reads::Nothing;
  if (form.has_integer_form) grid_ = compute_in_integers(node, 2);
}

}  // namespace hone
