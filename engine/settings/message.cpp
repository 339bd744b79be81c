#include "engine/settings/message.h"

#include "engine/settings/settings.h"

namespace hone {
namespace {

constexpr std::string_view kOpen = "\uFDD0";
constexpr std::string_view kClose = "\uFDD1";

}  // namespace

std::string Setting::with(std::string_view value) const {
  return fmt::format("{}{} {}{}", kOpen, name, value, kClose);
}

std::string render(std::string_view message, const Mention& mention) {
  std::string text;
  for (size_t close = message.find(kClose); close != message.npos; close = message.find(kClose)) {
    const std::string_view part = message.substr(0, close + kClose.size());
    message.remove_prefix(part.size());
    const size_t open = part.rfind(kOpen);
    const size_t space = part.find(' ', open);
    const size_t name = open + kOpen.size();
    const Setting* setting = space == part.npos ? nullptr : find_setting(part.substr(name, space - name));
    text += setting
                ? std::string(part.substr(0, open)) + mention(*setting, part.substr(space + 1, close - space - 1))
                : std::string(part);
  }
  return text.append(message);
}

std::string with_flags(std::string_view message) {
  return render(message, [](const Setting& setting, std::string_view value) {
    return fmt::format("--{}{}{}", setting.name, value.empty() ? "" : value.starts_with('-') ? "=" : " ", value);
  });
}

}  // namespace hone
