#pragma once

#include "engine/model/model.h"

namespace hone {

/// The .npy files of an .npz archive, under their keys in lower case. A key may hold slashes. Uncompressed ones
/// share the archive's bytes.
std::vector<NamedBytes> read_npz(const Bytes& archive);

}  // namespace hone
