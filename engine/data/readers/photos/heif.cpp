#include "engine/data/readers/photos/heif.h"

#include <libheif/heif.h>

#include <QScopeGuard>
#include <mutex>

#include "engine/data/limits.h"
#include "engine/model/error.h"

namespace hone {

bool is_heif(const Bytes& file) { return file.size() > 8 && file.text().substr(4).starts_with("ftyp"); }

QImage decode_heif(const Bytes& file) {
  static std::once_flag loaded;
  std::call_once(loaded, [] { heif_init(nullptr); });
  const auto check = [](const heif_error& error) {
    require(error.code == heif_error_Ok,
            "it is damaged or cut short, or a kind of HEIC or AVIF that cannot be decoded");
  };
  heif_context* context = heif_context_alloc();
  heif_image_handle* handle = nullptr;
  heif_image* image = nullptr;
  const auto release = qScopeGuard([&] {
    heif_image_release(image);
    heif_image_handle_release(handle);
    heif_context_free(context);
  });
  heif_context_set_max_decoding_threads(context, 0);
  check(heif_context_read_from_memory_without_copy(context, file.data(), file.size(), nullptr));
  check(heif_context_get_primary_image_handle(context, &handle));
  const int width = heif_image_handle_get_width(handle);
  const int height = heif_image_handle_get_height(handle);
  require(int64_t{width} * height <= kMaxPhotoPixels, "it has {}x{} pixels, past the limit of {}. Scale it down",
          width, height, kMaxPhotoPixels);
  const std::unique_ptr<heif_decoding_options, decltype(&heif_decoding_options_free)> options(
      heif_decoding_options_alloc(), heif_decoding_options_free);
  options->convert_hdr_to_8bit = 1;
  check(heif_decode_image(handle, &image, heif_colorspace_RGB, heif_chroma_interleaved_RGBA, options.get()));
  int stride = 0;
  const uint8_t* pixels = heif_image_get_plane_readonly(image, heif_channel_interleaved, &stride);
  QImage picture = QImage(pixels, heif_image_get_width(image, heif_channel_interleaved),
                          heif_image_get_height(image, heif_channel_interleaved), stride, QImage::Format_RGBA8888)
                       .copy();
  require(!picture.isNull(), "there is too little memory to decode it");
  return picture;
}

}  // namespace hone
