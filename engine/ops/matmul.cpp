#include "engine/kernels/matrices.h"
#include "engine/kernels/walk.h"
#include "engine/model/error.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class BatchMatMul : public Meaning {
 public:
  explicit BatchMatMul(const Node& node)
      : Meaning(node), left_(matrix_of(node, 0, "adj_x")), right_(matrix_of(node, 1, "adj_y")) {
    require(left_.columns == right_.rows, "{} cannot be multiplied by {}", to_string(node.shape(0)),
            to_string(node.shape(1)));
    const Shape lefts(node.shape(0).begin(), node.shape(0).end() - 2);
    const Shape rights(node.shape(1).begin(), node.shape(1).end() - 2);
    Shape shape = broadcast(lefts, rights);
    pairs_ = Walk(shape, {strides(shape), broadcast_strides(lefts, shape), broadcast_strides(rights, shape)});
    shape.insert(shape.end(), {left_.rows, right_.columns});
    traits_.shapes = {shape};
    traits_.weights = {0, 1};
    traits_.macs = elements(shape) * left_.columns;
    // Any of the three matrices may have to be transposed.
    traits_.scratch = std::max({start(left_, 1), start(right_, 1), int64_t{left_.rows} * right_.columns});
  }

 protected:
  static Matrix matrix_of(const Node& node, size_t slot, std::string_view option) {
    const Shape& shape = node.shape(slot);
    require(shape.size() >= 2, "its input {} is no matrix", to_string(shape));
    const Matrix stored{nullptr, shape[shape.size() - 2], shape.back()};
    return node.options().flag(option) ? ~stored : stored;
  }

  static int64_t start(const Matrix& matrix, int64_t index) { return index * matrix.rows * matrix.columns; }
  Matrix left_;
  Matrix right_;
  Walk pairs_;  ///< Over the output's matrices, with the index of each operand's.
};

class BatchMatMulKernel : public KernelOf<BatchMatMul> {
 public:
  using KernelOf::KernelOf;

 private:
  static Matrix at(Matrix matrix, const float* values, int64_t index) {
    matrix.values = values + start(matrix, index);
    return matrix;
  }

  void forward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      pairs_.each([&](int64_t index, int64_t a, int64_t b) {
        multiply(at(left_, call.inputs[0].at(sample), a), at(right_, call.inputs[1].at(sample), b),
                 call.outputs[0].at(sample) + index * left_.rows * right_.columns, false, call.scratch,
                 call.threads);
      });
    }
  }

  /// Adds one x other to a gradient that is laid out like `like`.
  static void add_product(const Call& call, const Matrix& like, Matrix one, Matrix other, float* gradient) {
    multiply(like.transposed ? ~other : one, like.transposed ? ~one : other, gradient, true, call.scratch,
             call.threads);
  }

  void backward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      pairs_.each([&](int64_t index, int64_t a, int64_t b) {
        const Matrix errors = at({nullptr, left_.rows, right_.columns}, call.outputs[0].gradient_at(sample), index);
        if (call.inputs[0].gradient) {
          add_product(call, left_, errors, ~at(right_, call.inputs[1].at(sample), b),
                      call.inputs[0].gradient_at(sample) + start(left_, a));
        }
        if (call.inputs[1].gradient) {
          add_product(call, right_, ~at(left_, call.inputs[0].at(sample), a), errors,
                      call.inputs[1].gradient_at(sample) + start(right_, b));
        }
      });
    }
  }
};

}  // namespace

Operators matmul_operators() {
  return {{"BATCH_MATMUL", implement<BatchMatMul, BatchMatMulKernel>(), Category::Dense, OutputScale::Calibrated}};
}

}  // namespace hone
