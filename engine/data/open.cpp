#include "engine/data/open.h"

#include "engine/data/array_dataset.h"
#include "engine/data/reading.h"

namespace hone {

Dataset open_dataset(const DataRequest& request, const DataShapes& shapes, const Progress& progress) {
  require(elements(shapes.input) > 0, "the model's input {} holds no values", to_string(shapes.input));
  return open_arrays(request, shapes, progress);
}

uint64_t fingerprint(const Dataset& dataset) {
  std::vector<uint64_t> hashes = dataset.hashes;
  if (dataset.targets) {
    std::vector<float> target(elements(dataset.targets->shape()));
    for (size_t index = 0; index < dataset.size(); ++index) {
      dataset.targets->read(index, target);
      hashes.push_back(hash_of(target));
    }
  }
  for (const std::string& name : dataset.class_names) hashes.push_back(content_hash(to_bytes(name).span()));
  return content_hash(Bytes(std::move(hashes)).span());
}

}  // namespace hone
