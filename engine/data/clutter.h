#pragma once

#include "engine/data/dataset.h"

namespace hone {

/// Made-up pictures of shaded and striped shapes of all sizes, lying over each other. They show no object, yet have
/// edges, colours and textures as varied as those of photos.
std::shared_ptr<const Samples> clutter_pictures(Shape shape, const PictureLayout& layout, size_t count,
                                                uint64_t seed);

}  // namespace hone
