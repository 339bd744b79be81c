#include "engine/backends/opencl/steps.h"

namespace hone::opencl {
namespace {

class SoftmaxStep : public DeviceStep {
 public:
  explicit SoftmaxStep(const StepSource& source)
      : classes_(source.node.shape(0).back()),
        lanes_(lanes_for(classes_)),
        logarithm_(source.node.operation.type == "LOG_SOFTMAX"),
        beta_(logarithm_ ? 1 : source.node.options().real("beta")) {}

  void forward(const StepCall& call) const override {
    call.queue.launch({"classes.cl", "softmax"}, {int64_t{rows(call)} * lanes_}, call.inputs[0].values,
                      call.outputs[0].values, rows(call), classes_, lanes_, beta_, logarithm_, call.how);
  }

  void backward(const StepCall& call) const override {
    call.queue.launch({"classes.cl", "softmax_gradient"}, {int64_t{rows(call)} * lanes_}, call.outputs[0].values,
                      call.outputs[0].gradient, call.inputs[0].gradient, rows(call), classes_, lanes_, beta_,
                      logarithm_, plainly(call.inputs[0].adds));
  }

 private:
  int rows(const StepCall& call) const { return call.samples() * call.outputs[0].size / classes_; }

  int classes_;
  int lanes_;
  int logarithm_;
  float beta_;
};

}  // namespace

StepMakers softmax_steps() {
  return {{"LOG_SOFTMAX", make_step<SoftmaxStep>}, {"SOFTMAX", make_step<SoftmaxStep>}};
}

}  // namespace hone::opencl
