#include "engine/data/readers/gzip.h"

#include <zlib.h>

#include <QtEndian>

#include "engine/model/error.h"

namespace hone {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";

/// Unpacks each member of a gzip file in turn into `room`, as far as that goes. Returns how many bytes they hold,
/// or a number past the limit. As gunzip does, passes over what follows the last member.
uint64_t inflate_members(const Bytes& file, std::span<uint8_t> room, uint64_t limit) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  z_stream stream{.next_in = const_cast<uint8_t*>(file.data()), .avail_in = static_cast<uInt>(file.size())};
  int status = inflateInit2(&stream, kGzipWindow);
  std::vector<uint8_t> overflow(1 << 16);
  uint64_t total = 0;
  while (status == Z_OK && total <= limit) {
    const std::span<uint8_t> part = total < room.size() ? room.subspan(total) : overflow;
    stream.next_out = part.data();
    stream.avail_out = static_cast<uInt>(part.size());
    status = inflate(&stream, Z_NO_FLUSH);
    total += part.size() - stream.avail_out;
    if (status == Z_STREAM_END && file.text().substr(file.size() - stream.avail_in).starts_with(kGzipMagic))
      status = inflateReset(&stream);
  }
  inflateEnd(&stream);
  require(status == Z_OK || status == Z_STREAM_END, "its gzip stream is cut short or damaged. Copy the file again");
  return total;
}

}  // namespace

Bytes without_gzip(const Bytes& file, uint64_t limit) {
  if (file.size() < 4 || !file.text().starts_with(kGzipMagic)) return file;
  constexpr uint64_t kBestCompression = 1032;
  // The last four bytes are the size of the last member, which is usually the only one.
  uint64_t size = qFromLittleEndian<uint32_t>(file.data() + file.size() - 4);
  if (size > file.size() * kBestCompression) size = 0;
  while (true) {
    require(std::max<uint64_t>(size, file.size()) <= limit,
            "it is cut short, or unpacks to more than the limit of {} bytes. Unpack it with gunzip first", limit);
    // Left uninitialised, so that a false size costs no time.
    const std::shared_ptr<uint8_t[]> content(new uint8_t[size]);
    const uint64_t found = inflate_members(file, {content.get(), size}, limit);
    if (found <= size) return {content, {content.get(), found}};
    size = found;
  }
}

}  // namespace hone
