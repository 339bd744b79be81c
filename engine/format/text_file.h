#pragma once

#include <string>

#include "engine/model/bytes.h"

namespace hone {

/// A text file as UTF-8 with "\n" line ends. It is read as UTF-8 unless a byte order mark says otherwise.
std::string decode_text(const Bytes& file);

}  // namespace hone
