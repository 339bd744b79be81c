#include "engine/format/contents.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/format/metadata.h"

namespace hone {
namespace {

std::string port_names(const std::vector<Signature::Port>& ports) {
  std::string text;
  for (const Signature::Port& port : ports) text += (text.empty() ? "" : ", ") + port.name;
  return text;
}

/// Short text, such as a runtime's version, is shown as it is.
std::string describe_entry(const NamedBytes& entry) {
  constexpr size_t kLongest = 40;
  const std::string_view all = entry.bytes.text();
  const std::string_view text = all.substr(0, all.find_last_not_of('\0') + 1);
  const bool plain = !text.empty() && text.size() <= kLongest &&
                     std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
  return plain ? fmt::format("{}: {}", entry.name, text) : fmt::format("{}, {} bytes", entry.name, all.size());
}

}  // namespace

std::vector<std::pair<std::string, std::string>> describe_contents(const Model& model) {
  std::vector<std::pair<std::string, std::string>> facts;
  if (!model.description.empty()) facts.emplace_back("Description", model.description);
  for (const Signature& signature : model.signatures)
    facts.emplace_back("Signature", fmt::format("{}({}) gives {}", signature.key, port_names(signature.inputs),
                                                port_names(signature.outputs)));
  for (const NamedBytes& entry : model.metadata) facts.emplace_back("Metadata", describe_entry(entry));
  const Description said = read_description(model);
  if (!said.mean.empty())
    facts.emplace_back("Input", fmt::format("mean {:g}, deviation {:g}", fmt::join(said.mean, " "),
                                            fmt::join(said.deviation, " ")));
  if (said.sample_rate > 0) facts.emplace_back("Input", fmt::format("{} Hz", said.sample_rate));
  for (const NamedBytes& file : model.attachments) facts.emplace_back("File inside", describe_entry(file));
  return facts;
}

}  // namespace hone
