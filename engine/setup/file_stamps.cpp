#include "engine/setup/file_stamps.h"

#include "engine/data/readers/folder.h"
#include "engine/model/error.h"

namespace hone {

FileStamps stamp_files(const Settings& settings) {
  FileStamps stamps;
  std::error_code ignored;
  for (const Setting* setting : kFileSettings) {
    std::string text;
    for (const std::string& name : settings.texts(*setting)) {
      const Path path = name;
      for (const Listed& file : is_directory(path, ignored) ? list_folder(path) : std::vector<Listed>{{path}}) {
        text += fmt::format("{} {} {}\n", file.name, file_size(file.path, ignored),
                            last_write_time(file.path, ignored).time_since_epoch().count());
      }
    }
    stamps[setting->name] = content_hash(to_bytes(text).span());
  }
  return stamps;
}

}  // namespace hone
