#include "engine/runs/stored_json.h"

#include "engine/format/file.h"
#include "engine/format/text_file.h"
#include "engine/runs/folder_lock.h"

namespace hone {
namespace {

/// "targets" holds either a file or the names of columns. A file is marked by a slash.
bool names_targets(const Setting& setting) { return setting.name.ends_with("targets"); }

/// The same settings, with `change(setting, text)` in place of each text.
template <class Change>
Settings with_texts(Settings settings, const Change& change) {
  for (const Setting* setting : settings.given()) {
    std::vector<std::string> texts;
    for (const std::string& text : settings.texts(*setting)) texts.push_back(change(*setting, text));
    settings.restore(*setting, std::move(texts));
  }
  return settings;
}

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
  require(content.at("version").get<double>() <= kFormatVersion, "a newer version of Hone wrote it");
  return content;
}

void update_json(const Path& file, const Json& changes) {
  const FolderLock lock(file.parent_path(), FolderLock::Purpose::Editing);
  Json content = exists(file) ? read_stored(file, std::identity()) : Json{{"version", kFormatVersion}};
  content.update(changes);
  write_file(file, to_bytes(content.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"));
}

Json store_values(const Settings& settings) {
  Json values = Json::object();
  for (const Setting* setting : settings.given()) {
    const std::span<const std::string> texts = settings.texts(*setting);
    values[std::string(setting->name)] =
        texts.size() == 1 ? Json(texts.front()) : Json(std::vector(texts.begin(), texts.end()));
  }
  return values;
}

Settings load_values(const Json& stored) {
  Settings settings;
  for (const auto& item : stored.items()) {
    const Setting& setting = setting_named(item.key());
    std::vector<std::string> texts;
    for (const Json& value :
         item.value().is_array() && setting.repeats ? item.value() : Json::array({item.value()})) {
      if (!value.is_null()) texts.push_back(value.is_string() ? value.get<std::string>() : value.dump());
    }
    settings.restore(setting, std::move(texts));
  }
  return settings;
}

Json store_settings(const Settings& settings, const Path& folder) {
  const Json values = store_values(with_texts(settings, [&](const Setting& setting, const std::string& text) {
    std::error_code ignored;
    const bool file = setting.type == Setting::Type::Path ||
                      (names_targets(setting) && std::filesystem::is_regular_file(text, ignored));
    return file ? stored_path(absolute(Path(text)), absolute(folder)) : text;
  }));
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
  Settings settings =
      with_texts(load_values(stored.at("settings")), [&](const Setting& setting, const std::string& text) {
        const bool file = names_targets(setting) && text.find('/') != std::string::npos &&
                          (text.starts_with('.') || exists(loaded_path(text), ignored));
        // Version 1 stored a column's name as a path if a folder had that name, such as the project's own.
        if (file && is_directory(loaded_path(text), ignored))
          return ((before / text).lexically_normal() / "").parent_path().filename().string();
        return file || setting.type == Setting::Type::Path ? loaded_path(text).string() : text;
      });
  settings.model = loaded_path(stored.at("model"));
  settings.edits = stored.value("edits", settings.edits);
  return settings;
}

}  // namespace hone
