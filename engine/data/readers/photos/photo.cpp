#include "engine/data/readers/photos/photo.h"

#include <QBuffer>
#include <QImageReader>
#include <QLoggingCategory>
#include <algorithm>
#include <array>
#include <mutex>
#include <set>

#include "engine/data/limits.h"
#include "engine/data/readers/photos/heif.h"
#include "engine/data/readers/photos/photo_tags.h"
#include "engine/data/readers/photos/resize.h"
#include "engine/data/readers/reading.h"

namespace hone {
namespace {

void configure_readers() {
  constexpr int kMostBytesInPixel = 8;
  QImageReader::setAllocationLimit((kMaxPhotoPixels * kMostBytesInPixel >> 20) + 1);
  // The decoders' own remarks name no file.
  QLoggingCategory::setFilterRules("qt.gui.imageio*=false\nqt.gui.icc=false\nqt.imageformats*=false");
}

QImage upright(const QImage& image, int orientation) {
  constexpr std::array kQuarterTurns{0, 0, 2, 2, 3, 1, 1, 3};
  constexpr std::array kMirrored{false, true, false, true, true, false, true, false};
  return image.mirrored(kMirrored[orientation - 1], false)
      .transformed(QTransform().rotate(90 * kQuarterTurns[orientation - 1]));
}

/// A large JPEG decodes faster at a half, quarter or eighth of its size. Other sizes would go through
/// QImage::scaled.
QSize reduced_size(QSize size, const PhotoFormat& wanted) {
  const int side = std::max(wanted.layout.width, wanted.layout.height);
  for (const int factor : {8, 4, 2}) {
    const int least = factor == 8 && wanted.coarse ? 3 * side / 2 : 3 * side;
    const bool exact = size.width() % factor == 0 && size.height() % factor == 0;
    if (exact && std::min(size.width(), size.height()) / factor >= least) return size / factor;
  }
  return {};
}

Orientation orientation_of(const QImageReader& reader, int exif) {
  constexpr std::array kAsQt{0, 1, 3, 2, 6, 4, 5, 7};
  const auto bits = reader.transformation() | static_cast<QImageIOHandler::Transformation>(kAsQt.at(exif - 1));
  return {bits.testFlag(QImageIOHandler::TransformationMirror), bits.testFlag(QImageIOHandler::TransformationFlip),
          bits.testFlag(QImageIOHandler::TransformationRotate90)};
}

QImage decode(const Bytes& file, const PhotoFormat* wanted, Photo* facts) {
  static const std::set<QByteArray> kFormats{"jpeg", "png", "bmp", "webp", "tiff", "gif", "pgm", "ppm"};
  static std::once_flag configured;
  std::call_once(configured, configure_readers);
  if (is_heif(file)) {
    QImage image = decode_heif(file);
    if (facts) std::tie(facts->width, facts->height) = std::pair(image.width(), image.height());
    return image;
  }

  QByteArray content = QByteArray::fromRawData(file.text().data(), std::ssize(file));
  QBuffer buffer(&content);
  buffer.open(QBuffer::ReadOnly);
  QImageReader reader(&buffer);
  reader.setAutoTransform(true);
  const QByteArray format = reader.format();
  require(kFormats.contains(format), "it is not a JPEG, PNG, BMP, WebP, TIFF or HEIC picture. Convert it to one");
  const QSize size = reader.size();
  require(int64_t{size.width()} * size.height() <= kMaxPhotoPixels,
          "it has {}x{} pixels, past the limit of {}. Scale it down", size.width(), size.height(), kMaxPhotoPixels);
  require(!is_cut_short(file.text()), "it is cut short");
  require(!is_grey_alpha_tiff(file.text()),
          "it is a TIFF of grey and alpha, which cannot be decoded. Convert it to PNG");
  if (facts) {
    facts->orientation = orientation_of(reader, exif_orientation(file.text()));
    facts->width = facts->orientation.turned ? size.height() : size.width();
    facts->height = facts->orientation.turned ? size.width() : size.height();
  }
  if (wanted && format == "jpeg") reader.setScaledSize(reduced_size(size, *wanted));
  const QImage image = upright(reader.read(), exif_orientation(file.text()));
  require(!image.isNull(), "it is damaged or cut short, or a kind of {} that cannot be decoded",
          format.toUpper().toStdString());
  return image;
}

QRgb over_white(QRgb pixel) {
  const auto blend = [alpha = qAlpha(pixel)](int value) {
    return (value * alpha + 255 * (255 - alpha) + 127) / 255;
  };
  return qRgb(blend(qRed(pixel)), blend(qGreen(pixel)), blend(qBlue(pixel)));
}

/// Converts strip by strip, since Qt starts threads for anything larger.
std::vector<uint32_t> flattened(const QImage& image) {
  constexpr int kStripPixels = 1 << 15;
  const int strip_rows = std::max(1, kStripPixels / image.width());
  std::vector<uint32_t> pixels;
  pixels.reserve(size_t{1} * image.width() * image.height());
  for (int top = 0; top < image.height(); top += strip_rows) {
    const int rows = std::min(strip_rows, image.height() - top);
    const QImage strip = image.copy(0, top, image.width(), rows).convertToFormat(QImage::Format_ARGB32);
    require(!strip.isNull(), "there is too little memory to decode it");
    const auto* first = reinterpret_cast<const QRgb*>(strip.constBits());
    pixels.insert(pixels.end(), first, first + ptrdiff_t{rows} * image.width());
  }
  if (image.hasAlphaChannel()) std::ranges::transform(pixels, pixels.begin(), over_white);
  return pixels;
}

}  // namespace

PhotoFormat photo_format(Reading& reading) {
  const DataRequest& request = reading.request;
  const bool first = channels_come_first(reading);
  Shape shape = sample_shape(request.input());
  const auto is_channels = [](int count) { return count == 1 || count == 3; };
  if (shape.size() == 2) shape.insert(first ? shape.begin() : shape.end(), 1);
  require(shape.size() == 3 && (is_channels(shape.front()) || is_channels(shape.back())),
          "{} holds photos, which are height x width x 1 or 3 channels, but the model takes {}. Choose a model for "
          "pictures",
          request.path.string(), to_string(request.input()));
  const PictureLayout layout = first ? PictureLayout{shape[1], shape[2], shape[0], true}
                                     : PictureLayout{shape[0], shape[1], shape[2], false};
  require(is_channels(layout.channels), "the model's input {} has its channels at the other end. Give {}",
          to_string(request.input()), keys::layout.with(name_of(first ? Channels::Last : Channels::First)));
  const Colour natural = layout.channels == 1 ? Colour::Grey : Colour::Rgb;
  const Colour colour = reading.decisions.obey(keys::colour, natural);
  require(layout.channels == 3 || colour == Colour::Grey,
          "the model's input {} has one channel, which is grey. Leave out {}", to_string(request.input()),
          keys::colour);
  return {layout, reading.decisions.obey(keys::resize, Resize::Squash), colour, request.coarse_photos};
}

bool is_photo(const Path& path) {
  static const std::set<std::string> kExtensions{".jpg", ".jpeg", ".jpe",  ".jfif", ".png",
                                                 ".bmp", ".webp", ".tif",  ".tiff", ".gif",
                                                 ".pgm", ".ppm",  ".heic", ".heif", ".avif"};
  return kExtensions.contains(extension_of(path));
}

QImage read_picture(const Path& path, const PhotoFormat* wanted, Photo* facts) {
  std::error_code ignored;
  require(is_regular_file(path, ignored), "there is no such file");
  const Bytes file = read_file(path, kMaxPhotoBytes);
  require(!file.empty(), "it is empty");
  return decode(file, wanted, facts);
}

Box fit_picture(const QImage& image, const PhotoFormat& format, std::span<uint8_t> pixels) {
  const std::vector<uint32_t> converted =
      image.format() == QImage::Format_RGB32 ? std::vector<uint32_t>() : flattened(image);
  const uint32_t* first =
      converted.empty() ? reinterpret_cast<const uint32_t*>(image.constBits()) : converted.data();
  return resize_photo({first, image.width(), image.height()}, format, pixels);
}

Photo load_photo(const Path& path, const PhotoFormat& format, std::span<uint8_t> pixels) {
  Photo photo{path};
  photo.frame = fit_picture(read_picture(path, &format, &photo), format, pixels);
  return photo;
}

}  // namespace hone
