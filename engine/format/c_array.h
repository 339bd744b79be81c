// Models as C source, the way firmware holds them.
#pragma once

#include "engine/format/file.h"

namespace hone {

/// Whether the extension is that of a C or C++ file.
bool names_c_source(const Path& path);

/// The first list of byte values in braces that is a model file. Throws if there is none.
Bytes read_c_array(std::string_view source);

/// The values between the braces of an initializer, in lines.
std::string c_bytes(const Bytes& bytes);
/// A string literal that holds any text.
std::string c_string(std::string_view text);
/// The text as a name, with underscores for whatever C does not allow.
std::string c_identifier(std::string_view text);

}  // namespace hone
