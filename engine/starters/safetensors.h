// A safetensors file is the length of a JSON header in 8 bytes, that header, and the arrays that it places.
#pragma once

#include <map>

#include "engine/model/bytes.h"
#include "engine/model/shape.h"

namespace hone {

struct NamedWeights {
  Shape shape;
  std::vector<float> values;
};
using WeightsByName = std::map<std::string, NamedWeights>;

/// The arrays of float32, float16 or bfloat16. Others, such as a batch norm's count of steps, are left out. Throws
/// a clause if the file is damaged.
WeightsByName parse_safetensors(const Bytes& file);

}  // namespace hone
