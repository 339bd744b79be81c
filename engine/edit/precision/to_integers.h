#pragma once

#include <set>

#include "engine/edit/precision/activation_scales.h"
#include "engine/model/model.h"

namespace hone {

struct IntegerForm {
  DataType activations = DataType::Int8;  ///< Or Int16. Filters are Int8.
  std::set<int> kept_float;               ///< The operators that write these tensors stay float.
  bool whole_ports = false;  ///< Whether each real port is quantized at once, also next to a float operator.
  bool scales_rows = false;  ///< Whether a dense layer may get a scale for each row.
  bool called = false;       ///< Whether it is a subgraph, whose ports carry state and cannot become integers.
};

/// Makes a float32 graph compute in integers. An operator without such a form stays float, between a DEQUANTIZE and
/// a QUANTIZE, and so do the ports. `calibrate` is asked only for tensors that the graph had.
void store_as_integers(Model& model, const IntegerForm& form, const Calibrate& calibrate);

/// The types of the operators that compute in floats in a model with integer activations, with how many there are.
std::vector<std::string> float_operators(const Model& model);

}  // namespace hone
