#include "engine/edit/weight_storage.h"

#include <algorithm>
#include <cmath>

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
  const Step8 fresh = symmetric ? Step8{std::max(kSmallestScale, std::max(high, -low) / 127), 0}
                                : spanning(low, high, storage.type);
  if (std::ssize(storage.before.scales) != storage.channels) return fresh;
  const Step8 old{storage.before.scales[channel], storage.before.zero_points[channel]};
  const auto zero = static_cast<float>(old.zero_point);
  const bool fits = low / old.scale + zero > (symmetric ? -127.5F : -0.5F) &&
                    high / old.scale + zero < (symmetric ? 127.5F : 255.5F);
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

std::vector<WeightStorage> filter_storage(const Graph& graph, const Graph& original, bool all_int8) {
  const Plan plan = compile(graph, {});
  const Plan before = compile(original, {});
  std::vector<WeightStorage> result;
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    const Operation& operation = graph.operations[index];
    if (step.bias == kNone || std::ranges::count(step.weights, operation.inputs[1]) == 0) continue;
    const int filter = plan.values[operation.inputs[1]].source;
    const Shape& shape = plan.values[filter].shape;
    const int source = all_int8 || operation.origin == kNone
                           ? kNone
                           : before.values[original.operations[operation.origin].inputs[1]].source;
    const Tensor& like = source == kNone ? graph.tensors[operation.inputs[0]] : original.tensors[source];
    // New weights in place of widened ones feed their layer directly, so they stay float.
    if (source != kNone && source != original.operations[operation.origin].inputs[1] &&
        filter == operation.inputs[1])
      continue;
    if ((!all_int8 && !has_8_bits(like)) || std::ranges::count(result, filter, &WeightStorage::tensor)) continue;
    const bool per_channel =
        all_int8 ? step.category == Category::Convolution : like.quantization.scales.size() > 1;
    const int axis = per_channel && operation.type == "DEPTHWISE_CONV_2D" ? 3 : 0;
    result.push_back({filter, all_int8 ? DataType::Int8 : like.type, axis, per_channel ? shape[axis] : 1,
                      strides(shape)[axis], all_int8 || like.shape != shape ? Quantization() : like.quantization});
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
  Quantization quantization{.axis = storage.axis};
  for (int channel = 0; channel < storage.channels; ++channel) {
    const Step8 step = choose_step(storage, channel, values);
    quantization.scales.push_back(std::max(step.scale, least_scales.empty() ? 0 : least_scales[channel]));
    quantization.zero_points.push_back(step.zero_point);
  }
  store_quantized(tensor, storage.type, quantization);
}

Quantization span_range(float low, float high, DataType type) {
  // A tensor that was 0 in every sample may not be so in the next.
  const Step8 step = spanning(low, std::max(high, low + 1e-6F), type);
  return {{step.scale}, {step.zero_point}};
}

void store_quantized(Tensor& tensor, DataType type, const Quantization& quantization) {
  const std::vector<float> values = real_values(tensor);
  const size_t run = quantization.scales.size() > 1 ? strides(tensor.shape)[quantization.axis] : values.size();
  const auto convert = type == DataType::Int8    ? rounded<int8_t>
                       : type == DataType::UInt8 ? rounded<uint8_t>
                       : type == DataType::Int16 ? rounded<int16_t>
                       : type == DataType::Int32 ? rounded<int32_t>
                                                 : rounded<int64_t>;
  tensor.data = convert(values, quantization, run);
  tensor.type = type;
  tensor.quantization = quantization;
}

}  // namespace hone
