#include "engine/data/readers/arrays/npy.h"

#include <QRegularExpression>
#include <QtEndian>

#include "engine/data/limits.h"
#include "engine/model/error.h"

namespace hone {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

Bytes encode(const Shape& shape, std::string_view type, std::span<const std::byte> values) {
  constexpr size_t kAlignment = 64;
  std::string dimensions;
  for (const int dimension : shape) dimensions += fmt::format("{}, ", dimension);
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", type, dimensions);
  header.append(kAlignment - 1 - (kMagic.size() + 4 + header.size()) % kAlignment, ' ').push_back('\n');

  std::vector<uint8_t> file(kMagic.begin(), kMagic.end());
  for (const size_t byte : {size_t{1}, size_t{0}, header.size() & 0xff, header.size() >> 8}) file.push_back(byte);
  file.insert(file.end(), header.begin(), header.end());
  const auto* first = reinterpret_cast<const uint8_t*>(values.data());
  file.insert(file.end(), first, first + values.size());
  return Bytes(std::move(file));
}

/// The groups that `value` captures in one entry of the header, which is a Python dictionary.
QRegularExpressionMatch entry(const QString& header, const char* key, const char* value) {
  return QRegularExpression(QString(R"(['"]%1['"]\s*:\s*%2)").arg(key, value)).match(header);
}

Array parse_header(const QString& header) {
  const auto type = entry(header, "descr", R"(['"]([<>|=]?)([a-zA-Z])(\d{0,6})['"])");
  const auto order = entry(header, "fortran_order", "(True|False)");
  const auto shape = entry(header, "shape", R"(\(([\d\s,L]*)\))");
  require(order.hasMatch() && shape.hasMatch(), "its NPY header is damaged. Save the array again");
  require(type.hasMatch(), "it holds records or dates, not plain numbers. Save a float32 array");
  require(type.captured(2) != "O",
          "it holds pickled Python objects. Convert it with astype('float32'), or astype(str) for class names");

  Array array{.kind = static_cast<Array::Kind>(type.captured(2).front().toLatin1()),
              .item_bytes = type.captured(3).toUInt(),
              .big_endian = type.captured(1) == ">",
              .fortran_order = order.captured(1) == "True"};
  if (array.kind == Array::Kind::Unicode) array.item_bytes *= sizeof(char32_t);
  for (const QString& digits : shape.captured(1).split(QRegularExpression(R"(\D+)"), Qt::SkipEmptyParts)) {
    bool fits = false;
    array.shape.push_back(digits.toInt(&fits));
    require(fits, "one of its dimensions is past the limit of {}. Use a part of it",
            std::numeric_limits<int>::max());
  }
  return array;
}

}  // namespace

Bytes encode_npy(const Shape& shape, std::span<const float> values) {
  return encode(shape, "<f4", std::as_bytes(values));
}

Bytes encode_npy(const Shape& shape, std::span<const uint8_t> values) {
  return encode(shape, "|u1", std::as_bytes(values));
}

Array parse_npy(const Bytes& file) {
  require(file.text().starts_with(kMagic) && file.size() >= 12, "it is not an NPY array. Save it with numpy.save");
  const bool first_version = file.data()[kMagic.size()] == 1;
  const uint8_t* length_field = file.data() + kMagic.size() + 2;
  const size_t start = first_version ? 10 : 12;
  const size_t length =
      first_version ? qFromLittleEndian<uint16_t>(length_field) : qFromLittleEndian<uint32_t>(length_field);
  require(length <= kMaxNpyHeaderBytes && start + length <= file.size(),
          "its NPY header is cut short, or past the limit of {} bytes", kMaxNpyHeaderBytes);

  Array array = parse_header(QString::fromLatin1(QByteArrayView(file.text().substr(start, length))));
  array.data = file.slice(start + length, file.size() - start - length);
  check_array(array);
  return array;
}

}  // namespace hone
