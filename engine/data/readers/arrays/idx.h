#pragma once

#include "engine/data/readers/arrays/array.h"

namespace hone {

/// The array of an IDX file, the format of MNIST, gzipped or not.
Array parse_idx(const Bytes& file);

}  // namespace hone
