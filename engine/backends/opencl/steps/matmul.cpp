#include "engine/backends/opencl/steps.h"
#include "engine/ops/geometry.h"

namespace hone::opencl {
namespace {

/// One of the three tensors of BATCH_MATMUL, as its matrices are multiplied.
struct Factor {
  int rows, columns;
  Matrices layout;
  std::vector<int> offsets;  ///< Of the matrix that belongs to each of the output's.
  int count;                 ///< Of its own matrices in a sample.

  Factor operator~() const { return {columns, rows, {layout.column, layout.row, layout.sample}, offsets, count}; }
};

Factor factor_of(const Shape& shape, const Shape& output, bool constant, bool transposed) {
  const Shape own(shape.begin(), shape.end() - 2);
  const Shape all(output.begin(), output.end() - 2);
  const int rows = shape[shape.size() - 2];
  Factor factor{rows, shape.back(), {shape.back(), 1, constant ? 0 : static_cast<int>(elements(shape))}};
  factor.count = static_cast<int>(elements(own));
  if (elements(all) > 0)
    Walk(all, {broadcast_strides(own, all)}).each([&](int64_t index, int64_t, int64_t) {
      factor.offsets.push_back(static_cast<int>(index) * rows * shape.back());
    });
  return transposed ? ~factor : factor;
}

/// target = left x right, summed wherever the target is broadcast or a constant.
class Multiplication {
 public:
  Multiplication(Queue& queue, const Factor& left, const Factor& right, const Factor& target) {
    std::multimap<int, size_t> by_target;
    for (size_t index = 0; index < target.offsets.size(); ++index) by_target.emplace(target.offsets[index], index);
    std::vector<int> pairs;
    for (const auto& [offset, index] : by_target)
      pairs.insert(pairs.end(), {left.offsets[index], right.offsets[index]});
    pairs_ = queue.upload<int>(pairs);
    const int terms = static_cast<int>(by_target.size()) / std::max(1, target.count);
    products_ = {target.rows, target.columns, left.columns, target.count, terms,
                 1,           left.layout,    right.layout, target.layout};
  }

  void operator()(const StepCall& call, const View& left, const View& right, const View& target,
                  const Finish& how) const {
    constexpr int kTile = 16;
    Products products = products_;
    const bool shared = products.target.sample == 0;
    if (shared) products.samples = call.samples();
    const int64_t tiles =
        int64_t{divide_up(products.rows, kTile)} * divide_up(products.columns, kTile) * products.count;
    call.queue.launch({"matmul.cl", "multiply"}, {tiles * (shared ? 1 : call.samples()) * kGroupSize}, left, right,
                      pairs_, target, products, how);
  }

 private:
  View pairs_;
  Products products_{};
};

class MatMulStep : public DeviceStep {
 public:
  explicit MatMulStep(const StepSource& source)
      : MatMulStep(source.queue, operand(source, 0, "adj_x"), operand(source, 1, "adj_y"),
                   factor_of(source.meaning.traits().shapes[0], source.meaning.traits().shapes[0], false, false)) {}

  void forward(const StepCall& call) const override {
    output_(call, call.inputs[0].values, call.inputs[1].values, call.outputs[0].values, call.how);
  }

  void backward(const StepCall& call) const override {
    const Slot& left = call.inputs[0];
    const Slot& right = call.inputs[1];
    if (left.gradient) by_left_(call, call.outputs[0].gradient, right.values, left.gradient, plainly(left.adds));
    if (right.gradient) by_right_(call, left.values, call.outputs[0].gradient, right.gradient, plainly(right.adds));
  }

 private:
  MatMulStep(Queue& queue, const Factor& left, const Factor& right, const Factor& output)
      : output_(queue, left, right, output),
        by_left_(queue, output, ~right, left),
        by_right_(queue, ~left, output, right) {}

  static Factor operand(const StepSource& source, size_t slot, std::string_view option) {
    return factor_of(source.node.shape(slot), source.meaning.traits().shapes[0], source.node.constant(slot),
                     source.node.options().flag(option));
  }

  Multiplication output_, by_left_, by_right_;
};

}  // namespace

StepMakers matmul_steps() { return {{"BATCH_MATMUL", make_step<MatMulStep>}}; }

}  // namespace hone::opencl
