#include "engine/data/readers/arrays/idx.h"

#include <QtEndian>
#include <map>

#include "engine/data/limits.h"
#include "engine/data/readers/gzip.h"
#include "engine/model/error.h"

namespace hone {

Array parse_idx(const Bytes& file) {
  using Kind = Array::Kind;
  static const std::map<uint8_t, std::pair<Kind, size_t>> kTypes{
      {0x08, {Kind::Unsigned, 1}}, {0x09, {Kind::Signed, 1}}, {0x0b, {Kind::Signed, 2}},
      {0x0c, {Kind::Signed, 4}},   {0x0d, {Kind::Float, 4}},  {0x0e, {Kind::Float, 8}}};

  const Bytes content = without_gzip(file, kMaxUnpackedBytes);
  const uint8_t* header = content.data();
  require(
      content.size() >= 4 && header[0] == 0 && header[1] == 0 && kTypes.contains(header[2]),
      "it is in no format that Hone knows. Give photos, a .csv, .tsv or .xlsx table, .npy, .npz, IDX or raw .bin");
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
