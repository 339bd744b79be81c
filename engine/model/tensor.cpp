#include "engine/model/tensor.h"

#include <Eigen/Core>
#include <algorithm>
#include <cstring>
#include <limits>

#include "engine/model/error.h"
#include "engine/model/schema.h"

namespace hone {
namespace {

template <class Stored>
std::vector<float> widen(const Tensor& tensor) {
  const Quantization& quantization = tensor.quantization;
  const size_t channels = tensor.quantized() ? quantization.scales.size() : 0;
  std::vector<float> values(elements(tensor.shape));
  const size_t run = channels > 1 ? scale_run(quantization, tensor.shape) : values.size();
  for (size_t start = 0; start < values.size(); start += run) {
    const double scale = channels ? quantization.scales[start / run % channels] : 1;
    const double zero = channels ? static_cast<double>(quantization.zero_points[start / run % channels]) : 0;
    for (size_t i = start; i < start + run; ++i) {
      Stored stored;
      std::memcpy(static_cast<void*>(&stored), tensor.data.data() + i * sizeof stored, sizeof stored);
      values[i] = static_cast<float>((static_cast<double>(stored) - zero) * scale);
    }
  }
  return values;
}

template <class Stored>
std::pair<float, float> range_of(const Quantization& quantization) {
  const auto real = [&](Stored stored) {
    return quantization.scales[0] * (static_cast<float>(stored) - static_cast<float>(quantization.zero_points[0]));
  };
  return {real(std::numeric_limits<Stored>::min()), real(std::numeric_limits<Stored>::max())};
}

}  // namespace

std::string to_string(DataType type) {
  std::string name = enum_name("TensorType", static_cast<int>(type));
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return name;
}

int size_of(DataType type) {
  switch (type) {
    case DataType::UInt8:
    case DataType::Int8:
    case DataType::Bool: return 1;
    case DataType::Float16:
    case DataType::Int16: return 2;
    case DataType::Float32:
    case DataType::Int32: return 4;
    case DataType::Float64:
    case DataType::Int64: return 8;
    default: return 0;
  }
}

bool is_float(DataType type) {
  return type == DataType::Float32 || type == DataType::Float16 || type == DataType::Float64;
}

DataType stored_type(const Tensor& tensor) {
  return tensor.packing == Packing::Nibbles    ? DataType::Int4
         : tensor.packing == Packing::Unsigned ? DataType::UInt8
                                               : tensor.type;
}

int64_t scale_run(const Quantization& quantization, const Shape& shape) {
  if (quantization.block > 0) return quantization.block;
  return quantization.scales.size() > 1 ? strides(shape)[quantization.axis] : elements(shape);
}

std::vector<float> real_values(const Tensor& tensor) {
  require(!tensor.encoded,
          "tensor \"{}\" is compressed, stored outside the file, or quantized in a way that Hone does not know",
          tensor.name);
  if (!tensor.constant()) return std::vector<float>(elements(tensor.shape));
  switch (tensor.type) {
    case DataType::Float32: return widen<float>(tensor);
    case DataType::Float16: return widen<Eigen::half>(tensor);
    case DataType::Float64: return widen<double>(tensor);
    case DataType::Bool:
    case DataType::UInt8: return widen<uint8_t>(tensor);
    case DataType::Int8: return widen<int8_t>(tensor);
    case DataType::Int16: return widen<int16_t>(tensor);
    case DataType::Int32: return widen<int32_t>(tensor);
    case DataType::Int64: return widen<int64_t>(tensor);
    default: fail("tensor \"{}\" holds {} values", tensor.name, to_string(tensor.type));
  }
}

void set_real_values(Tensor& tensor, std::vector<float> values) {
  tensor.type = DataType::Float32;
  tensor.quantization = {};
  tensor.packing = Packing::Plain;
  tensor.data = Bytes(std::move(values));
}

void store_halves(Tensor& tensor) {
  std::vector<Eigen::half> halves;
  for (const float value : real_values(tensor)) halves.emplace_back(std::clamp(value, -65504.0F, 65504.0F));
  set_real_values(tensor, {});
  tensor.type = DataType::Float16;
  tensor.data = Bytes(std::move(halves));
}

std::optional<std::pair<float, float>> real_range(const Tensor& tensor) {
  if (!tensor.quantized() || tensor.quantization.scales[0] == 0) return std::nullopt;
  switch (tensor.type) {
    case DataType::UInt8: return range_of<uint8_t>(tensor.quantization);
    case DataType::Int8: return range_of<int8_t>(tensor.quantization);
    case DataType::Int16: return range_of<int16_t>(tensor.quantization);
    default: return std::nullopt;
  }
}

Tensor float_constant(std::string name, Shape shape, std::vector<float> values) {
  return {.name = std::move(name), .shape = std::move(shape), .data = Bytes(std::move(values))};
}

Tensor int_constant(std::string name, Shape shape, std::vector<int> values) {
  return {.name = std::move(name),
          .type = DataType::Int32,
          .shape = std::move(shape),
          .data = Bytes(std::move(values))};
}

}  // namespace hone
