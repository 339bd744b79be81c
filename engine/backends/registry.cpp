#include "engine/backends/registry.h"

#include "engine/backends/opencl/backend.h"
#include "engine/model/error.h"
#include "engine/settings/keys.h"

namespace hone {

std::span<const Backend* const> all_backends() {
  // Drivers may be gone by the time that statics are destroyed, so these never are.
  static const auto& owned = *new std::vector(opencl::list_backends());
  static const std::vector<const Backend*> backends = [] {
    std::vector<const Backend*> all;
    for (const auto& backend : owned) all.push_back(backend.get());
    return all;
  }();
  return backends;
}

namespace {

bool is_builtin(std::string_view id) { return id == "cpu" || id == "auto"; }

const Backend* match_backend(std::string_view id) {
  const Backend* found = nullptr;
  for (const Backend* backend : all_backends()) {
    const DeviceFacts& facts = backend->facts();
    const bool fits = facts.id == id || facts.id.starts_with(std::string(id) + ":");
    if (fits && (!found || (facts.gpu && !found->facts().gpu))) found = backend;
  }
  return found;
}

}  // namespace

const Backend* find_backend(std::string_view id) {
  if (is_builtin(id)) return nullptr;
  if (const Backend* found = match_backend(id)) return found;
  require(!all_backends().empty(), "no OpenCL device was found. Install your GPU's OpenCL driver, or use {}",
          keys::device.with("cpu"));
  std::string known = "cpu";
  for (const Backend* backend : all_backends())
    known += fmt::format(", {} ({})", backend->facts().id, backend->facts().name);
  fail("there is no device {}. {} takes {}", id, keys::device, known);
}

bool has_device(std::string_view id) { return is_builtin(id) || match_backend(id); }

}  // namespace hone
