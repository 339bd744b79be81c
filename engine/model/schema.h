// Look-ups in tflite.fbs at run time, which spare other files the 20,000 lines of its generated header.
#pragma once

#include <optional>

#include "engine/model/bytes.h"
#include "engine/model/options.h"

namespace hone {

/// The name of a member of an enumeration or union, or "UNKNOWN_" and the number for one from a newer schema.
std::string enum_name(std::string_view enumeration, int64_t value);
std::optional<int64_t> enum_value(std::string_view enumeration, std::string_view name);

/// Reads a verified FlatBuffers table of the named type. Null gives the table's defaults.
Options decode_options(std::string_view table, const void* data);
/// A FlatBuffer whose root is the options' table.
Bytes encode_options(const Options& options);

}  // namespace hone
