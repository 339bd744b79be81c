#include "engine/project/stored_json.h"

#include "engine/format/text_file.h"
#include "engine/project/folder_lock.h"

namespace hone {
namespace {

constexpr int kVersion = 1;

/// "targets" holds either a file or the names of columns. A file is marked by a slash.
bool names_targets(const Setting& setting) { return setting.name.ends_with("targets"); }

std::string stored_path(const Path& path, const Path& folder) {
  const Path relative = std::filesystem::proximate(path, folder);
  return (relative.has_parent_path() ? relative : "." / relative).generic_string();
}

Path resolved(const Path& folder) { return weakly_canonical(absolute(folder)); }

}  // namespace

Json read_json(const Path& file) {
  constexpr uint64_t kMostBytes = 1 << 28;
  // Copying and writing JSON recurse, and would run out of stack.
  const auto shallow = [](int depth, Json::parse_event_t, const Json&) {
    constexpr int kMostDepth = 32;
    require(depth <= kMostDepth, "it is nested deeper than the limit of {}", kMostDepth);
    return true;
  };
  Json content = Json::parse(decode_text(read_file(file, kMostBytes)), shallow);
  require(content.at("version").is_number(), "its \"version\" is not a number");
  require(content.at("version").get<double>() <= kVersion, "a newer version of Hone wrote it");
  return content;
}

void update_json(const Path& file, const Json& changes) {
  const FolderLock lock(file.parent_path(), FolderLock::Purpose::Editing);
  Json content = exists(file) ? read_stored(file, std::identity()) : Json{{"version", kVersion}};
  content.update(changes);
  write_file(file, to_bytes(content.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"));
}

Json store_settings(const Settings& settings, const Path& folder) {
  Json values = Json::object();
  for (const Setting& setting : all_settings()) {
    if (!settings.has(setting.name)) continue;
    const std::string value = settings.text(setting.name);
    std::error_code ignored;
    const bool file =
        setting.type == Setting::Type::Path || (names_targets(setting) && std::filesystem::exists(value, ignored));
    values[std::string(setting.name)] = file ? stored_path(absolute(Path(value)), absolute(folder)) : value;
  }
  return {{"model", stored_path(absolute(settings.model), absolute(folder))},
          {"settings", values},
          {"edits", settings.edits},
          {"saved_in", resolved(folder).string()}};
}

Settings load_settings(const Json& stored, const Path& folder) {
  const Path here = resolved(folder);
  const Path before = stored.value("saved_in", here.string());
  std::error_code ignored;
  const auto loaded_path = [&](const std::string& path) {
    const Path moved = (here / path).lexically_normal();
    const Path stayed = (before / path).lexically_normal();
    return !exists(moved, ignored) && exists(stayed, ignored) ? stayed : moved;
  };
  Settings settings;
  settings.model = loaded_path(stored.at("model"));
  settings.edits = stored.value("edits", settings.edits);
  for (const auto& item : stored.at("settings").items()) {
    if (item.value().is_null()) continue;
    settings.set(item.key(), item.value().is_string() ? item.value().get<std::string>() : item.value().dump());
  }
  for (const Setting& setting : all_settings()) {
    const std::string value = settings.text(setting.name);
    if (value.empty()) continue;
    const bool file = names_targets(setting) && value.find('/') != std::string::npos &&
                      (value.starts_with('.') || exists(loaded_path(value), ignored));
    if (file || setting.type == Setting::Type::Path) settings.set(setting.name, loaded_path(value).string());
  }
  return settings;
}

}  // namespace hone
