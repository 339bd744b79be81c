// The engine's notes, warnings and errors mention a setting by formatting its key, as in
// fail("lower {}", keys::lr). That leaves a mark in the text, made of Unicode's noncharacters, and each front end
// replaces the marks in its own way before it shows the text.
#pragma once

#include <functional>

#include "engine/settings/key.h"

namespace hone {

/// `value` is empty unless the mention came from Setting::with().
using Mention = std::function<std::string(const Setting& setting, std::string_view value)>;

std::string render(std::string_view message, const Mention& mention);
/// For the terminal and the library: each mention as "--lr" or "--classes replace".
std::string with_flags(std::string_view message);

}  // namespace hone
