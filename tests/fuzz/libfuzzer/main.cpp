// Runs one target under libFuzzer, which leaves arguments that start with two dashes alone. See tools/fuzz.
#include <algorithm>
#include <cstdlib>

#include "engine/model/error.h"
#include "tests/fuzz/targets.h"

using namespace hone;

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

namespace {

fuzz::Target target;

Bytes copy_of(const uint8_t* data, size_t size) { return Bytes(std::vector(data, data + size)); }

Bytes scramble(const Bytes& bytes) {
  constexpr size_t kGrowth = 64;
  std::vector<uint8_t> changed(bytes.size() + kGrowth);
  std::ranges::copy(bytes.span(), changed.begin());
  return copy_of(changed.data(), LLVMFuzzerMutate(changed.data(), bytes.size(), changed.size()));
}

}  // namespace

/// Takes --NAME as the first argument. With --seed and a folder after it, writes the target's seeds there.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::vector<std::string> words(*arguments + 1, *arguments + *count);
  for (const fuzz::Target& known : fuzz::all_targets()) {
    if (words.empty()) fmt::print("{}\n", known.name);
    if (!words.empty() && words[0] == "--" + known.name) target = known;
  }
  if (!target.run) std::exit(words.empty() ? 0 : 2);
  if (words.size() != 3 || words[1] != "--seed") return 0;
  int number = 0;
  for (const Bytes& seed : target.seeds()) write_file(Path(words[2]) / fmt::format("seed-{}", ++number), seed);
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz::accepts([&] { target.run(copy_of(data, size)); });
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  fuzz::Dice dice{Random(seed), scramble};
  const Bytes changed = target.mutate(copy_of(data, size), dice);
  if (changed.size() > room) return size;
  std::ranges::copy(changed.span(), data);
  return changed.size();
}
