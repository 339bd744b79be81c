#include "engine/format/bundle.h"

#include <fmt/format.h>
#include <algorithm>

#include "engine/format/zip.h"
#include "engine/model/past_limit.h"

namespace hone {
namespace {

constexpr uint64_t kMaxBundleBytes = uint64_t{1} << 31;

/// `room` is what may yet be unpacked.
void collect_models(const Bytes& archive, const std::string& prefix, int depth, uint64_t& room,
                    std::vector<NamedBytes>& models) {
  constexpr int kMostDepth = 4;
  require_within(depth <= kMostDepth, "its archives are nested deeper than the limit of {}", kMostDepth);
  const std::vector<NamedBytes> files = read_zip(archive, room);
  for (const NamedBytes& file : files) room -= file.bytes.size();
  for (const NamedBytes& file : files) {
    if (is_bundle(file.name)) collect_models(file.bytes, prefix + file.name + "/", depth + 1, room, models);
    if (extension_of(file.name) == ".tflite") models.push_back({prefix + file.name, file.bytes});
  }
}

std::vector<NamedBytes> models_in(const Bytes& archive) {
  std::vector<NamedBytes> models;
  uint64_t room = kMaxBundleBytes;
  collect_models(archive, "", 1, room, models);
  std::ranges::stable_sort(models, std::greater(), [](const NamedBytes& model) { return model.bytes.size(); });
  return models;
}

}  // namespace

bool is_bundle(const Path& path) { return extension_of(path) == ".task"; }

std::vector<std::string> bundled_models(const Bytes& archive) {
  std::vector<std::string> names;
  for (const NamedBytes& model : models_in(archive)) names.push_back(model.name);
  return names;
}

std::string choose_member(const Bytes& archive, const std::string& wanted) {
  const std::vector<std::string> names = bundled_models(archive);
  require(!names.empty(), "its archive holds no .tflite file");
  require(wanted.empty() || std::ranges::count(names, wanted) > 0, "its models are {}", fmt::join(names, ", "));
  return wanted.empty() ? names.front() : wanted;
}

Bytes read_member(const Bundle& bundle) {
  const std::vector<NamedBytes> models = models_in(bundle.archive);
  const auto found = std::ranges::find(models, bundle.member, &NamedBytes::name);
  require(found != models.end(), "the bundle has no {}", bundle.member);
  return found->bytes;
}

Bytes replace_member(const Bundle& bundle, const Bytes& model) {
  std::vector<NamedBytes> files = read_zip(bundle.archive, kMaxBundleBytes);
  for (NamedBytes& file : files) {
    if (file.name == bundle.member) {
      file.bytes = model;
    } else if (is_bundle(file.name) && bundle.member.starts_with(file.name + "/")) {
      file.bytes = replace_member({file.bytes, bundle.member.substr(file.name.size() + 1)}, model);
    }
  }
  return write_zip(files);
}

}  // namespace hone
