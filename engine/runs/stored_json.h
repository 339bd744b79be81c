// The JSON files of projects and runs.
#pragma once

#include <nlohmann/json.hpp>

#include "engine/model/error.h"
#include "engine/settings/settings.h"

namespace hone {

using Json = nlohmann::ordered_json;

/// The version of the formats that this release writes.
inline constexpr int kFormatVersion = 2;

/// Throws if the file is not JSON, or is of a later version.
Json read_json(const Path& file);
/// Sets these keys and keeps the others, also against another program. Creates the file if need be.
void update_json(const Path& file, const Json& changes);

/// Returns `read(json)`, with the file's name in any error.
template <class Read>
auto read_stored(const Path& file, Read read) {
  try {
    return read(read_json(file));
  } catch (const std::exception& error) {
    fail("cannot open {}: {}. Mend the file, or restore a copy", file.string(), error.what());
  }
}

/// The settings' values by their names, as text. A setting that was given several times has a list.
Json store_values(const Settings& settings);
/// Throws for an unknown name, but leaves the values unchecked: see Settings::restore().
Settings load_values(const Json& stored);

/// The keys "model", "settings" and "edits", with paths relative to `folder`, and "saved_in".
Json store_settings(const Settings& settings, const Path& folder);
/// A file that did not move with the folder is found from where the folder was.
Settings load_settings(const Json& stored, const Path& folder);

}  // namespace hone
