#include "engine/format/zip.h"

#include <zip.h>

#include <QtEndian>
#include <algorithm>
#include <cstring>

#include "engine/model/past_limit.h"

namespace hone {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive open_archive(zip_source_t* source, int flags) {
  Archive archive(zip_open_from_source(source, flags, nullptr), zip_discard);
  if (!archive) zip_source_free(source);
  return archive;
}

/// Where the offsets of an archive count from: it may have been appended to other bytes as it was. The record at
/// its end has the size and the offset of the directory that lies just before it.
size_t archive_start(const Bytes& bytes) {
  constexpr size_t kRecord = 22;
  const size_t tail = bytes.size() - std::min(bytes.size(), kRecord + UINT16_MAX);
  const size_t found = bytes.text().substr(tail).rfind("PK\5\6");
  if (found == std::string_view::npos || tail + found + kRecord > bytes.size()) return 0;
  const uint8_t* record = bytes.data() + tail + found;
  const size_t length = size_t{qFromLittleEndian<uint32_t>(record + 12)} + qFromLittleEndian<uint32_t>(record + 16);
  return length <= tail + found && bytes.text().substr(tail + found - length).starts_with("PK\3\4")
             ? tail + found - length
             : 0;
}

Archive open_archive(const Bytes& bytes) {
  const size_t start = archive_start(bytes);
  return open_archive(zip_source_buffer_create(bytes.data() + start, bytes.size() - start, 0, nullptr), ZIP_RDONLY);
}

/// Where libzip writes an archive. It takes its offsets from the position here, so they count the prefix too.
struct Sink {
  std::vector<uint8_t> bytes;
  size_t position = bytes.size();
};

zip_int64_t serve(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
  Sink& sink = *static_cast<Sink*>(state);
  switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT: zip_stat_init(static_cast<zip_stat_t*>(data)); return sizeof(zip_stat_t);
    case ZIP_SOURCE_TELL_WRITE: return static_cast<zip_int64_t>(sink.position);
    case ZIP_SOURCE_SEEK_WRITE:
      sink.position = zip_source_seek_compute_offset(sink.position, sink.bytes.size(), data, length, nullptr);
      return 0;
    case ZIP_SOURCE_WRITE:
      sink.bytes.resize(std::max(sink.bytes.size(), sink.position + length));
      std::copy_n(static_cast<const uint8_t*>(data), length, sink.bytes.data() + sink.position);
      sink.position += length;
      return static_cast<zip_int64_t>(length);
    default: return 0;
  }
}

}  // namespace

bool has_zip(const Bytes& bytes) { return !bytes.empty() && open_archive(bytes) != nullptr; }

std::vector<NamedBytes> read_zip(const Bytes& bytes, uint64_t limit) {
  const Archive archive = open_archive(bytes);
  require(archive != nullptr, "it is not a complete ZIP archive");
  std::vector<zip_stat_t> entries(zip_get_num_entries(archive.get(), 0));
  uint64_t room = limit;
  for (size_t index = 0; index < entries.size(); ++index) {
    zip_stat_t& entry = entries[index];
    require(zip_stat_index(archive.get(), index, 0, &entry) == 0, "its ZIP directory is damaged");
    require_within(entry.size <= room, "its archive unpacks to more than the limit of {} MiB", limit >> 20);
    room -= entry.size;
  }
  std::vector<NamedBytes> files;
  for (const zip_stat_t& entry : entries) {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive.get(), entry.index, 0),
                                                                  zip_fclose);
    // Asking for one byte more reaches the end, where libzip compares the checksum. The bytes are left
    // uninitialised, so that a false size costs no time.
    const std::shared_ptr<uint8_t[]> content(new uint8_t[entry.size + 1]);
    require(file && zip_fread(file.get(), content.get(), entry.size + 1) == static_cast<zip_int64_t>(entry.size) &&
                zip_fread(file.get(), content.get() + entry.size, 1) == 0,
            "\"{}\" in its archive is damaged", entry.name);
    files.push_back({entry.name, Bytes(content, {content.get(), entry.size})});
  }
  return files;
}

Bytes write_zip(const std::vector<NamedBytes>& files, const Bytes& prefix) {
  constexpr zip_uint16_t kFirstOfJanuary1980 = 0x21;
  Sink sink{{prefix.span().begin(), prefix.span().end()}};
  Archive archive = open_archive(zip_source_function_create(serve, &sink, nullptr), ZIP_TRUNCATE);
  require(archive != nullptr, "cannot start a ZIP archive");
  for (const NamedBytes& file : files) {
    zip_source_t* source = zip_source_buffer(archive.get(), file.bytes.data(), file.bytes.size(), 0);
    const zip_int64_t index = zip_file_add(archive.get(), file.name.c_str(), source, ZIP_FL_OVERWRITE);
    if (index < 0) zip_source_free(source);
    require(index >= 0, "cannot add \"{}\" to an archive: {}", file.name, zip_strerror(archive.get()));
    zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0);
    zip_file_set_dostime(archive.get(), index, 0, kFirstOfJanuary1980, 0);
  }
  if (zip_close(archive.get()) != 0) fail("cannot write an archive: {}", zip_strerror(archive.get()));
  std::ignore = archive.release();
  return Bytes(std::move(sink.bytes));
}

}  // namespace hone
