// The one place where Hone uses the network.
#pragma once

#include "engine/model/bytes.h"
#include "engine/model/progress.h"

namespace hone {

struct HubFile {
  std::string_view repository;
  std::string_view sha256;
  int64_t bytes = 0;
};

/// Whether download() would need no network.
bool is_cached(const HubFile& file);

/// A repository's model.safetensors: from the user's cache, or else from $HF_ENDPOINT or Hugging Face, through the
/// system's proxy. Throws unless it has that hash, and only then caches it.
Bytes download(const HubFile& file, const Progress& progress);

}  // namespace hone
