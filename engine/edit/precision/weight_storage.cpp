#include "engine/edit/precision/weight_storage.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <set>

#include "engine/plan/plan.h"

namespace hone {
namespace {

constexpr float kSmallestScale = 1e-12F;

struct Step8 {
  float scale;
  int64_t zero_point;
};

template <class Visit>
void each_in_channel(const WeightStorage& storage, int channel, std::span<float> values, Visit visit) {
  const size_t run = storage.channels == 1 ? values.size() : storage.run;
  for (size_t start = channel * run; start < values.size(); start += storage.channels * run) {
    for (float& value : values.subspan(start, run)) visit(value);
  }
}

Step8 spanning(float low, float high, DataType type) {
  const float scale = std::max(kSmallestScale, (std::max(high, 0.0F) - std::min(low, 0.0F)) / 255);
  return {scale, std::clamp<int64_t>(std::llround(-std::min(low, 0.0F) / scale), 0, 255) -
                     (type == DataType::Int8 ? 128 : 0)};
}

Step8 choose_step(const WeightStorage& storage, int channel, std::span<float> values) {
  float low = 0;
  float high = 0;
  each_in_channel(storage, channel, values, [&](float value) {
    low = std::min(low, value);
    high = std::max(high, value);
  });
  const bool symmetric = storage.type == DataType::Int8;
  const bool nibbles = storage.packing == Packing::Nibbles;
  const float most = nibbles ? 7 : 127;
  Step8 fresh = symmetric ? Step8{std::max(kSmallestScale, std::max(high, -low) / most), 0}
                          : spanning(low, high, storage.type);
  constexpr float kSmallestNormalHalf = 0x1p-14F;
  if (storage.block > 0) fresh.scale = Eigen::half(std::max(fresh.scale, kSmallestNormalHalf));
  if (std::ssize(storage.before.scales) != storage.channels) return fresh;
  const Step8 old{storage.before.scales[channel], storage.before.zero_points[channel]};
  const auto zero = static_cast<float>(old.zero_point);
  const bool fits = low / old.scale + zero > (nibbles     ? -8.5F
                                              : symmetric ? -127.5F
                                                          : -0.5F) &&
                    high / old.scale + zero < (symmetric ? most + 0.5F : 255.5F) && old.scale > 0;
  return fits && old.scale < 1.5F * fresh.scale ? old : fresh;
}

template <class Stored>
Bytes rounded(const std::vector<float>& values, const Quantization& quantization, size_t run) {
  std::vector<Stored> stored(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t channel = i / run % quantization.scales.size();
    const double steps = std::nearbyint(values[i] / static_cast<double>(quantization.scales[channel])) +
                         static_cast<double>(quantization.zero_points[channel]);
    stored[i] = static_cast<Stored>(
        std::fmin(std::fmax(steps, std::numeric_limits<Stored>::min()), std::numeric_limits<Stored>::max()));
  }
  return Bytes(std::move(stored));
}

bool has_8_bits(const Tensor& tensor) { return tensor.quantized() && size_of(tensor.type) == 1; }

}  // namespace

WeightStorage storage_like(const Tensor& stored, const Shape& shape, int axis) {
  const Quantization& old = stored.quantization;
  WeightStorage storage{.type = stored.type,
                        .before = stored.shape == shape ? old : Quantization(),
                        .packing = stored.packing,
                        .block = old.block,
                        .holder = old.holder};
  if (old.block > 0) {
    storage.channels = static_cast<int>(elements(shape) / old.block);
    storage.run = old.block;
  } else if (old.scales.size() > 1) {
    storage.axis = axis;
    storage.channels = shape[axis];
    storage.run = strides(shape)[axis];
  }
  return storage;
}

std::vector<WeightStorage> filter_storage(const Graph& graph, const Graph& original, bool all_int8) {
  const Plan plan = compile(graph, {});
  const Plan before = compile(original, {});
  std::vector<WeightStorage> result;
  std::set<int> listed;
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    const Operation& operation = graph.operations[index];
    if (step.bias == kNone || std::ranges::count(step.weights, operation.inputs[1]) == 0) continue;
    const int filter = plan.values[operation.inputs[1]].source;
    const Shape& shape = plan.values[filter].shape;
    if (!listed.insert(filter).second) continue;
    const int axis = operation.type == "DEPTHWISE_CONV_2D" ? 3 : 0;
    if (all_int8) {
      const int channels = step.category == Category::Convolution ? shape[axis] : 1;
      result.push_back({filter, DataType::Int8, channels > 1 ? axis : 0, channels, strides(shape)[axis]});
      continue;
    }
    const int earlier = operation.within != kNone ? static_cast<int>(index) : operation.origin;
    const int source = earlier == kNone ? kNone : before.values[original.operations[earlier].inputs[1]].source;
    if (source == kNone) {
      const Tensor& input = graph.tensors[operation.inputs[0]];
      if (input.quantized())
        result.push_back({filter, input.type == DataType::UInt8 ? input.type : DataType::Int8});
      continue;
    }
    // New weights in place of widened ones feed their layer directly, so they stay float.
    const bool bypassed = source != original.operations[earlier].inputs[1] && filter == operation.inputs[1];
    if (bypassed || !has_8_bits(original.tensors[source])) continue;
    result.push_back(storage_like(original.tensors[source], shape, axis));
    result.back().tensor = filter;
  }
  return result;
}

void round_as_stored(const WeightStorage& storage, std::span<float> values) {
  // Adding and taking away 1.5 x 2^23 rounds a float to a whole number, in vector code on any processor.
  constexpr float kRounder = 12582912;
  for (int channel = 0; channel < storage.channels; ++channel) {
    const float scale = choose_step(storage, channel, values).scale;
    each_in_channel(storage, channel, values,
                    [=](float& value) { value = (value / scale + kRounder - kRounder) * scale; });
  }
}

void store_in_8_bits(const WeightStorage& storage, Tensor& tensor, std::span<const float> least_scales) {
  std::vector<float> values = real_values(tensor);
  Quantization quantization{.axis = storage.axis, .block = storage.block, .holder = storage.holder};
  for (int channel = 0; channel < storage.channels; ++channel) {
    const Step8 step = choose_step(storage, channel, values);
    quantization.scales.push_back(std::max(step.scale, least_scales.empty() ? 0 : least_scales[channel]));
    quantization.zero_points.push_back(step.zero_point);
  }
  store_quantized(tensor, storage.type, quantization);
  tensor.packing = storage.packing;
}

Quantization span_range(float low, float high, DataType type) {
  constexpr float kMostIn16Bits = 32767;
  if (type == DataType::Int16) return {{std::max({high, -low, 1e-6F}) / kMostIn16Bits}, {0}};
  // A tensor that was 0 in every sample may not be so in the next.
  const Step8 step = spanning(low, std::max(high, low + 1e-6F), type);
  return {{step.scale}, {step.zero_point}};
}

void store_quantized(Tensor& tensor, DataType type, const Quantization& quantization) {
  const std::vector<float> values = real_values(tensor);
  const size_t run = scale_run(quantization, tensor.shape);
  const auto convert = type == DataType::Int8    ? rounded<int8_t>
                       : type == DataType::UInt8 ? rounded<uint8_t>
                       : type == DataType::Int16 ? rounded<int16_t>
                       : type == DataType::Int32 ? rounded<int32_t>
                                                 : rounded<int64_t>;
  tensor.data = convert(values, quantization, run);
  tensor.type = type;
  tensor.quantization = quantization;
  tensor.packing = Packing::Plain;
}

}  // namespace hone
