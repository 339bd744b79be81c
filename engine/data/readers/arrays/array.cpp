#include "engine/data/readers/arrays/array.h"

#include <QFloat16>
#include <QStringDecoder>
#include <algorithm>
#include <array>
#include <cstring>

#include "engine/data/limits.h"
#include "engine/model/error.h"

namespace hone {
namespace {

using Kind = Array::Kind;
/// Converts items that lie back to back or, if there are offsets, at those.
using Converter = void (*)(const uint8_t* items, std::span<const size_t> offsets, std::span<float> values);

template <class Stored, bool kBigEndian>
void convert(const uint8_t* items, std::span<const size_t> offsets, std::span<float> values) {
  const auto load = [items](size_t offset) {
    std::array<uint8_t, sizeof(Stored)> bytes;
    std::memcpy(bytes.data(), items + offset * sizeof(Stored), sizeof(Stored));
    if (kBigEndian) std::ranges::reverse(bytes);
    Stored stored;
    std::memcpy(static_cast<void*>(&stored), bytes.data(), sizeof(Stored));
    return static_cast<float>(stored);
  };
  if (offsets.empty()) {
    for (size_t i = 0; i < values.size(); ++i) values[i] = load(i);
  } else {
    std::ranges::transform(offsets, values.begin(), load);
  }
}

template <class Stored, class... Wider>
Converter converter_among(const Array& array) {
  if (array.item_bytes == sizeof(Stored)) return array.big_endian ? convert<Stored, true> : convert<Stored, false>;
  if constexpr (sizeof...(Wider) > 0) return converter_among<Wider...>(array);
  return nullptr;
}

Converter converter_for(const Array& array) {
  switch (array.kind) {
    case Kind::Bool: return converter_among<uint8_t>(array);
    case Kind::Signed: return converter_among<int8_t, int16_t, int32_t, int64_t>(array);
    case Kind::Unsigned: return converter_among<uint8_t, uint16_t, uint32_t, uint64_t>(array);
    case Kind::Float: return converter_among<qfloat16, float, double, long double>(array);
    default: return nullptr;
  }
}

/// Where each value of the first sample lies in a column-major array. Each later sample is one item further on.
std::vector<size_t> fortran_offsets(const Shape& shape) {
  std::vector<size_t> offsets{0};
  size_t stride = shape.front();
  for (const int dimension : std::span(shape).subspan(1)) {
    std::vector<size_t> longer;
    for (const size_t offset : offsets) {
      for (int i = 0; i < dimension; ++i) longer.push_back(offset + i * stride);
    }
    offsets = std::move(longer);
    stride *= dimension;
  }
  return offsets;
}

void check_count(size_t samples) {
  require(samples <= kMaxSamples, "it has {} samples, past the limit of {}. Use a part of them", samples,
          kMaxSamples);
}

class ArraySamples : public Samples {
 public:
  ArraySamples(const Array& array, Shape shape)
      : array_(array),
        shape_(std::move(shape)),
        convert_(converter_for(array)),
        offsets_(array.fortran_order ? fortran_offsets(array.shape) : std::vector<size_t>()),
        step_(array.item_bytes * (array.fortran_order ? 1 : elements(shape_))) {}

  size_t size() const override { return array_.shape.front(); }
  Shape shape() const override { return shape_; }
  void read(size_t index, std::span<float> values) const override {
    convert_(array_.data.data() + index * step_, offsets_, values);
  }

 private:
  Array array_;
  Shape shape_;
  Converter convert_;
  std::vector<size_t> offsets_;
  size_t step_;
};

}  // namespace

void check_array(const Array& array) {
  require(array.holds_text() ? array.item_bytes > 0 : converter_for(array) != nullptr,
          "its type {}{} is neither real numbers nor text. Save it as float32", static_cast<char>(array.kind),
          array.item_bytes);
  require(array.shape.size() <= kMaxRank, "it has {} dimensions, past the limit of {}. Reshape it",
          array.shape.size(), kMaxRank);
  require(std::ranges::all_of(array.shape, [](int dimension) { return dimension > 0; }),
          "its shape {} holds no values", to_string(array.shape));
  const uint64_t items =
      array.shape.empty() ? 1 : array.shape.front() * elements(std::span(array.shape).subspan(1));
  require(array.data.size() / array.item_bytes == items && array.data.size() % array.item_bytes == 0,
          "its shape {} needs {} values of {} bytes, but {} bytes follow its header. Copy or save the file again",
          to_string(array.shape), items, array.item_bytes, array.data.size());
}

Array as_one_sample(Array array) {
  array.shape.insert(array.shape.begin(), 1);
  return array;
}

std::shared_ptr<const Samples> array_samples(const Array& array, Shape shape) {
  require(!array.holds_text(), "it holds text, where numbers are needed");
  check_count(array.shape.front());
  return std::make_shared<ArraySamples>(array, std::move(shape));
}

std::vector<std::string> array_strings(const Array& array) {
  check_count(array.data.size() / array.item_bytes);
  const auto wide = array.big_endian ? QStringDecoder::Utf32BE : QStringDecoder::Utf32LE;
  QStringDecoder decode(array.kind == Kind::Unicode ? wide : QStringDecoder::Utf8, QStringDecoder::Flag::Stateless);
  std::vector<std::string> strings;
  for (size_t offset = 0; offset < array.data.size(); offset += array.item_bytes) {
    const QString padded = decode(QByteArrayView(array.data.text().substr(offset, array.item_bytes)));
    strings.push_back(padded.left(padded.indexOf(QChar::Null)).trimmed().toStdString());
  }
  return strings;
}

}  // namespace hone
