#pragma once

#include <cstdint>

namespace hone {

/// Whether a verified FlatBuffer's strings and vectors come to at most `limit` bytes. Any number of tables may
/// point to one of them, so a small file can be huge once each has its copy. `layout` is its binary schema.
bool unpacks_within(const uint8_t* layout, const uint8_t* buffer, uint64_t limit);

}  // namespace hone
