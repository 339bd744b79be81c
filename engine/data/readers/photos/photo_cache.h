// A large photo takes far longer to decode than its few pixels at the model's size take to read from the disk.
#pragma once

#include "engine/data/readers/photos/photo.h"

namespace hone {

/// Like load_photo(). A large one is remembered in the user's cache, until its file changes.
Photo recall_or_load_photo(const Path& path, const PhotoFormat& format, std::span<uint8_t> pixels);

/// Keeps that cache within its limit, if it has grown.
void trim_photo_cache();

}  // namespace hone
