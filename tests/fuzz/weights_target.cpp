#include <algorithm>

#include "engine/starters/safetensors.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {
namespace {

Bytes with_length(std::string_view header, std::string_view data) {
  const uint64_t length = header.size();
  return to_bytes(std::string(reinterpret_cast<const char*>(&length), sizeof length).append(header).append(data));
}

void run_weights(const Bytes& file) {
  size_t values = 0;
  for (const auto& [name, array] : parse_safetensors(file)) {
    expect(std::ssize(array.values) == elements(array.shape), "an array has the size of its shape");
    values += array.values.size();
  }
  expect(2 * values <= file.size(), "no more values come out than went in");
}

std::vector<Bytes> weights_seeds() {
  return {with_length(R"({"__metadata__":{"format":"pt"},"a":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]},)"
                      R"("b":{"dtype":"F16","shape":[2],"data_offsets":[8,12]},"c":{"dtype":"BF16","shape":[],)"
                      R"("data_offsets":[12,14]},"n":{"dtype":"I64","shape":[],"data_offsets":[14,22]}})",
                      "0123456789012345678901")};
}

Bytes mutate_weights(const Bytes& file, Dice& dice) {
  constexpr size_t kStart = sizeof(uint64_t);
  const size_t end = file.text().rfind('}') + 1;
  if (dice.one_in(4) || end <= kStart) return dice.scramble(file);
  const Bytes header = dice.insert(file.slice(kStart, end - kStart),
                                   {"1", "2", "4,4", "1e3", "null", "[]", "{}", "18446744073709551615"});
  return with_length(header.text(), file.text().substr(end));
}

}  // namespace

Target weights_target() { return {"weights", run_weights, weights_seeds, mutate_weights, 5000}; }

}  // namespace hone::fuzz
