#include "engine/format/c_array.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include "engine/model/error.h"

namespace hone {
namespace {

void skip_past(std::string_view& text, std::string_view end) {
  const size_t found = text.find(end, 1);
  text.remove_prefix(found == std::string_view::npos ? text.size() : found + end.size());
}

/// Takes a number off the front, and returns it if it is a byte.
std::optional<uint8_t> take_byte(std::string_view& text) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  int value = 256;
  const char* end = std::from_chars(text.data() + (hex ? 2 : 0), text.data() + text.size(), value,
                                    hex                     ? 16
                                    : text.starts_with('0') ? 8
                                                            : 10)
                        .ptr;
  text.remove_prefix(std::max<ptrdiff_t>(1, end - text.data()));
  if (text.starts_with('u') || text.starts_with('U')) text.remove_prefix(1);
  return value >= -128 && value < 256 ? std::optional(static_cast<uint8_t>(value)) : std::nullopt;
}

}  // namespace

bool names_c_source(const Path& path) {
  const std::string extension = extension_of(path);
  return extension == ".cc" || extension == ".c" || extension == ".cpp" || extension == ".h" || extension == ".hpp";
}

Bytes read_c_array(std::string_view source) {
  std::vector<uint8_t> values;
  bool in_list = false;
  while (!source.empty()) {
    const auto letter = static_cast<unsigned char>(source.front());
    if (source.starts_with("//") || source.starts_with("/*")) {
      skip_past(source, source[1] == '/' ? "\n" : "*/");
    } else if (in_list && (std::isdigit(letter) || letter == '-')) {
      const auto value = take_byte(source);
      in_list = value.has_value();
      values.push_back(value.value_or(0));
    } else {
      if (letter == '}' && in_list && values.size() > 8) {
        const std::string identifier(values.begin() + 4, values.begin() + 8);
        if (identifier == "TFL3" || identifier == "CIR0") return Bytes(std::move(values));
      }
      if (letter == '{') values.clear();
      in_list = letter == '{' || (in_list && (letter == ',' || letter == '\\' || std::isspace(letter)));
      source.remove_prefix(1);
    }
  }
  fail("it holds no array of bytes that is a model; a header often only declares the one in its .cc file");
}

std::string c_bytes(const Bytes& bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i) {
    text += i % 16 == 0 ? "\n  0x" : " 0x";
    text += {kDigits[bytes.data()[i] >> 4], kDigits[bytes.data()[i] & 15], ','};
  }
  return text + "\n";
}

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char letter : text) {
    // A question mark could start a trigraph.
    const bool plain = letter >= ' ' && letter < 127 && letter != '"' && letter != '\\' && letter != '?';
    literal += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("\\{:03o}", letter);
  }
  return literal + "\"";
}

std::string c_identifier(std::string_view text) {
  std::string name(text);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter > 127 || !std::isalnum(letter); }, '_');
  return name.empty() || !std::isalpha(name.front()) ? "model_" + name : name;
}

}  // namespace hone
