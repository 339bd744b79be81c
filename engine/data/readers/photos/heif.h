#pragma once

#include <QImage>

#include "engine/model/bytes.h"

namespace hone {

/// Whether it starts as a HEIC or AVIF file does.
bool is_heif(const Bytes& file);
/// Its main picture, upright. Throws the reason if it cannot be decoded.
QImage decode_heif(const Bytes& file);

}  // namespace hone
