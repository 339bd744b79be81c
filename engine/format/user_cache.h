// What is costly to work out is kept between runs, in the folder hone/SHELF of the user's cache. Nothing depends on
// it.
#pragma once

#include <optional>

#include "engine/model/bytes.h"

namespace hone {

/// None if there is no such entry, or it is damaged.
std::optional<Bytes> recall_from(std::string_view shelf, std::string_view key);
/// Does nothing if the cache cannot be written.
void remember_in(std::string_view shelf, std::string_view key, const Bytes& value);
/// Removes the oldest entries, until the rest take no more than so many bytes.
void trim_shelf(std::string_view shelf, uint64_t most_bytes);

}  // namespace hone
