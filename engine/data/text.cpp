#include "engine/data/text.h"

#include <QString>
#include <algorithm>

#include "engine/model/error.h"

namespace hone {
namespace {

QString to_qt(std::string_view text) { return QString::fromUtf8(QByteArrayView(text)); }

bool starts_with_digit(std::string_view text) {
  return !text.empty() && text.front() >= '0' && text.front() <= '9';
}

/// Removes a run of digits from the front, and returns what orders it by its value.
std::pair<size_t, std::string_view> take_number(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  while (digits.starts_with('0')) digits.remove_prefix(1);
  return {digits.size(), digits};
}

int take_letter(std::string_view& text) {
  const auto letter = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

}  // namespace

void require_decoded(std::string_view name) {
  if (name.find("\uFFFD") != name.npos) fail("{} is not UTF-8 text. Save the file as UTF-8", in_quotes(name));
}

std::string_view trimmed(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\n", "\u00A0", "\u202F", "\u200B", "\uFEFF"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string folded(std::string_view text) {
  return to_qt(text).simplified().normalized(QString::NormalizationForm_KC).toCaseFolded().toStdString();
}

bool natural_less(std::string_view left, std::string_view right) {
  std::string_view first = left;
  std::string_view second = right;
  while (!first.empty() && !second.empty()) {
    const auto order = starts_with_digit(first) && starts_with_digit(second)
                           ? take_number(first) <=> take_number(second)
                           : take_letter(first) <=> take_letter(second);
    if (std::is_neq(order)) return std::is_lt(order);
  }
  return first.empty() && second.empty() ? left < right : first.empty();
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kLongest = 80;
  QString shown = to_qt(text.substr(0, kLongest));
  std::ranges::replace_if(
      shown, [](QChar letter) { return letter.category() == QChar::Other_Control; }, QChar(' '));
  return fmt::format("\"{}{}\"", shown.toStdString(), text.size() > kLongest ? "..." : "");
}

std::string list_of(const std::vector<std::string>& names) {
  constexpr size_t kMost = 12;
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMost); ++i) text += (i ? ", " : "") + in_quotes(names[i]);
  if (names.size() > kMost) text += fmt::format(" and {} more", names.size() - kMost);
  return names.empty() ? "none" : text;
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace hone
