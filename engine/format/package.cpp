#include "engine/format/package.h"

#include <nlohmann/json.hpp>

#include "engine/format/bundle.h"
#include "engine/format/text_file.h"
#include "engine/model/error.h"

namespace hone {

bool is_package(const Path& path) {
  std::error_code ignored;
  return is_regular_file(path / "metadata/MANIFEST", ignored);
}

Path model_file_of(const Path& path) {
  Path outer;
  for (const Path& part : path) {
    std::error_code ignored;
    if (is_bundle(outer /= part) && is_regular_file(outer, ignored)) return outer;
  }
  if (!is_package(path)) return path;
  const Path manifest = path / "metadata/MANIFEST";
  std::string name;
  try {
    name = nlohmann::json::parse(decode_text(read_file(manifest, 1 << 20))).at("models").at(0);
  } catch (const nlohmann::json::exception& error) {
    fail("cannot open {}: {}. It needs a list \"models\" of file names", manifest.string(), error.what());
  }
  // The system would read the name only up to a null character.
  std::error_code unreachable;
  const Path inner = name.find('\0') == name.npos ? proximate(path / name, path, unreachable) : Path();
  require(!inner.empty() && *inner.begin() != ".." && inner != ".",
          "{} names \"{}\", which lies outside its package. Name a file in the package", manifest.string(),
          name.c_str());
  return path / name;
}

}  // namespace hone
