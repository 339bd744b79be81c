// What Qt's decoders overlook in an image file.
#pragma once

#include <string_view>

namespace hone {

/// The EXIF orientation, 1 to 8, of a PNG or WebP file. 1 is upright, and stands for none.
int exif_orientation(std::string_view file);

/// Whether a JPEG or BMP file ends early. Qt fills in the rest and reports success.
bool is_cut_short(std::string_view file);

/// Whether it is a TIFF file of grey and alpha, whose values Qt takes all for grey.
bool is_grey_alpha_tiff(std::string_view file);

}  // namespace hone
