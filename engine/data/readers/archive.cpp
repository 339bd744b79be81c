#include "engine/data/readers/archive.h"

#include <QDir>
#include <QTemporaryDir>
#include <algorithm>
#include <fstream>
#include <mutex>

#include "engine/data/limits.h"
#include "engine/data/readers/reading.h"
#include "engine/data/text.h"
#include "engine/format/zip.h"

namespace hone {
namespace {

void unpack_into(const Bytes& archive, const Path& folder) {
  for (NamedBytes& file : read_zip(archive, kMaxUnpackedBytes)) {
    std::ranges::replace(file.name, '\\', '/');
    const Path name = Path(file.name).lexically_normal();
    if (!name.has_filename()) continue;
    require(name.is_relative() && *name.begin() != "..", "{} would lie outside its folder", in_quotes(file.name));
    std::error_code ignored;
    create_directories((folder / name).parent_path(), ignored);
    std::ofstream written(folder / name, std::ios::binary);
    require(static_cast<bool>(written << file.bytes.text() << std::flush),
            "{} cannot be unpacked into {}. Unpack the archive yourself", in_quotes(file.name),
            folder.parent_path().string());
  }
}

}  // namespace

Path unpacked_folder(const Path& archive) {
  static std::mutex mutex;
  static std::map<uint64_t, std::unique_ptr<QTemporaryDir>> folders;
  const std::scoped_lock lock(mutex);
  const Bytes bytes = map_file(archive);
  std::unique_ptr<QTemporaryDir>& known = folders[content_hash(bytes.span())];
  if (!known) {
    auto folder = std::make_unique<QTemporaryDir>(QDir::temp().filePath("hone-XXXXXX"));
    require(folder->isValid(), "cannot write in {}", QDir::tempPath().toStdString());
    naming_file(archive, [&] { unpack_into(bytes, folder->path().toStdString()); });
    known = std::move(folder);
  }
  const Path root = known->path().toStdString();
  const std::vector<Listed> files = list_folder(root);
  const auto in_first = [&](const Listed& file) {
    return !file.label.empty() && file.label == files.front().label;
  };
  const auto nested = [](const Listed& file) { return std::ranges::count(file.name, '/') > 1; };
  return std::ranges::all_of(files, in_first) && std::ranges::any_of(files, nested)
             ? root / *Path(files.front().name).begin()
             : root;
}

}  // namespace hone
