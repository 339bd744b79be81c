#include "tests/fuzz/targets.h"

#include <flatbuffers/idl.h>

#include <climits>
#include <cstring>
#include <fstream>

#include "engine/model/error.h"

namespace hone::fuzz {

int Dice::edge() {
  if (!one_in(3)) return one_of({-2, -1, 0, 0, 0, 1, 1, 2, 3, 4, 5, 7, 9, 17});
  return one_of({INT_MIN, -INT_MAX, -(1 << 30), -65536, -129, 255, 46341, 65536, 1 << 28, 1 << 30, INT_MAX});
}

Bytes Dice::overwrite(const Bytes& bytes, const std::function<void(const Bytes&)>& read) {
  constexpr size_t kWord = sizeof(int);
  constexpr int kTries = 8;
  if (bytes.size() < 2 * kWord) return scramble(bytes);
  for (int tried = 1;; ++tried) {
    std::string text(bytes.text());
    const size_t place = below(text.size() - kWord + 1);
    if (one_in(2)) {
      const int number = edge();
      std::memcpy(&text[place / kWord * kWord], &number, kWord);
    } else {
      const Bytes piece = scramble(bytes.slice(place, kWord));
      piece.text().copy(&text[place], kWord);
    }
    Bytes changed = to_bytes(text);
    if (tried == kTries || one_in(kTries) || accepts([&] { read(changed); })) return changed;
  }
}

Bytes Dice::insert(const Bytes& text, std::initializer_list<std::string_view> words) {
  constexpr const char* kDigits = "0123456789";
  std::string changed(text.text());
  const size_t place = below(changed.size() + 1);
  const size_t number = changed.find_first_of(kDigits, place);
  const std::string word = one_in(4) ? std::to_string(edge()) : std::string(one_of(words));
  if (number == changed.npos || one_in(2)) return to_bytes(changed.insert(place, word));
  return to_bytes(changed.replace(number, changed.find_first_not_of(kDigits, number) - number, word));
}

Target model_target();
Target metadata_target();
Target c_array_target();
Target npy_target();
Target idx_target();
Target table_target();
Target workbook_target();
Target boxes_target();
Target sound_target();
Target checkpoint_target();
Target project_target();
Target weights_target();

std::vector<Target> all_targets() {
  return {model_target(), metadata_target(),   c_array_target(),  npy_target(),
          idx_target(),   table_target(),      workbook_target(), boxes_target(),
          sound_target(), checkpoint_target(), project_target(),  weights_target()};
}

bool accepts(const std::function<void()>& call) {
  try {
    call();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void expect(bool property, std::string_view what) {
  if (!property) throw std::logic_error(fmt::format("expected that {}", what));
}

Path scratch_file(const Path& name, const Bytes& bytes) {
  static const testing::Scratch scratch;
  Path path = scratch / name;
  create_directories(path.parent_path());
  // write_file() would wait for the disk, and so would writing over a file.
  remove(path);
  std::ofstream(path, std::ios::binary) << bytes.text();
  return path;
}

Bytes flatbuffer_of(const Path& schema, const std::string& json, const char* identifier) {
  flatbuffers::Parser parser;
  const bool known = parser.Parse(std::string(read_file(schema).text()).c_str());
  if (identifier) parser.file_identifier_ = identifier;
  const bool parsed = known && parser.Parse(json.c_str());
  expect(parsed, "the JSON fits its schema: " + parser.error_);
  const uint8_t* bytes = parser.builder_.GetBufferPointer();
  return Bytes(std::vector(bytes, bytes + parser.builder_.GetSize()));
}

}  // namespace hone::fuzz
