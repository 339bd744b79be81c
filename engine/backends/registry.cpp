#include "engine/backends/backend.h"

namespace hone {

std::span<const Backend* const> all_backends() {
  static const std::vector<const Backend*> backends{
      &processor(),
  };
  return backends;
}

}  // namespace hone
