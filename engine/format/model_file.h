#pragma once

#include "engine/format/file.h"
#include "engine/model/model.h"

namespace hone {

/// Verifies a .tflite or .circle file, with every index and every constant's size, and returns what it says.
Model parse_model(const Bytes& bytes);
/// The same from the disk, with the file's name in every error. Also opens a C array, an nnpackage folder
/// and a MediaPipe bundle.
Model read_model(const Path& path);

/// The model as a file of its format. An unchanged model gives its source, and where only constants' values
/// changed, only those bytes differ. Otherwise the source is repacked, with all that was not changed.
Bytes serialize_model(const Model& model);

}  // namespace hone
