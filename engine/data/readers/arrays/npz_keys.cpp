#include "engine/data/readers/arrays/npz_keys.h"

#include <algorithm>

#include "engine/data/readers/arrays/npy.h"
#include "engine/data/readers/reading.h"
#include "engine/data/text.h"

namespace hone {
namespace {

using Archive = std::vector<NamedBytes>;

constexpr std::array kEndings{"", "_train", "_val", "_test"};

/// A key also finds an array inside a folder, as in the archive that zipping a folder of .npy files gives.
const NamedBytes* find_array(const Archive& files, const std::string& key) {
  auto found = std::ranges::find(files, folded(key), &NamedBytes::name);
  const auto in_folder = [&](const NamedBytes& file) { return file.name.ends_with("/" + folded(key)); };
  if (found == files.end() && std::ranges::count_if(files, in_folder) == 1)
    found = std::ranges::find_if(files, in_folder);
  return found == files.end() ? nullptr : &*found;
}

Array parse_entry(const NamedBytes& file) {
  return naming_file("array " + in_quotes(file.name), [&] { return parse_npy(file.bytes); });
}

/// `first_number` is that of the first port: people count from 0 or from 1.
std::vector<const NamedBytes*> match_ports(const Archive& files, const std::vector<ModelPort>& ports,
                                           const std::string& letter, size_t first_number, bool letter_first) {
  std::vector<const NamedBytes*> found;
  for (const ModelPort& port : ports) {
    std::vector<std::string> keys = port.names;
    keys.push_back(letter + std::to_string(found.size() + first_number));
    if (found.empty()) keys.insert(letter_first ? keys.begin() : keys.end(), letter);
    const auto key = std::ranges::find_if(keys, [&](const std::string& one) { return find_array(files, one); });
    found.push_back(key == keys.end() ? nullptr : find_array(files, *key));
  }
  return found;
}

PortArrays by_ending(const Archive& files, const std::string& key, const std::string& target_key) {
  for (const std::string ending : kEndings) {
    const NamedBytes* wanted = find_array(files, key + ending);
    if (!wanted) continue;
    PortArrays arrays{{parse_entry(*wanted)}};
    const NamedBytes* targets = target_key.empty() ? nullptr : find_array(files, target_key + ending);
    if (targets) arrays.outputs = {parse_entry(*targets)};
    if (!ending.empty()) arrays.note = fmt::format("The samples are those of the array {}.", wanted->name);
    return arrays;
  }
  std::vector<std::string> keys;
  for (const NamedBytes& file : files) keys.push_back(file.name);
  require(files.size() == 1, "it has no array named {}, but {}. Save it with numpy.savez(file, x=..., y=...)", key,
          list_of(keys));
  return {{parse_entry(files.front())}};
}

}  // namespace

PortArrays arrays_for_ports(const Archive& files, const std::vector<ModelPort>& inputs,
                            const std::vector<ModelPort>& outputs) {
  const bool plain = inputs.size() + outputs.size() <= 2;
  const size_t first_number = find_array(files, "x") || find_array(files, "x0") ? 0 : 1;
  const auto samples = match_ports(files, inputs, "x", first_number, plain);
  const bool has_ending = std::ranges::any_of(
      std::span(kEndings).subspan(1), [&](const std::string& ending) { return find_array(files, "x" + ending); });
  if (inputs.size() == 1 && (!samples[0] || (has_ending && !find_array(files, "x"))))
    return by_ending(files, "x", "y");

  PortArrays arrays;
  for (size_t port = 0; port < inputs.size(); ++port) {
    require(samples[port] != nullptr, "it has no array for input {}. Name it {}x{}", port,
            inputs[port].names.empty() ? "" : in_quotes(inputs[port].names.front()) + " or ", port + first_number);
    arrays.inputs.push_back(parse_entry(*samples[port]));
  }
  for (const NamedBytes* targets : match_ports(files, outputs, "y", 0, plain))
    arrays.outputs.push_back(targets ? std::optional(parse_entry(*targets)) : std::nullopt);
  return arrays;
}

PortArrays array_of_targets(const Archive& files) { return by_ending(files, "y", ""); }

}  // namespace hone
