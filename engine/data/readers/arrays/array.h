#pragma once

#include "engine/data/dataset.h"

namespace hone {

/// Values as they lie in an NPY, IDX or raw file.
struct Array {
  /// Each is NumPy's letter for it. Text is in bytes, and Unicode in UTF-32.
  enum class Kind : char { Bool = 'b', Signed = 'i', Unsigned = 'u', Float = 'f', Text = 'S', Unicode = 'U' };
  Kind kind = Kind::Float;
  size_t item_bytes = 4;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
  Bytes data;

  bool holds_text() const { return kind == Kind::Text || kind == Kind::Unicode; }
};

/// Throws unless the type is known, the shape is within the limits and `data` is exactly as long as they say.
void check_array(const Array& array);

/// The same values with a dimension of 1 in front.
Array as_one_sample(Array array);

/// A checked array of numbers as samples along its first axis. `shape` has as many values as its other axes.
std::shared_ptr<const Samples> array_samples(const Array& array, Shape shape);

/// The strings of a checked array of text, in UTF-8.
std::vector<std::string> array_strings(const Array& array);

}  // namespace hone
