#pragma once

#include "engine/model/bytes.h"

namespace hone {

/// What a gzip file holds, or any other file as it is. Throws if that is more than `limit` bytes.
Bytes without_gzip(const Bytes& file, uint64_t limit);

}  // namespace hone
