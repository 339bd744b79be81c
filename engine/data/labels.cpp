#include "engine/data/labels.h"

#include <QRegularExpression>
#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "engine/data/limits.h"
#include "engine/data/readers/reading.h"
#include "engine/data/text.h"
#include "engine/format/text_file.h"

namespace hone {

std::vector<std::string> parse_labels(const Bytes& text) {
  std::vector<std::string> names;
  std::istringstream lines(decode_text(text));
  for (std::string line; std::getline(lines, line);) names.emplace_back(trimmed(line));
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

std::vector<std::string> read_labels(const Path& path) {
  std::vector<std::string> names = parse_labels(read_file(path, kMaxLabelsBytes));
  naming_file(path, [&] {
    require(!names.empty(), "it has no class names. Write one a line");
    for (size_t i = 0; i < names.size(); ++i) {
      require(!names[i].empty(), "line {} is blank, but each line names one output. Remove it or name that class",
              i + 1);
      require_decoded(names[i]);
    }
  });
  return names;
}

Bytes labels_text(const std::vector<std::string>& names) {
  std::string text;
  for (std::string name : names) {
    std::ranges::replace_if(
        name, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    text += name + '\n';
  }
  return to_bytes(text);
}

std::vector<std::string> without_numbers(std::vector<std::string> labels) {
  static const QRegularExpression numbered(R"(\A(\d{1,6})(?:\s*[:,;=)]\s*|\.?\s+)(\S.*)\z)");
  std::map<int, std::string> by_number;
  std::set<std::string> distinct;
  for (const std::string& label : labels) {
    const QRegularExpressionMatch match = numbered.match(QString::fromStdString(label));
    if (!match.hasMatch()) return labels;
    distinct.insert(by_number[match.captured(1).toInt()] = match.captured(2).toStdString());
  }
  if (labels.empty() || by_number.size() != labels.size()) return labels;
  const int first = by_number.begin()->first;
  // In "1 euro" and "2 euro" the number is part of the name. Published lists from 0 do repeat a few names.
  if (first > 1 || by_number.rbegin()->first - first + 1 != std::ssize(labels) ||
      (distinct.size() < labels.size() && (first == 1 || 2 * distinct.size() <= labels.size())))
    return labels;
  for (auto& [number, name] : by_number) labels[number - first] = std::move(name);
  return labels;
}

std::vector<int> find_labels(const std::vector<std::string>& labels, const std::vector<std::string>& names) {
  const auto plain = [](const std::string& text) {
    static const QRegularExpression gaps(R"((?<=[^\s_-])[\s_-]+(?=[^\s_-]))");
    return QString::fromStdString(text)
        .normalized(QString::NormalizationForm_C)
        .toCaseFolded()
        .trimmed()
        .replace(gaps, " ");
  };
  std::map<std::string_view, int> exact;
  for (int index = 0; index < std::ssize(labels); ++index) exact.emplace(labels[index], index);
  std::vector<int> found;
  for (const std::string& name : names) found.push_back(exact.contains(name) ? exact[name] : -1);
  std::set<int> taken(found.begin(), found.end());
  if (!taken.contains(-1)) return found;
  std::map<QString, int> loose;
  for (int index = 0; index < std::ssize(labels); ++index) loose.emplace(plain(labels[index]), index);
  for (size_t index = 0; index < names.size(); ++index) {
    const auto match = found[index] < 0 ? loose.find(plain(names[index])) : loose.end();
    if (match != loose.end() && taken.insert(match->second).second) found[index] = match->second;
  }
  return found;
}

int find_label(const std::vector<std::string>& labels, const std::string& name) {
  const auto found = std::ranges::find(labels, name);
  return found != labels.end() ? static_cast<int>(found - labels.begin()) : find_labels(labels, {name}).front();
}

}  // namespace hone
