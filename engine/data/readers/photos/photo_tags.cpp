#include "engine/data/readers/photos/photo_tags.h"

#include <algorithm>
#include <cstdint>

namespace hone {
namespace {

/// Empty past the end.
std::string_view part(std::string_view bytes, size_t place, size_t count) {
  return bytes.substr(std::min(place, bytes.size()), count);
}

/// 0 past the end.
size_t number_at(std::string_view bytes, size_t place, size_t count, bool big_endian) {
  const std::string_view field = part(bytes, place, count);
  size_t value = 0;
  for (size_t i = 0; i < count && field.size() == count; ++i) {
    value = value << 8 | static_cast<uint8_t>(field[big_endian ? i : count - 1 - i]);
  }
  return value;
}

/// A 16-bit field of the first directory of a TIFF file, which is also the form of EXIF data. 0 if there is none.
size_t tiff_field(std::string_view tiff, size_t tag) {
  constexpr size_t kEntryBytes = 12;
  const bool big_endian = tiff.starts_with("MM");
  if (!big_endian && !tiff.starts_with("II")) return 0;
  const size_t directory = number_at(tiff, 4, 4, big_endian);
  for (size_t index = 0; index < number_at(tiff, directory, 2, big_endian); ++index) {
    const size_t entry = directory + 2 + index * kEntryBytes;
    if (number_at(tiff, entry, 2, big_endian) == tag) return number_at(tiff, entry + 8, 2, big_endian);
  }
  return 0;
}

std::string_view exif_chunk(std::string_view file) {
  for (size_t place = 8; file.starts_with("\x89PNG") && place < file.size();) {
    const size_t size = number_at(file, place, 4, true);
    if (part(file, place + 4, 4) == "eXIf") return part(file, place + 8, size);
    place += 12 + size;
  }
  for (size_t place = 12; file.starts_with("RIFF") && place < file.size();) {
    const size_t size = number_at(file, place + 4, 4, false);
    if (part(file, place, 4) == "EXIF") return part(file, place + 8, size);
    place += 8 + size + size % 2;
  }
  return {};
}

}  // namespace

int exif_orientation(std::string_view file) {
  constexpr size_t kOrientation = 274;
  const std::string_view exif = exif_chunk(file);
  const size_t orientation = tiff_field(exif.starts_with("Exif") ? part(exif, 6, exif.size()) : exif, kOrientation);
  return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
}

bool is_cut_short(std::string_view file) {
  if (file.starts_with("BM")) return number_at(file, 2, 4, false) > file.size();
  if (!file.starts_with("\xff\xd8")) return false;
  // The segments before the first scan are stepped over, since a thumbnail among them has an end marker too.
  size_t place = 2;
  while (place + 4 <= file.size() && file[place] == '\xff' && file[place + 1] != '\xda') {
    place += file[place + 1] == '\xff' ? 1 : 2 + number_at(file, place + 2, 2, true);
  }
  return file.find("\xff\xd9", place) == file.npos;
}

bool is_grey_alpha_tiff(std::string_view file) {
  constexpr size_t kSamplesPerPixel = 277;
  return tiff_field(file, kSamplesPerPixel) == 2;
}

}  // namespace hone
