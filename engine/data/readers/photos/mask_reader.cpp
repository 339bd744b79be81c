// Reads photos for segmentation: a folder "images" beside a folder "masks", whose files have the same names but for
// the extension. A mask's palette index or grey level is a pixel's class. Where masks hold only 0 and 255, that is
// class 1; otherwise 255 marks a pixel without a class.
#include <QImage>
#include <algorithm>
#include <bitset>
#include <map>

#include "engine/data/readers/photos/photo.h"
#include "engine/data/readers/photos/photo_dataset.h"
#include "engine/data/readers/reading.h"

namespace hone {
namespace {

constexpr int kUnlabelled = 255;

bool lies_in(const Listed& file, const char* folder) {
  return QString::fromStdString(file.label).compare(folder, Qt::CaseInsensitive) == 0 && is_photo(file.path);
}

/// With one bit for each pixel, white is class 1. Files and Qt's decoders put either colour first, and for a BMP Qt
/// puts the brighter one first even if it is no white.
bool has_white_first(const QImage& image, const Path& path) {
  return image.depth() == 1 && image.colorCount() == 2 && qGray(image.color(0)) > qGray(image.color(1)) &&
         (image.allGray() || extension_of(path) == ".bmp");
}

/// The class of the mask's pixel under the centre of each of `height` x `width` cells.
std::vector<uint8_t> read_mask(const Path& path, int height, int width) {
  const QImage image = naming_file("cannot read the mask " + path.string(), [&] { return read_picture(path); });
  const int flipped = has_white_first(image, path) ? 1 : 0;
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
      classes.push_back(image.colorCount() > 0 ? image.pixelIndex(at) ^ flipped : std::min(wide, kUnlabelled));
    }
  }
  return classes;
}

class MaskFiles : public Samples {
 public:
  MaskFiles(std::vector<Path> files, Shape shape, bool binary)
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

Shape mask_shape(Reading& reading) {
  const Shape& output = reading.request.output();
  const int axis = reading.request.settings[keys::class_axis].value_or(-1);
  // A channels-first model with one class needs no setting to say where its classes are.
  const bool classes_first = axis == 1 || axis == -3 ||
                             (axis == -1 && output.size() == 4 && output[1] == 1 && channels_come_first(reading));
  if (axis != -1) reading.decisions.mark_obeyed(keys::class_axis);
  if (output.size() == 4 && output[0] == 1) return {output[1 + classes_first], output[2 + classes_first]};
  const PictureLayout picture = photo_format(reading).layout;
  require(elements(output) % (int64_t{picture.height} * picture.width) == 0,
          "the data has masks, but the model's output {} is no picture", to_string(output));
  return {picture.height, picture.width};
}

bool holds_masks(const Reading& reading) {
  const auto any_in = [&](const char* folder) {
    return std::ranges::any_of(reading.files, [&](const Listed& file) { return lies_in(file, folder); });
  };
  return any_in("images") && any_in("masks");
}

Dataset read_masked_photos(Reading& reading) {
  const DataRequest& request = reading.request;
  const std::vector<Listed>& files = reading.files;
  require(request.settings[keys::resize].value_or(Resize::Squash) == Resize::Squash,
          "photos with masks can only be squashed. Leave out {}", keys::resize);
  require(request.targets.empty(), "the masks are these photos' targets. Leave out {}", keys::targets);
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
  const Shape shape = mask_shape(reading);
  dataset = open_photos(photos, reading, std::move(dataset));
  std::vector<Path> paired;
  std::bitset<kUnlabelled + 1> levels;
  for (const std::string& name : dataset.names) {
    for (const uint8_t level : read_mask(paired.emplace_back(masks.at(stem(name))), shape[0], shape[1]))
      levels.set(level);
    if (reading.progress) reading.progress("Reading masks", paired.size(), dataset.size());
  }
  int classes = 2;
  for (int level = 2; level < kUnlabelled; ++level) classes = levels[level] ? level + 1 : classes;
  dataset.annotations = {
      {.values = std::make_shared<MaskFiles>(std::move(paired), shape, classes == 2 && !levels[1]),
       .mask_classes = classes}};
  return dataset;
}

}  // namespace

Reader mask_reader() { return {"masks", holds_masks, read_masked_photos}; }

}  // namespace hone
