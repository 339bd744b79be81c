#include "engine/format/sparse.h"

#include <tflite_generated.h>

#include <algorithm>

#include "engine/model/error.h"

namespace hone {
namespace {

/// One level of the traversal: a dimension of the tensor, or of a block within it.
struct Level {
  int extent = 0;
  int64_t stride = 0;
  bool compressed = false;
  std::vector<int> segments;
  std::vector<int> indices;
};

std::vector<int> index_values(const schema::SparseIndexVectorUnion& vector) {
  if (const auto* wide = vector.AsInt32Vector()) return wide->values;
  if (const auto* half = vector.AsUint16Vector()) return {half->values.begin(), half->values.end()};
  if (const auto* narrow = vector.AsUint8Vector()) return {narrow->values.begin(), narrow->values.end()};
  return {};
}

void require_sound(bool condition, const Tensor& tensor) {
  require(condition, "the sparse layout of tensor \"{}\" does not fit its shape", tensor.name);
}

std::vector<Level> levels_of(const Tensor& tensor, const schema::SparsityParametersT& sparsity) {
  const size_t rank = tensor.shape.size();
  const std::vector<int>& order = sparsity.traversal_order;
  require_sound(order.size() == rank + sparsity.block_map.size() && order.size() == sparsity.dim_metadata.size() &&
                    order.size() <= 2 * rank,
                tensor);
  Shape extents = tensor.shape;
  std::vector<int64_t> steps = strides(tensor.shape);
  for (const int axis : sparsity.block_map) {
    const size_t level = std::ranges::find(order, static_cast<int>(extents.size())) - order.begin();
    require_sound(level < order.size() && static_cast<size_t>(axis) < rank, tensor);
    const int block = sparsity.dim_metadata[level]->dense_size;
    require_sound(block > 0 && extents[axis] % block == 0, tensor);
    extents.push_back(block);
    steps.push_back(steps[axis]);
    extents[axis] /= block;
    steps[axis] *= block;
  }
  std::vector<Level> levels;
  for (size_t level = 0; level < order.size(); ++level) {
    require_sound(static_cast<size_t>(order[level]) < order.size() && std::ranges::count(order, order[level]) == 1,
                  tensor);
    const schema::DimensionMetadataT& dimension = *sparsity.dim_metadata[level];
    levels.push_back({extents[order[level]], steps[order[level]],
                      dimension.format == schema::DimensionType::SPARSE_CSR, index_values(dimension.array_segments),
                      index_values(dimension.array_indices)});
  }
  return levels;
}

}  // namespace

Bytes densify(const Tensor& tensor, const schema::SparsityParameters& sparsity) {
  const int64_t count = elements(tensor.shape);
  // Where each node of the current level starts in the dense array. After the last level, the nodes are the values.
  std::vector<int64_t> starts{0};
  const std::vector<Level> levels =
      levels_of(tensor, *std::unique_ptr<schema::SparsityParametersT>(sparsity.UnPack()));
  // Each node has a segment in a later level, or leads to a value.
  size_t most_nodes = tensor.data.size();
  for (const Level& level : levels) most_nodes = std::max(most_nodes, level.segments.size());
  for (const Level& level : levels) {
    require_sound(!level.compressed || level.segments.size() > starts.size(), tensor);
    std::vector<int64_t> next;
    for (size_t node = 0; node < starts.size(); ++node) {
      const int first = level.compressed ? level.segments[node] : 0;
      const int last = level.compressed ? level.segments[node + 1] : level.extent;
      require_sound(first >= 0 && first <= last && last - first <= level.extent &&
                        next.size() + (last - first) <= most_nodes &&
                        (!level.compressed || last <= std::ssize(level.indices)),
                    tensor);
      for (int entry = first; entry < last; ++entry) {
        const int index = level.compressed ? level.indices[entry] : entry;
        require_sound(index >= 0 && index < level.extent, tensor);
        next.push_back(starts[node] + index * level.stride);
      }
    }
    starts = std::move(next);
  }
  const size_t width = size_of(tensor.type);
  require_sound(starts.size() * width <= tensor.data.size(), tensor);
  std::vector<uint8_t> dense(count * width);
  for (size_t i = 0; i < starts.size(); ++i)
    std::copy_n(tensor.data.data() + i * width, width, &dense[starts[i] * width]);
  return Bytes(std::move(dense));
}

}  // namespace hone
