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
  Int4 = 17,  ///< Only in files: see Packing.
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
  int block = 0;       ///< If above 0, each scale belongs to so many consecutive values instead, and is a float16.
  int holder = kNone;  ///< For blocks, the origin of the tensor in which the file has the scales.

  bool operator==(const Quantization&) const = default;
};

/// How a file holds a constant whose `data` is not the file's bytes as they are.
enum class Packing {
  Plain,
  Nibbles,   ///< As int4, two values in a byte. Here it is Int8, from -8 to 7.
  Unsigned,  ///< Typed uint8 but signed, as are the weights of TensorFlow 1's hybrid layers. Here it is Int8.
  Shuffled,  ///< Circle's float32 weights in blocks of 16 rows. Here they are in order.
};

struct Tensor {
  std::string name;
  DataType type = DataType::Float32;
  Shape shape;
  Shape signature;  ///< The shape with -1 where a runtime may resize it. Empty when the file gives none.
  Quantization quantization;
  Bytes data;             ///< A constant's values, as stored. Empty for an activation.
  bool variable = false;  ///< State that a runtime keeps between calls.
  bool encoded = false;   ///< Compressed, external, or quantized in a way of its own: `data` is no plain array.
  bool sparse = false;    ///< The file holds it without its zeros. `data` has them all.
  int origin = kNone;     ///< Its index in the file that it was read from, which holds its rarer fields.

  Packing packing = Packing::Plain;

  bool constant() const { return !data.empty(); }
  bool quantized() const { return !quantization.scales.empty() && !is_float(type); }
  /// Whether it stands for real numbers, as opposed to indices, truth values or text.
  bool real() const { return is_float(type) || quantized(); }
  bool operator==(const Tensor&) const = default;
};

/// The type that the file gives it.
DataType stored_type(const Tensor& tensor);
/// How many consecutive values share a scale.
int64_t scale_run(const Quantization& quantization, const Shape& shape);

/// A constant's values as floats, with quantization undone. Throws for a type or encoding that Hone cannot read.
std::vector<float> real_values(const Tensor& tensor);

/// Makes a constant float32, with these values.
void set_real_values(Tensor& tensor, std::vector<float> values);

/// Makes a constant float16.
void store_halves(Tensor& tensor);

/// The lowest and highest real values that a quantized activation can hold.
std::optional<std::pair<float, float>> real_range(const Tensor& tensor);

Tensor float_constant(std::string name, Shape shape, std::vector<float> values);
Tensor int_constant(std::string name, Shape shape, std::vector<int> values);

}  // namespace hone
