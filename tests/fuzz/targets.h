// What libFuzzer and the seeded tests both do to each reader.
#pragma once

#include "engine/model/random.h"
#include "tests/support/testing.h"

namespace hone::fuzz {

/// The changes that a mutation is made of.
struct Dice {
  Random random;
  /// Changes a few bytes, and perhaps their number.
  std::function<Bytes(const Bytes&)> scramble;

  int below(size_t count) { return static_cast<int>(random.next() % count); }
  bool one_in(int count) { return below(count) == 0; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  /// A small number, or one at which arithmetic overflows.
  int edge();
  /// A few bytes are changed where they lie, which keeps the offsets of a FlatBuffer. Tries for bytes that `read`
  /// does not refuse.
  Bytes overwrite(const Bytes& bytes, const std::function<void(const Bytes&)>& read);
  /// The text with a word put in, or in place of a number.
  Bytes insert(const Bytes& text, std::initializer_list<std::string_view> words);
};

struct Target {
  std::string name;
  /// May throw Error, which refuses the input. Any other exception is a fault.
  void (*run)(const Bytes&);
  /// Inputs that run() takes.
  std::vector<Bytes> (*seeds)();
  Bytes (*mutate)(const Bytes&, Dice&);
  int trials;  ///< In the seeded test.
};

std::vector<Target> all_targets();

/// Calls it, and returns whether it did without throwing Error.
bool accepts(const std::function<void()>& call);
/// Throws what is no Error, unless the property holds.
void expect(bool property, std::string_view what);

/// The path of a file with these bytes, in a folder that is removed at exit.
Path scratch_file(const Path& name, const Bytes& bytes);
/// A FlatBuffer from its JSON form. `schema` counts from the root of the repository.
Bytes flatbuffer_of(const Path& schema, const std::string& json, const char* identifier = nullptr);

/// Changes one thing that a model file says, and leaves it a sound FlatBuffer.
Bytes mutate_graph(const Bytes& file, Dice& dice);

}  // namespace hone::fuzz
