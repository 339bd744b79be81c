#pragma once

#include <string>

#include "engine/model/bytes.h"
#include "engine/model/path.h"

namespace hone {

/// The whole file, in memory. Throws if it cannot be read, or is larger than `limit` bytes.
Bytes read_file(const Path& path, uint64_t limit = uint64_t{1} << 31);

/// The whole file. One over 128 MiB is mapped: it takes no memory of its own, and must not be rewritten while in
/// use.
Bytes map_file(const Path& path);

/// Replaces the file in one step, once all of it is on the disk. A failure throws and leaves the old one.
void write_file(const Path& path, const Bytes& bytes);

/// Replaces all from `offset` on. A failure throws, and leaves what lies before that.
void write_file_from(const Path& path, uint64_t offset, const Bytes& bytes);

/// Whether both paths lead to one file that exists.
bool same_file(const Path& one, const Path& other);

/// As ".tflite", in lower case.
std::string extension_of(const Path& path);

/// XXH3, 64 bits: tells files apart and detects damage. It is no defence against forgery.
uint64_t content_hash(std::span<const uint8_t> bytes);

}  // namespace hone
