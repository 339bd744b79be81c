#include "engine/project/file_stamps.h"

#include "engine/data/folder.h"
#include "engine/model/error.h"

namespace hone {

FileStamps stamp_files(const Settings& settings) {
  FileStamps stamps;
  std::error_code ignored;
  for (const char* name : {"data", "targets", "val", "val-targets", "labels", "start-from"}) {
    const Path path = settings.text(name);
    std::string text;
    for (const Listed& file : is_directory(path, ignored) ? list_folder(path) : std::vector<Listed>{{path}}) {
      text += fmt::format("{} {} {}\n", file.name, file_size(file.path, ignored),
                          last_write_time(file.path, ignored).time_since_epoch().count());
    }
    stamps[name] = content_hash(to_bytes(text).span());
  }
  return stamps;
}

}  // namespace hone
