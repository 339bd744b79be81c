#include "engine/format/user_cache.h"

#include <QDir>
#include <QStandardPaths>
#include <fstream>

#include "engine/format/file.h"
#include "engine/model/error.h"

namespace hone {
namespace {

constexpr size_t kHashDigits = 16;

std::string hash_digits(const Bytes& bytes) { return fmt::format("{:016x}", content_hash(bytes.span())); }

Path shelf_path(std::string_view shelf) {
  return Path(QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation).toStdString()) / "hone" /
         shelf;
}

}  // namespace

std::optional<Bytes> recall_from(std::string_view shelf, std::string_view key) {
  try {
    const Bytes entry = read_file(shelf_path(shelf) / hash_digits(to_bytes(key)));
    if (entry.size() < kHashDigits) return std::nullopt;
    const Bytes value = entry.slice(kHashDigits, entry.size() - kHashDigits);
    return entry.text().starts_with(hash_digits(value)) ? std::optional(value) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void remember_in(std::string_view shelf, std::string_view key, const Bytes& value) {
  const Path folder = shelf_path(shelf);
  std::error_code ignored;
  if (create_directories(folder, ignored)) permissions(folder, std::filesystem::perms::owner_all, ignored);
  // Each entry starts with its hash, so one that is cut short is only missed. That spares waiting for the disk.
  std::ofstream(folder / hash_digits(to_bytes(key)), std::ios::binary) << hash_digits(value) << value.text();
}

void trim_shelf(std::string_view shelf, uint64_t most_bytes) {
  uint64_t bytes = 0;
  for (const QFileInfo& entry : QDir(shelf_path(shelf)).entryInfoList(QDir::Files, QDir::Time)) {
    if ((bytes += entry.size()) > most_bytes) QFile::remove(entry.filePath());
  }
}

}  // namespace hone
