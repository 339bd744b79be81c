#pragma once

#include <vector>

#include "engine/model/model.h"

namespace hone {

/// The files of a ZIP archive, which may follow other bytes.
/// Throws if there is no sound archive, or if it unpacks to more than `limit` bytes.
std::vector<NamedBytes> read_zip(const Bytes& archive, uint64_t limit);

/// Whether the bytes end in a ZIP archive.
bool has_zip(const Bytes& bytes);

/// `prefix`, then an uncompressed archive whose offsets count from the start of `prefix`. The same files always
/// give the same bytes.
Bytes write_zip(const std::vector<NamedBytes>& files, const Bytes& prefix = {});

}  // namespace hone
