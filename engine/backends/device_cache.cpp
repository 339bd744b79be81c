#include "engine/backends/device_cache.h"

#include <QStandardPaths>

#include "engine/format/file.h"
#include "engine/model/error.h"

namespace hone {
namespace {

constexpr size_t kHashDigits = 16;

std::string hash_digits(const Bytes& bytes) { return fmt::format("{:016x}", content_hash(bytes.span())); }

Path entry_path(const DeviceFacts& device, std::string_view key) {
  const Path cache = QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation).toStdString();
  return cache / "hone/devices" / hash_digits(to_bytes(fmt::format("{}\n{}\n{}", device.name, device.driver, key)));
}

}  // namespace

std::optional<Bytes> recall(const DeviceFacts& device, std::string_view key) {
  try {
    // A driver may crash on a damaged program, so each entry starts with its hash.
    const Bytes entry = read_file(entry_path(device, key));
    if (entry.size() < kHashDigits) return std::nullopt;
    const Bytes value = entry.slice(kHashDigits, entry.size() - kHashDigits);
    return entry.text().starts_with(hash_digits(value)) ? std::optional(value) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void remember(const DeviceFacts& device, std::string_view key, const Bytes& value) {
  const Path path = entry_path(device, key);
  std::error_code ignored;
  create_directories(path.parent_path(), ignored);
  try {
    write_file(path, to_bytes(hash_digits(value) + std::string(value.text())));
  } catch (const Error&) {
    // The work is then done again next time.
  }
}

}  // namespace hone
