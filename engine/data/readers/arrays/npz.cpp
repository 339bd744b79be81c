#include "engine/data/readers/arrays/npz.h"

#include <zlib.h>

#include <QtEndian>
#include <optional>

#include "engine/data/limits.h"
#include "engine/data/text.h"
#include "engine/format/zip.h"
#include "engine/model/error.h"

namespace hone {
namespace {

/// The files in place, if all are stored as numpy.savez stores them. libzip can only copy them out.
std::optional<std::vector<NamedBytes>> stored_files(Bytes rest) {
  constexpr size_t kHeaderBytes = 30;
  constexpr size_t kZip64FieldBytes = 20;
  std::vector<NamedBytes> files;
  while (rest.size() >= kHeaderBytes && rest.text().starts_with("PK\3\4")) {
    const uint8_t* header = rest.data();
    const bool compressed = qFromLittleEndian<uint16_t>(header + 8) != 0;
    const size_t name_bytes = qFromLittleEndian<uint16_t>(header + 26);
    const size_t extra_bytes = qFromLittleEndian<uint16_t>(header + 28);
    const size_t start = kHeaderBytes + name_bytes + extra_bytes;
    if (compressed || start > rest.size()) return std::nullopt;

    uint64_t size = qFromLittleEndian<uint32_t>(header + 22);
    if (size == UINT32_MAX && extra_bytes == kZip64FieldBytes)
      size = qFromLittleEndian<uint64_t>(header + start - 8);
    if (size > rest.size() - start ||
        crc32_z(0, header + start, size) != qFromLittleEndian<uint32_t>(header + 14)) {
      return std::nullopt;
    }
    files.push_back({std::string(rest.text().substr(kHeaderBytes, name_bytes)), rest.slice(start, size)});
    rest = rest.slice(start + size, rest.size() - start - size);
  }
  return rest.text().starts_with("PK\1\2") ? std::optional(files) : std::nullopt;
}

}  // namespace

std::vector<NamedBytes> read_npz(const Bytes& archive) {
  const auto stored = stored_files(archive);
  std::vector<NamedBytes> files;
  try {
    files = stored ? *stored : read_zip(archive, kMaxUnpackedBytes);
  } catch (const Error& error) {
    fail("{}. Save it again with numpy.savez, which does not compress", error.what());
  }
  std::erase_if(files, [](const NamedBytes& file) { return extension_of(file.name) != ".npy"; });
  for (NamedBytes& file : files) file.name = folded(file.name.substr(0, file.name.rfind('.')));
  return files;
}

}  // namespace hone
