#include "engine/data/labels.h"

#include <sstream>

#include "engine/data/limits.h"
#include "engine/data/reading.h"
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

}  // namespace hone
