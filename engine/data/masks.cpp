#include "engine/data/masks.h"

#include <QImage>
#include <algorithm>
#include <bitset>
#include <map>

#include "engine/data/photo.h"
#include "engine/data/photo_dataset.h"
#include "engine/data/reading.h"

namespace hone {
namespace {

constexpr int kUnlabelled = 255;

bool lies_in(const Listed& file, const char* folder) {
  return QString::fromStdString(file.label).compare(folder, Qt::CaseInsensitive) == 0 && is_photo(file.path);
}

/// The class of the mask's pixel under the centre of each of `height` x `width` cells.
std::vector<uint8_t> read_mask(const Path& path, int height, int width) {
  const QImage image = naming_file("cannot read the mask " + path.string(), [&] { return read_picture(path); });
  std::vector<uint8_t> classes;
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      const QPoint at(static_cast<int>((2 * x + 1) * image.width() / width / 2),
                      static_cast<int>((2 * y + 1) * image.height() / height / 2));
      const QRgb colour = image.pixel(at);
      const bool grey = qRed(colour) == qGreen(colour) && qRed(colour) == qBlue(colour);
      require(grey || image.colorCount() > 0,
              "the mask {} is in colour. Save it as PNG with a palette, or with the class as its grey level",
              path.string());
      const int wide =
          image.format() == QImage::Format_Grayscale16 ? image.pixelColor(at).rgba64().red() : qRed(colour);
      classes.push_back(image.colorCount() > 0 ? image.pixelIndex(at) : std::min(wide, kUnlabelled));
    }
  }
  return classes;
}

class Masks : public Samples {
 public:
  Masks(std::vector<Path> files, Shape shape, bool binary)
      : files_(std::move(files)), shape_(std::move(shape)), binary_(binary) {}

  size_t size() const override { return files_.size(); }
  Shape shape() const override { return shape_; }
  void read(size_t index, std::span<float> values) const override {
    std::ranges::transform(read_mask(files_[index], shape_[0], shape_[1]), values.begin(), [&](uint8_t level) {
      return static_cast<float>(level != kUnlabelled ? level : binary_ ? 1 : -1);
    });
  }

 private:
  std::vector<Path> files_;
  Shape shape_;
  bool binary_;
};

Shape mask_shape(const DataRequest& request, const DataShapes& shapes) {
  const Shape& output = shapes.output;
  if (output.size() == 4 && output[0] == 1) return {output[1], output[2]};
  const PictureLayout picture = photo_format(request, shapes).layout;
  require(elements(output) % (int64_t{picture.height} * picture.width) == 0,
          "the data has masks, but the model's output {} is no picture", to_string(output));
  return {picture.height, picture.width};
}

}  // namespace

bool holds_masks(const std::vector<Listed>& files) {
  const auto any_in = [&](const char* folder) {
    return std::ranges::any_of(files, [&](const Listed& file) { return lies_in(file, folder); });
  };
  return any_in("images") && any_in("masks");
}

Dataset open_masked_photos(const std::vector<Listed>& files, const DataRequest& request, const DataShapes& shapes,
                           const Progress& progress) {
  require(request.resize == Resize::Squash, "photos with masks can only be squashed. Leave out --resize");
  const auto stem = [](const std::string& name) {
    return Path(name.substr(name.find('/') + 1)).replace_extension().string();
  };
  std::map<std::string, Path> masks;
  for (const Listed& file : files) {
    if (lies_in(file, "masks")) masks[stem(file.name)] = file.path;
  }
  Dataset dataset;
  std::vector<Listed> photos;
  for (const Listed& file : files) {
    if (!lies_in(file, "images")) continue;
    masks.contains(stem(file.name)) ? photos.push_back({file.path, file.name})
                                    : dataset.skipped.push_back({file.name, "it has no mask of the same name"});
  }
  require(!photos.empty(), "no photo in {} has a mask of the same name", request.path.string());
  const Shape shape = mask_shape(request, shapes);
  dataset = open_photos(photos, request, shapes, std::move(dataset), progress);
  std::vector<Path> paired;
  std::bitset<kUnlabelled + 1> levels;
  for (const std::string& name : dataset.names) {
    for (const uint8_t level : read_mask(paired.emplace_back(masks.at(stem(name))), shape[0], shape[1]))
      levels.set(level);
    if (progress) progress("Reading masks", paired.size(), dataset.size());
  }
  dataset.mask_classes = 2;
  for (int level = 2; level < kUnlabelled; ++level)
    dataset.mask_classes = levels[level] ? level + 1 : dataset.mask_classes;
  dataset.targets = std::make_shared<Masks>(std::move(paired), shape, dataset.mask_classes == 2 && !levels[1]);
  return dataset;
}

}  // namespace hone
