#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/model/bytes.h"
#include "engine/model/shape.h"

namespace hone {

/// In place of a tensor's or an operator's index: an optional input left out, or no such operator.
inline constexpr int kNone = -1;

/// Numbered as in the file. A tensor may hold a number that is not listed here.
enum class DataType : int8_t {
  Float32 = 0,
  Float16 = 1,
  Int32 = 2,
  UInt8 = 3,
  Int64 = 4,
  String = 5,
  Bool = 6,
  Int16 = 7,
  Complex64 = 8,
  Int8 = 9,
  Float64 = 10,
};

/// As "float32".
std::string to_string(DataType type);
/// Bytes in one value, or 0 for a type that Hone does not compute with.
int size_of(DataType type);
bool is_float(DataType type);

/// A real value is scale x (stored - zero point). With several scales, each belongs to one index along `axis`.
struct Quantization {
  std::vector<float> scales;
  std::vector<int64_t> zero_points;  ///< As many as scales.
  int axis = 0;

  bool operator==(const Quantization&) const = default;
};

struct Tensor {
  std::string name;
  DataType type = DataType::Float32;
  Shape shape;
  Shape signature;  ///< The shape with -1 where a runtime may resize it. Empty when the file gives none.
  Quantization quantization;
  Bytes data;             ///< A constant's values, as stored. Empty for an activation.
  bool variable = false;  ///< State that a runtime keeps between calls.
  bool encoded = false;   ///< Compressed, block-quantized or external: `data` is no plain array.
  bool sparse = false;    ///< The file holds it without its zeros. `data` has them all.
  int origin = kNone;     ///< Its index in the file that it was read from, which holds its rarer fields.

  bool constant() const { return !data.empty(); }
  bool quantized() const { return !quantization.scales.empty() && !is_float(type); }
  /// Whether it stands for real numbers, as opposed to indices, truth values or text.
  bool real() const { return is_float(type) || quantized(); }
  bool operator==(const Tensor&) const = default;
};

/// A constant's values as floats, with quantization undone. Throws for a type or encoding that Hone cannot read.
std::vector<float> real_values(const Tensor& tensor);

/// Makes a constant float32, with these values.
void set_real_values(Tensor& tensor, std::vector<float> values);

/// The lowest and highest real values that a quantized activation can hold.
std::optional<std::pair<float, float>> real_range(const Tensor& tensor);

Tensor float_constant(std::string name, Shape shape, std::vector<float> values);
Tensor int_constant(std::string name, Shape shape, std::vector<int> values);

}  // namespace hone
