#include "tests/support/testing.h"

#include <cmath>

#include "engine/model/error.h"
#include "engine/settings/message.h"

namespace hone::testing {

Path Scratch::write(const Path& name, std::string_view content) const {
  Path path = *this / name;
  create_directories(path.parent_path());
  write_file(path, to_bytes(content));
  return path;
}

Path shared(const Path& name) { return absolute("../shared" / name).lexically_normal(); }

std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return with_flags(error.what());
  }
  return "no error";
}

Settings settings_of(const Flags& flags) {
  Settings settings;
  for (const auto& [name, value] : flags) settings.set(setting_named(name), value);
  return settings;
}

std::string joined(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += with_flags(line) + "\n";
  return text;
}

double distance(std::span<const float> found, std::span<const float> wanted, double floor) {
  if (found.size() != wanted.size()) return INFINITY;
  double difference = 0;
  double size = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    difference += std::pow(static_cast<double>(found[i]) - wanted[i], 2);
    size += std::pow(wanted[i], 2);
  }
  return std::isnan(difference) ? INFINITY : std::sqrt(difference) / std::max(std::sqrt(size), floor);
}

}  // namespace hone::testing
