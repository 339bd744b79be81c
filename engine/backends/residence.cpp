#include "engine/backends/residence.h"

#include "engine/settings/keys.h"

namespace hone {

DeviceError::DeviceError(std::string cause)
    : Error(fmt::format("{}. {} does without it", cause, keys::device.with("cpu"))), cause(std::move(cause)) {}

}  // namespace hone
