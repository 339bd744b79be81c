#pragma once

#include "engine/data/readers/arrays/array.h"
#include "engine/model/model.h"

namespace hone {

/// The bytes of a .npy file of float32 values. An .npz is write_zip() of these, each named "KEY.npy".
Bytes encode_npy(const Shape& shape, std::span<const float> values);
/// The same for unsigned bytes.
Bytes encode_npy(const Shape& shape, std::span<const uint8_t> values);

/// The array of a .npy file, which goes on sharing the file's bytes.
Array parse_npy(const Bytes& file);

}  // namespace hone
