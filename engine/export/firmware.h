#pragma once

#include "engine/data/transforms/normalization.h"
#include "engine/format/file.h"
#include "engine/model/model.h"
#include "engine/settings/settings.h"

namespace hone {

/// What a header says beyond the model. Where one is empty, the model's metadata or noise stands in.
struct FirmwareFacts {
  std::vector<std::string> labels;
  std::vector<std::string> features;  ///< A table's columns.
  Normalization pixels;
  Settings front_end;
  std::vector<std::vector<float>> samples;  ///< For the self-test, as the model takes them.
};

/// Throws if the header cannot have this name, or would replace one that Hone did not write.
void check_header(const Path& header);

/// Writes a model as a C array, and a header with all that firmware needs to run it in TFLite Micro. Returns the
/// two files.
std::vector<Path> write_firmware(const Model& model, const Path& output, const FirmwareFacts& facts);

}  // namespace hone
