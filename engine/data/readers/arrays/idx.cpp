#include "engine/data/readers/arrays/idx.h"

#include <zlib.h>

#include <QtEndian>
#include <map>

#include "engine/data/limits.h"
#include "engine/model/error.h"

namespace hone {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";

/// Unpacks each member of a gzip file in turn into `room`, as far as that goes. Returns how many bytes they hold,
/// or a number past the limit. As gunzip does, passes over what follows the last member.
uint64_t inflate_members(const Bytes& file, std::span<uint8_t> room) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  z_stream stream{.next_in = const_cast<uint8_t*>(file.data()), .avail_in = static_cast<uInt>(file.size())};
  int status = inflateInit2(&stream, kGzipWindow);
  std::vector<uint8_t> overflow(1 << 16);
  uint64_t total = 0;
  while (status == Z_OK && total <= kMaxUnpackedBytes) {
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

Bytes gunzip(const Bytes& file) {
  constexpr uint64_t kBestCompression = 1032;
  // The last four bytes are the size of the last member, which is usually the only one.
  uint64_t size = qFromLittleEndian<uint32_t>(file.data() + file.size() - 4);
  if (size > file.size() * kBestCompression) size = 0;
  while (true) {
    require(std::max<uint64_t>(size, file.size()) <= kMaxUnpackedBytes,
            "it is cut short, or unpacks to more than the limit of {} bytes. Unpack it with gunzip first",
            kMaxUnpackedBytes);
    // Left uninitialised, so that a false size costs no time.
    const std::shared_ptr<uint8_t[]> content(new uint8_t[size]);
    const uint64_t found = inflate_members(file, {content.get(), size});
    if (found <= size) return {content, {content.get(), found}};
    size = found;
  }
}

}  // namespace

Array parse_idx(const Bytes& file) {
  using Kind = Array::Kind;
  static const std::map<uint8_t, std::pair<Kind, size_t>> kTypes{
      {0x08, {Kind::Unsigned, 1}}, {0x09, {Kind::Signed, 1}}, {0x0b, {Kind::Signed, 2}},
      {0x0c, {Kind::Signed, 4}},   {0x0d, {Kind::Float, 4}},  {0x0e, {Kind::Float, 8}}};

  const Bytes content = file.size() >= 4 && file.text().starts_with(kGzipMagic) ? gunzip(file) : file;
  const uint8_t* header = content.data();
  require(content.size() >= 4 && header[0] == 0 && header[1] == 0 && kTypes.contains(header[2]),
          "it is in no format that Hone knows. Give photos, a .csv or .tsv table, .npy, .npz, IDX or raw .bin");
  const size_t start = 4 + 4 * size_t{header[3]};
  require(start <= content.size(), "its IDX header is cut short. Copy the file again");

  Array array{.kind = kTypes.at(header[2]).first,
              .item_bytes = kTypes.at(header[2]).second,
              .big_endian = true,
              .data = content.slice(start, content.size() - start)};
  for (size_t offset = 4; offset < start; offset += 4) array.shape.push_back(qFromBigEndian<int>(header + offset));
  check_array(array);
  return array;
}

}  // namespace hone
