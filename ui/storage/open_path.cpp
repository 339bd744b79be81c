#include "ui/storage/open_path.h"

#include "engine/format/model_file.h"
#include "engine/format/package.h"
#include "engine/model/error.h"
#include "ui/storage/storage.h"

namespace hone::ui {

Opened open_path(const Path& path, const Settings& overrides) {
  Path place = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  if (extension_of(place) == ".json" && is_project(place.parent_path())) place = place.parent_path();
  Opened result;
  if (std::filesystem::is_directory(place) && !is_package(place)) {
    require(is_project(place), "{} is a folder without a project. Open a .tflite or .circle model first.",
            place.string());
    result.project = open_project(place);
    require_model(result.project);
    result.model = read_model(result.project.settings.model);
  } else {
    result.model = read_model(place);
    result.project.folder = default_project(place);
    if (is_project(result.project.folder)) result.project = open_project(result.project.folder);
    result.project.settings.model = place;
  }
  result.project.settings.overrule(overrides);
  return result;
}

}  // namespace hone::ui
