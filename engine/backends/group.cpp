#include "engine/backends/group.h"

namespace hone {

std::string Group::broadcast_text(std::string text, int from) {
  uint64_t length = text.size();
  broadcast(std::as_writable_bytes(std::span(&length, 1)), from);
  text.resize(length);
  broadcast(std::as_writable_bytes(std::span(text)), from);
  return text;
}

std::vector<std::string> Group::gather(const std::string& own) {
  std::vector<std::string> texts;
  for (int from = 0; from < size(); ++from) texts.push_back(broadcast_text(own, from));
  return texts;
}

}  // namespace hone
