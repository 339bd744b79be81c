#include "engine/starters/safetensors.h"

#include <Eigen/Core>
#include <cstring>
#include <nlohmann/json.hpp>

#include <array>
#include <bit>
#include "engine/model/error.h"

namespace hone {
namespace {

template <class Stored>
std::vector<float> widened(std::span<const uint8_t> bytes, int64_t count, const std::string& name) {
  require(bytes.size() == count * sizeof(Stored), "its array \"{}\" has another size than its shape says", name);
  std::vector<float> values(count);
  for (int64_t i = 0; i < count; ++i) {
    std::array<uint8_t, sizeof(Stored)> one;
    std::memcpy(one.data(), bytes.data() + i * sizeof(Stored), sizeof(Stored));
    values[i] = static_cast<float>(std::bit_cast<Stored>(one));
  }
  return values;
}

WeightsByName place_arrays(const nlohmann::json& header, std::span<const uint8_t> data) {
  require(header.is_object(), "its header lists no arrays");
  WeightsByName arrays;
  uint64_t used = 0;
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") continue;
    const auto whole = [&](const nlohmann::json& number, uint64_t most) {
      require(number.is_number_unsigned() && number.get<uint64_t>() <= most,
              "it is cut short, or its header is damaged");
      return number.get<uint64_t>();
    };
    const uint64_t end = whole(entry.at("data_offsets").at(1), data.size());
    const uint64_t begin = whole(entry.at("data_offsets").at(0), end);
    require((used += end - begin) <= data.size(), "its arrays overlap");
    Shape shape;
    for (const nlohmann::json& size : entry.at("shape")) shape.push_back(static_cast<int>(whole(size, INT32_MAX)));
    const std::string type = entry.at("dtype");
    const auto widen = type == "F32"    ? widened<float>
                       : type == "F16"  ? widened<Eigen::half>
                       : type == "BF16" ? widened<Eigen::bfloat16>
                                        : nullptr;
    if (widen) arrays[name] = {shape, widen(data.subspan(begin, end - begin), elements(shape), name)};
  }
  return arrays;
}

}  // namespace

WeightsByName parse_safetensors(const Bytes& file) {
  constexpr uint64_t kMostHeaderBytes = 1 << 24;
  uint64_t length = 0;
  if (file.size() >= sizeof length) std::memcpy(&length, file.data(), sizeof length);
  require(length > 0 && length <= kMostHeaderBytes && length <= file.size() - sizeof length,
          "it is not a safetensors file, or is cut short");
  try {
    return place_arrays(nlohmann::json::parse(file.text().substr(sizeof length, length)),
                        file.span().subspan(sizeof length + length));
  } catch (const nlohmann::json::exception&) {
    fail("its header is damaged");
  }
}

}  // namespace hone
