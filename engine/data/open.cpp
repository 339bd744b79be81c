#include "engine/data/open.h"

#include <algorithm>

#include "engine/data/array_dataset.h"
#include "engine/data/masks.h"
#include "engine/data/photo.h"
#include "engine/data/photo_dataset.h"
#include "engine/data/photo_list.h"
#include "engine/data/reading.h"
#include "engine/data/table_dataset.h"
#include "engine/data/text.h"
#include "engine/data/text_targets.h"

namespace hone {
namespace {

bool is_text(const Path& path) { return is_table(path) || extension_of(path) == ".txt"; }

Dataset open_folder(const DataRequest& request, const DataShapes& shapes, const Progress& progress) {
  const std::vector<Listed> files = list_folder(request.path);
  if (holds_masks(files)) return open_masked_photos(files, request, shapes, progress);
  const auto photos = std::ranges::count_if(files, is_photo, &Listed::path);
  const auto tables = std::ranges::count_if(files, is_table, &Listed::path);
  require(photos + tables > 0, "{} holds no photos and no .csv or .tsv tables. For arrays, give the file itself",
          request.path.string());
  Dataset dataset;
  if (tables > photos) {
    const auto chosen = choose_files(request.path, files, is_table, "table", dataset.skipped);
    return open_tables(chosen, request, shapes, std::move(dataset), progress);
  }
  require(request.targets.empty(),
          "photos take their classes from their folders. Leave out --targets, or give a CSV of paths and labels as "
          "--data");
  const auto chosen = choose_files(request.path, files, is_photo, "photo", dataset.skipped);
  return open_photos(chosen, request, shapes, std::move(dataset), progress);
}

/// `request.targets` names columns.
Dataset open_text(const DataRequest& request, const DataShapes& shapes, const Progress& progress) {
  // A model of rows or windows has no use for a column of file names, and is spared a second reading.
  const bool pictures = request.features.empty() && sample_shape(shapes.input).size() > 1;
  Dataset dataset;
  const auto photos = pictures ? read_photo_list(request, dataset) : std::nullopt;
  return photos ? open_photos(*photos, request, shapes, std::move(dataset), progress)
                : open_tables({{request.path}}, request, shapes, {}, progress);
}

Dataset open_file(DataRequest request, const DataShapes& shapes, const Progress& progress) {
  std::error_code ignored;
  const bool text = is_text(request.path);
  const bool targets_file = !request.targets.empty() && (!text || is_regular_file(Path(request.targets), ignored));
  const DataRequest original = request;
  if (text && targets_file) request.targets.clear();

  Dataset dataset = text                     ? open_text(request, shapes, progress)
                    : is_photo(request.path) ? open_photos({{request.path, request.path.filename().string()}},
                                                           request, shapes, {}, progress)
                                             : open_arrays(request, shapes, progress);
  if (targets_file) {
    if (!dataset.skipped.empty()) {
      fail(
          "{} has rows that are left out, so {} cannot be matched to it. One is {}: {}. Mend them, or put the "
          "targets in a column",
          request.path.string(), original.targets, dataset.skipped.front().name, dataset.skipped.front().reason);
    }
    dataset.class_names.clear();
    is_text(original.targets) ? read_text_targets(original, dataset)
                              : read_array_targets(original.targets, shapes, dataset);
  }
  if (dataset.targets && dataset.targets->size() != dataset.size()) {
    fail("{} has {}, but {} has {}. Give one target for each input", request.path.string(),
         count_of(dataset.size(), "input"), targets_file ? original.targets : "it",
         count_of(dataset.targets->size(), "target"));
  }
  return dataset;
}

}  // namespace

Dataset open_dataset(const DataRequest& request, const DataShapes& shapes, const Progress& progress) {
  require(elements(shapes.input) > 0, "the model's input {} holds no values", to_string(shapes.input));
  std::error_code ignored;
  require(exists(request.path, ignored), "there is no file or folder {}. Check the path", request.path.string());
  return is_directory(request.path, ignored) ? open_folder(request, shapes, progress)
                                             : open_file(request, shapes, progress);
}

uint64_t fingerprint(const Dataset& dataset) {
  std::vector<uint64_t> hashes = dataset.hashes;
  std::vector<std::shared_ptr<const Samples>> parts = dataset.more_targets;
  parts.insert(parts.begin(), dataset.targets);
  if (dataset.targets) {
    const auto targets = join_samples(parts);
    std::vector<float> target(elements(targets->shape()));
    for (size_t index = 0; index < dataset.size(); ++index) {
      targets->read(index, target);
      hashes.push_back(hash_of(target));
    }
  }
  for (const std::string& name : dataset.class_names) hashes.push_back(content_hash(to_bytes(name).span()));
  return content_hash(Bytes(std::move(hashes)).span());
}

}  // namespace hone
