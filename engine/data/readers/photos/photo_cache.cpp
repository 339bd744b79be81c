#include "engine/data/readers/photos/photo_cache.h"

#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "engine/format/user_cache.h"

namespace hone {
namespace {

constexpr std::string_view kPhotoShelf = "photos";
std::atomic<bool> shelf_has_grown = false;

/// What an entry holds before its pixels.
struct PhotoFacts {
  int width, height;
  int mirrored, flipped, turned;
  Box frame;
};

/// Empty for a file that is not worth remembering.
std::string photo_key(const Path& path, const PhotoFormat& format) {
  constexpr int64_t kLeastBytes = 512 << 10;
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || file.st_size < kLeastBytes) return "";
  const PictureLayout& layout = format.layout;
  // Unlike the time of modification, that of the last change cannot be set back. The 1 is the entry's format.
  return fmt::format("1 {} {} {}.{} {}x{}x{} {} {} {} {}", absolute(path).string(), file.st_size,
                     file.st_ctim.tv_sec, file.st_ctim.tv_nsec, layout.height, layout.width, layout.channels,
                     layout.channels_first, name_of(format.resize), name_of(format.colour), format.coarse);
}

}  // namespace

Photo recall_or_load_photo(const Path& path, const PhotoFormat& format, std::span<uint8_t> pixels) {
  const std::string key = photo_key(path, format);
  if (key.empty()) return load_photo(path, format, pixels);
  PhotoFacts facts{};
  if (const auto known = recall_from(kPhotoShelf, key); known && known->size() == sizeof facts + pixels.size()) {
    std::memcpy(&facts, known->data(), sizeof facts);
    std::ranges::copy(known->span().subspan(sizeof facts), pixels.begin());
    return {
        path, facts.width, facts.height, {facts.mirrored != 0, facts.flipped != 0, facts.turned != 0}, facts.frame};
  }
  Photo photo = load_photo(path, format, pixels);
  const Orientation turn = photo.orientation;
  facts = {photo.width, photo.height, turn.mirrored, turn.flipped, turn.turned, photo.frame};
  std::vector<uint8_t> entry(sizeof facts + pixels.size());
  std::memcpy(entry.data(), &facts, sizeof facts);
  std::ranges::copy(pixels, entry.begin() + sizeof facts);
  remember_in(kPhotoShelf, key, Bytes(std::move(entry)));
  shelf_has_grown = true;
  return photo;
}

void trim_photo_cache() {
  if (shelf_has_grown.exchange(false)) trim_shelf(kPhotoShelf, uint64_t{2} << 30);
}

}  // namespace hone
