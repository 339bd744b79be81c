// How real weights become 8-bit ones. Training and export round by the same rule.
#pragma once

#include <span>

#include "engine/model/graph.h"

namespace hone {

struct WeightStorage {
  int tensor = kNone;
  DataType type = DataType::Int8;  ///< Int8 is symmetric, from -127 to 127; UInt8 has a zero point.
  int axis = 0;
  int channels = 1;  ///< With a scale each.
  int64_t run = 1;   ///< How many consecutive values share a channel.
  /// A channel keeps its scale from here while that still suits its values, so that small updates move few weights.
  Quantization before;
  Packing packing = Packing::Plain;  ///< With Nibbles, values go from -7 to 7.
  int block = 0;                     ///< See Quantization. Each block then counts as a channel.
  int holder = kNone;
};

/// The storage of each filter of `graph` that has 8 bits in `original`, or whose layer is new and follows integer
/// activations. With `all_int8`, of every filter. A layer keeps its granularity, and a new dense one is per-tensor.
std::vector<WeightStorage> filter_storage(const Graph& graph, const Graph& original, bool all_int8);

/// The storage that a stored constant has, for values of this shape.
WeightStorage storage_like(const Tensor& stored, const Shape& shape, int axis);

/// Rounds values in place to those that can be stored. Allocates nothing.
void round_as_stored(const WeightStorage& storage, std::span<float> values);

/// Stores a float32 constant in 8 bits. Each scale is at least its entry in `least_scales`, if that has any.
void store_in_8_bits(const WeightStorage& storage, Tensor& tensor, std::span<const float> least_scales = {});

/// The parameters under which the type spans this range, and 0 exactly. Int16 is symmetric.
Quantization span_range(float low, float high, DataType type);

/// Stores a float32 constant as integers of this type, with these parameters.
void store_quantized(Tensor& tensor, DataType type, const Quantization& quantization);

}  // namespace hone
