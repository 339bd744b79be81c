// Operators that are a formula of formulas.cl, over inputs that may be broadcast.
#include "engine/backends/opencl/steps.h"
#include "engine/ops/geometry.h"

namespace hone::opencl {
namespace {

class UnaryStep : public DeviceStep {
 public:
  explicit UnaryStep(const StepSource& source) : formula_(source.node.operation.type) {
    const Options& options = source.node.options();
    if (formula_ == "GELU" && options.flag("approximate")) formula_ = "APPROXIMATE_GELU";
    if (formula_ == "LEAKY_RELU") parameter_ = options.real("alpha");
    if (formula_ == "ABS") std::tie(formula_, parameter_) = std::pair("LEAKY_RELU", -1);
    // These only clamp, which the call does.
    if (formula_.starts_with("RELU") || formula_ == "QUANTIZE" || formula_ == "CAST") formula_ = "COPY";
  }

  void forward(const StepCall& call) const override {
    combine(call.queue, {.formula = formula_,
                         .axes = {flat(int64_t{call.samples()} * call.outputs[0].size)},
                         .target = call.outputs[0].values,
                         .left = call.inputs[0].values,
                         .how = call.how,
                         .parameter = parameter_});
  }

  void backward(const StepCall& call) const override {
    const Slot& input = call.inputs[0];
    const Slot& output = call.outputs[0];
    combine(call.queue, {formula_ == "COPY" ? "ADD_left" : formula_ + "_left",
                         {flat(int64_t{call.samples()} * output.size)},
                         input.gradient,
                         output.gradient,
                         input.values,
                         output.values,
                         plainly(input.adds),
                         parameter_});
  }

 private:
  std::string formula_;
  float parameter_ = 0;
};

class BinaryStep : public DeviceStep {
 public:
  explicit BinaryStep(const StepSource& source) : formula_(source.node.operation.type) {
    const Shape& shape = source.meaning.traits().shapes[0];
    const std::vector<int64_t> own = strides(shape);
    const std::vector<int64_t> left = broadcast_strides(source.node.shape(0), shape);
    const std::vector<int64_t> right = broadcast_strides(source.node.shape(1), shape);
    for (size_t axis = 0; axis < shape.size(); ++axis)
      axes_.push_back({shape[axis], 0, static_cast<int>(own[axis]), static_cast<int>(left[axis]),
                       static_cast<int>(right[axis])});
  }

  void forward(const StepCall& call) const override {
    run(call, formula_, &BoxAxis::errors, call.outputs[0].values, call.how);
  }

  void backward(const StepCall& call) const override {
    const Slot& left = call.inputs[0];
    const Slot& right = call.inputs[1];
    if (left.gradient) run(call, formula_ + "_left", &BoxAxis::left, left.gradient, plainly(left.adds));
    if (right.gradient) run(call, formula_ + "_right", &BoxAxis::right, right.gradient, plainly(right.adds));
  }

 private:
  /// The target is laid out `like` one of the operands.
  void run(const StepCall& call, const std::string& formula, int BoxAxis::*like, const View& target,
           const Finish& how) const {
    std::vector<BoxAxis> axes{
        {call.samples(), 0, call.outputs[0].stride, call.inputs[0].stride, call.inputs[1].stride}};
    axes.insert(axes.end(), axes_.begin(), axes_.end());
    for (BoxAxis& axis : axes) axis.target = axis.*like;
    combine(call.queue,
            {formula, axes, target, call.outputs[0].gradient, call.inputs[0].values, call.inputs[1].values, how});
  }

  std::string formula_;
  std::vector<BoxAxis> axes_;  ///< Of one sample. The output has the strides of the errors.
};

}  // namespace

StepMakers elementwise_steps() {
  StepMakers makers;
  for (const char* type : {"ABS",         "CAST",         "COS",      "ELU", "EXP",      "GELU",   "HARD_SWISH",
                           "LEAKY_RELU",  "LOG",          "LOGISTIC", "NEG", "QUANTIZE", "RELU",   "RELU6",
                           "RELU_0_TO_1", "RELU_N1_TO_1", "RSQRT",    "SIN", "SQRT",     "SQUARE", "TANH"})
    makers[type] = make_step<UnaryStep>;
  for (const char* type : {"ADD", "DIV", "MAXIMUM", "MINIMUM", "MUL", "POW", "PRELU", "SQUARED_DIFFERENCE", "SUB"})
    makers[type] = make_step<BinaryStep>;
  return makers;
}

}  // namespace hone::opencl
