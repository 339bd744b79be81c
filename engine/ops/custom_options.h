#pragma once

#include <flatbuffers/flexbuffers.h>

#include "engine/model/error.h"
#include "engine/model/graph.h"

namespace hone {

/// A custom operator's options. The map points into `bytes`, an aligned copy.
inline flexbuffers::Map option_map(const Operation& operation, std::vector<uint8_t>& bytes) {
  bytes.assign(operation.custom_options.span().begin(), operation.custom_options.span().end());
  std::vector<uint8_t> visited;
  require(flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited) && flexbuffers::GetRoot(bytes).IsMap(),
          "its options are damaged");
  return flexbuffers::GetRoot(bytes).AsMap();
}

/// Throws unless the option is from `least` to `most`.
inline int whole_option(const flexbuffers::Map& map, const char* key, int least, int most) {
  const int64_t value = map[key].AsInt64();
  require(value >= least && value <= most, "its option {} is not from {} to {}", key, least, most);
  return static_cast<int>(value);
}

}  // namespace hone
