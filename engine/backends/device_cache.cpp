#include "engine/backends/device_cache.h"

#include <fmt/format.h>

#include "engine/format/user_cache.h"

namespace hone {
namespace {

std::string key_on(const DeviceFacts& device, std::string_view key) {
  return fmt::format("{}\n{}\n{}", device.name, device.driver, key);
}

}  // namespace

std::optional<Bytes> recall(const DeviceFacts& device, std::string_view key) {
  return recall_from("devices", key_on(device, key));
}

void remember(const DeviceFacts& device, std::string_view key, const Bytes& value) {
  remember_in("devices", key_on(device, key), value);
}

}  // namespace hone
