#include "engine/format/package.h"

#include <nlohmann/json.hpp>

#include "engine/model/error.h"

namespace hone {

Path model_file_of(const Path& path) {
  const Path manifest = path / "metadata/MANIFEST";
  std::error_code ignored;
  if (!is_regular_file(manifest, ignored)) return path;
  std::string name;
  try {
    name = nlohmann::json::parse(read_file(manifest, 1 << 20).text()).at("models").at(0);
  } catch (const nlohmann::json::exception& error) {
    fail("cannot open {}: {}. It needs a list \"models\" of file names", manifest.string(), error.what());
  }
  require(*proximate(path / name, path).begin() != "..", "{} names \"{}\", which lies outside its package",
          manifest.string(), name);
  return path / name;
}

}  // namespace hone
