#include "engine/data/readers/photos/photo_dataset.h"

#include <algorithm>

#include "engine/data/readers/photos/photo_cache.h"
#include "engine/data/readers/reading.h"
#include "engine/data/text.h"

namespace hone {
namespace {

/// The cache holds the first photos for good. Under shuffling, no rule of eviction would hit more often.
class PhotoSamples : public Samples {
 public:
  PhotoSamples(Shape shape, const PhotoFormat& format, size_t count, size_t cache_bytes)
      : shape_(std::move(shape)),
        format_(format),
        slots_(std::min(count, cache_bytes / format.bytes())),
        cache_(std::make_unique_for_overwrite<uint8_t[]>(slots_ * format.bytes())) {}

  /// Decodes the photo at a position in the list: into the cache if it has a slot, or else into the thread's
  /// scratch.
  std::span<const uint8_t> decode(const Path& path, size_t position, Photo& facts) const {
    thread_local std::vector<uint8_t> scratch;
    scratch.resize(format_.bytes());
    const std::span<uint8_t> pixels = position < slots_ ? slot(position) : scratch;
    facts = recall_or_load_photo(path, format_, pixels);
    return pixels;
  }
  /// Makes a decoded photo the next sample.
  void add(const Path& path, size_t position) {
    entries_.push_back({position, position < slots_ ? "" : path.string()});
  }
  size_t uncached() const {
    return std::ranges::count_if(entries_, [&](const Entry& entry) { return entry.position >= slots_; });
  }

  size_t size() const override { return entries_.size(); }
  Shape shape() const override { return shape_; }
  void read(size_t index, std::span<float> values) const override {
    const Entry& entry = entries_[index];
    Photo facts;
    const std::span<const uint8_t> pixels =
        entry.position < slots_
            ? slot(entry.position)
            : naming_file(entry.path, [&] { return decode(entry.path, entry.position, facts); });
    std::copy(pixels.data(), pixels.data() + pixels.size(), values.data());
  }

 private:
  struct Entry {
    size_t position;
    std::string path;
  };

  std::span<uint8_t> slot(size_t position) const {
    return {cache_.get() + position * format_.bytes(), format_.bytes()};
  }

  Shape shape_;
  PhotoFormat format_;
  size_t slots_;
  std::unique_ptr<uint8_t[]> cache_;
  std::vector<Entry> entries_;
};

}  // namespace

Dataset open_photos(const std::vector<Listed>& photos, Reading& reading, Dataset dataset) {
  const DataRequest& request = reading.request;
  const PhotoFormat format = photo_format(reading);
  constexpr size_t kPhotosBetweenReports = 64;
  const auto samples =
      std::make_shared<PhotoSamples>(sample_shape(request.input()), format, photos.size(), request.cache_bytes);
  std::vector<uint64_t> hashes(photos.size());
  std::vector<Photo> facts(photos.size());
  std::vector<std::string> problems(photos.size());
  for_each_index(photos.size(), kPhotosBetweenReports, "Reading photos", reading.progress, [&](size_t position) {
    try {
      hashes[position] = content_hash(samples->decode(photos[position].path, position, facts[position]));
    } catch (const Error& error) {
      problems[position] = error.what();
    }
  });
  trim_photo_cache();

  std::vector<std::string> labels;
  std::vector<float> values;
  for (size_t position = 0; position < photos.size(); ++position) {
    const Listed& photo = photos[position];
    if (!problems[position].empty()) {
      dataset.skipped.push_back({photo.name, problems[position], photo.label});
      continue;
    }
    samples->add(photo.path, position);
    dataset.names.push_back(photo.name);
    dataset.photos.push_back(facts[position]);
    dataset.hashes.push_back(hashes[position]);
    if (!photo.label.empty()) labels.push_back(photo.label);
    values.insert(values.end(), photo.values.begin(), photo.values.end());
    if (photo.part) dataset.parts.push_back(*photo.part);
  }
  if (samples->size() == 0) {
    fail("{}: no photo can be used. {} is skipped because {}", request.path.string(),
         in_quotes(dataset.skipped.back().name), dataset.skipped.back().reason);
  }
  dataset.form = {
      .pixels = true, .photos = true, .picture = format.layout, .features = last_dimension(request.input())};
  dataset.cached_bytes = (samples->size() - samples->uncached()) * format.bytes();
  dataset.inputs = samples;
  unify_spellings(labels, dataset.notes);
  if (!labels.empty()) dataset.annotations = {annotate_classes(labels)};
  if (!values.empty())
    dataset.annotations = {{samples_in_memory({static_cast<int>(dataset.target_names.size())}, std::move(values))}};
  if (samples->uncached() > 0) {
    dataset.notes.push_back(
        fmt::format("The cache has no room for {}, decoded again at each use. Raise {} to train faster.",
                    count_of(samples->uncached(), "photo"), keys::cache_mb));
  }
  return dataset;
}

}  // namespace hone
