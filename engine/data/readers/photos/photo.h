// From an image file to a model's input.
#pragma once

#include "engine/data/readers/reader.h"

class QImage;

namespace hone {

struct PhotoFormat {
  PictureLayout layout;
  Resize resize = Resize::Squash;
  Colour colour = Colour::Rgb;
  bool coarse = false;  ///< See DataRequest::coarse_photos.

  size_t bytes() const { return size_t{1} * layout.height * layout.width * layout.channels; }
};

/// How photos are to be delivered. Throws if the model does not take pictures.
PhotoFormat photo_format(Reading& reading);

/// By its extension.
bool is_photo(const Path& path);

/// The upright picture in a file. With `wanted`, a large JPEG may be decoded at a fraction of its size that is
/// still well above that one. Fills in the size and the orientation of any `facts`. Throws as load_photo() does.
QImage read_picture(const Path& path, const PhotoFormat* wanted = nullptr, Photo* facts = nullptr);

/// Fills `pixels` with the picture, and returns where it lies among them.
Box fit_picture(const QImage& image, const PhotoFormat& format, std::span<uint8_t> pixels);

/// Fills `pixels` with the photo as a viewer shows it: upright, and over white where it is transparent. Uses only
/// the calling thread. Throws the reason, without the file's name, if it cannot be read.
Photo load_photo(const Path& path, const PhotoFormat& format, std::span<uint8_t> pixels);

}  // namespace hone
