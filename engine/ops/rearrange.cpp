// Operators that reorder or repeat the values of one input.
#include <algorithm>

#include "engine/model/error.h"
#include "engine/ops/geometry.h"
#include "engine/ops/mover.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

struct Permuting : Mover {
  using Mover::Mover;

  /// Sees the input as having shape `seen`, and takes its axes in this order.
  void permute(const Shape& seen, const std::vector<int>& order, const Shape* shape = nullptr) {
    Shape box;
    Place from;
    for (const int axis : order) {
      box.push_back(seen[axis]);
      from.strides.push_back(strides(seen)[axis]);
    }
    gather(box, from, shape ? *shape : box);
  }
};

struct Transpose : Permuting {
  explicit Transpose(const Node& node) : Permuting(node) {
    std::vector<int> order = node.integers(1, node.shape(0).size());
    for (int& axis : order) axis = resolve_axis(axis, order.size());
    for (const int axis : order) require(std::ranges::count(order, axis) == 1, "it names axis {} twice", axis);
    permute(node.shape(0), order);
  }
};

struct SpaceToDepth : Permuting {
  explicit SpaceToDepth(const Node& node) : Permuting(node) {
    const Shape& in = node.shape(0, 4);
    const int block = node.positive("block_size");
    require(node.size(0) > 0 && in[1] % block == 0 && in[2] % block == 0, "{} is not made of blocks of {}",
            to_string(in), block);
    const Shape shape{in[0], in[1] / block, in[2] / block, in[3] * block * block};
    permute({in[0], shape[1], block, shape[2], block, in[3]}, {0, 1, 3, 2, 4, 5}, &shape);
  }
};

struct DepthToSpace : Permuting {
  explicit DepthToSpace(const Node& node) : Permuting(node) {
    const Shape& in = node.shape(0, 4);
    const int block = node.positive("block_size");
    require(node.size(0) > 0 && in[3] % (int64_t{block} * block) == 0, "{} is not made of blocks of {}",
            to_string(in), block);
    const Shape shape{in[0], in[1] * block, in[2] * block, in[3] / block / block};
    permute({in[0], in[1], in[2], block, block, shape[3]}, {0, 1, 3, 2, 4, 5}, &shape);
  }
};

/// The padded or cropped image is cut into blocks, and each place within a block becomes a batch.
template <bool kToBatch>
struct SpaceAndBatch : Mover {
  explicit SpaceAndBatch(const Node& node) : Mover(node) {
    const Shape& input = node.shape(0);
    const Shape blocks = node.integers(1);
    const std::vector<int> margins = node.integers(2, 2 * blocks.size());
    const int64_t count = elements(blocks);
    require(input.size() > blocks.size() && count > 0 && count <= 1 << 16 && (kToBatch || input[0] % count == 0),
            "its blocks {} do not fit {}", to_string(blocks), to_string(input));
    Shape output = input;
    output[0] = static_cast<int>(kToBatch ? elements(Shape{input[0], static_cast<int>(count)}) : input[0] / count);
    for (size_t axis = 0; axis < blocks.size(); ++axis) {
      const int64_t margin = int64_t{margins[2 * axis]} + margins[2 * axis + 1];
      const int64_t padded = kToBatch ? input[axis + 1] + margin : int64_t{input[axis + 1]} * blocks[axis];
      require(std::min(margins[2 * axis], margins[2 * axis + 1]) >= 0 && padded % blocks[axis] == 0 &&
                  padded >= margin && padded <= kMaxElements,
              "its margins do not fit axis {}", axis + 1);
      output[axis + 1] = static_cast<int>(kToBatch ? padded / blocks[axis] : padded - margin);
    }
    elements(output);
    traits_.shapes = {output};
    node.spend(kMoveCost * static_cast<double>(count));
    mapping_.fill = 0;
    const Shape& space = kToBatch ? input : output;
    const Shape& batch = kToBatch ? output : input;
    for (int64_t place = 0; place < count; ++place) {
      Shape box = space;
      Place spread{.strides = strides(space)};
      Place packed{.strides = strides(batch), .start = place * space[0] * strides(batch)[0]};
      for (size_t axis = 0; axis < blocks.size(); ++axis) {
        const int64_t block = blocks[axis];
        const int64_t shift = place / strides(blocks)[axis] % block - margins[2 * axis];
        const int64_t skipped = shift < 0 ? (block - 1 - shift) / block : 0;
        const int64_t first = shift + skipped * block;
        box[axis + 1] = static_cast<int>(std::max<int64_t>(0, (space[axis + 1] - first + block - 1) / block));
        packed.start += skipped * packed.strides[axis + 1];
        spread.start += first * spread.strides[axis + 1];
        spread.strides[axis + 1] *= block;
      }
      move(box, kToBatch ? spread : packed, kToBatch ? packed : spread);
    }
  }
};

struct Reverse : Mover {
  explicit Reverse(const Node& node) : Mover(node) {
    const Shape& shape = node.shape(0);
    Place from{.strides = strides(shape)};
    for (const int given : node.integers(1)) {
      const int axis = resolve_axis(given, shape.size());
      from.start += (shape[axis] - 1) * from.strides[axis];
      from.strides[axis] *= -1;
    }
    gather(shape, from, shape);
  }
};

struct Tile : Mover {
  explicit Tile(const Node& node) : Mover(node) {
    Shape shape = node.shape(0);
    const std::vector<int> repeats = node.integers(1, shape.size());
    const std::vector<int64_t> steps = strides(shape);
    Shape box;
    Place from;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      box.insert(box.end(), {repeats[axis], shape[axis]});
      from.strides.insert(from.strides.end(), {0, steps[axis]});
      shape[axis] = static_cast<int>(extent(box, 2 * axis, box.size()));
    }
    gather(box, from, shape);
  }
};

/// BROADCAST_TO takes the values first, and FILL the shape.
template <int kValues>
struct Repeat : Mover {
  explicit Repeat(const Node& node) : Mover(node) {
    const Shape shape = node.integers(1 - kValues);
    require(broadcast(node.shape(kValues), shape) == shape, "{} cannot be broadcast to {}",
            to_string(node.shape(kValues)), to_string(shape));
    gather(shape, {kValues, broadcast_strides(node.shape(kValues), shape)}, shape);
  }
};

}  // namespace

Operators rearrange_operators() {
  const auto moving = [](std::string_view type, Implementation implementation) {
    return Operator{type, implementation, Category::Shape, OutputScale::SameAsInput};
  };
  return {moving("BATCH_TO_SPACE_ND", implement<SpaceAndBatch<false>, MoveKernel>()),
          moving("BROADCAST_TO", implement<Repeat<0>, MoveKernel>()),
          moving("DEPTH_TO_SPACE", implement<DepthToSpace, MoveKernel>()),
          moving("FILL", implement<Repeat<1>, MoveKernel>()),
          moving("REVERSE_V2", implement<Reverse, MoveKernel>()),
          moving("SPACE_TO_BATCH_ND", implement<SpaceAndBatch<true>, MoveKernel>()),
          moving("SPACE_TO_DEPTH", implement<SpaceToDepth, MoveKernel>()),
          moving("TILE", implement<Tile, MoveKernel>()),
          moving("TRANSPOSE", implement<Transpose, MoveKernel>())};
}

}  // namespace hone
