#include "engine/format/file.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include <QFile>

#include "engine/format/pending_file.h"
#include "engine/model/error.h"

namespace hone {
namespace {

std::shared_ptr<QFile> open_file(const Path& path) {
  auto file = std::make_shared<QFile>();
  std::error_code ignored;
  require(!is_directory(path, ignored), "{} is a folder, where a file is needed", path.string());
  // By its bytes, since Qt's own names are text, and a file's name need not be.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0 || !file->open(descriptor, QFile::ReadOnly, QFile::AutoCloseHandle))
    fail("cannot read {}: {}. Check the path", path.string(), std::generic_category().message(errno));
  return file;
}

}  // namespace

Bytes read_file(const Path& path, uint64_t limit) {
  const auto file = open_file(path);
  const qint64 size = file->size();
  require(static_cast<uint64_t>(size) <= limit,
          "{} has {} bytes, past the limit of {} for such a file. Use a smaller one", path.string(), size, limit);
  std::vector<char> bytes(size);
  if (file->read(bytes.data(), size) != size) {
    fail("cannot read {}: {}", path.string(), file->errorString().toStdString());
  }
  return Bytes(std::move(bytes));
}

Bytes map_file(const Path& path) {
  const auto file = open_file(path);
  constexpr qint64 kMostCopied = 128 << 20;
  if (file->size() <= kMostCopied) return read_file(path);
  const uint8_t* data = file->map(0, file->size());
  require(data != nullptr, "cannot read {}: {}", path.string(), file->errorString().toStdString());
  return {file, {data, static_cast<size_t>(file->size())}};
}

void write_file(const Path& path, const Bytes& bytes) { PendingFile(path, bytes).commit(); }

void write_file_from(const Path& path, uint64_t offset, const Bytes& bytes) {
  QFile file(path);
  const auto start = static_cast<qint64>(offset);
  if (!file.open(QFile::ReadWrite | QFile::Unbuffered) || !file.resize(start) || !file.seek(start) ||
      file.write(bytes.text().data(), std::ssize(bytes)) != std::ssize(bytes) || fsync(file.handle()) != 0)
    fail("cannot write {}: {}. Choose a folder that exists, may be written and has room", path.string(),
         std::generic_category().message(errno));
}

bool same_file(const Path& one, const Path& other) {
  std::error_code ignored;
  return equivalent(one, other, ignored);
}

std::string extension_of(const Path& path) {
  return QString::fromStdString(path.extension().string()).toLower().toStdString();
}

uint64_t content_hash(std::span<const uint8_t> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace hone
