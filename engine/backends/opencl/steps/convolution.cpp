// Convolutions of every kind, and dense layers.
#include "engine/backends/opencl/steps.h"
#include "engine/backends/opencl/sweeps.h"

namespace hone::opencl {
namespace {

/// An input, a filter in slot 1 and an optional bias, for all samples of a call at once. Weights that are computed
/// while the model runs differ for each sample, so then the samples go one by one.
class FilterStep : public DeviceStep {
 public:
  void forward(const StepCall& call) const final {
    each_part(call, [&](const Operands& part) { apply(call.queue, part, call.how); });
  }

  void backward(const StepCall& call) const final {
    each_part(call, [&](const Operands& part) {
      mask_rows(call.queue, part.output.gradient, part.output.values, call.bounds(),
                part.samples * part.output.size / channels_, channels_, part.bias.gradient, part.bias.adds);
      differentiate(call.queue, part);
    });
  }

  bool masks() const final { return true; }

 protected:
  struct Operands {
    Slot input, filter, bias, output;
    int samples;
  };

  FilterStep(const StepSource& source, int input)
      : window_(source.meaning.mapping().window),
        images_(source.meaning.mapping().images),
        channels_(source.meaning.traits().shapes[0].back()),
        input_(input),
        bias_(source.meaning.traits().bias) {}

  virtual void apply(Queue& queue, const Operands& operands, const Finish& how) const = 0;
  /// For the input and the filter.
  virtual void differentiate(Queue& queue, const Operands& operands) const = 0;

  void set_layout(const FilterLayout& layout) {
    along_ = forward_sweep(window_, layout);
    against_ = backward_sweeps(window_, layout);
  }
  Sweep over(Sweep sweep, const Operands& operands) const {
    sweep.images = operands.samples * images_;
    return sweep;
  }

  Window window_;
  int images_;
  int channels_;
  Sweep along_{};  ///< The way of the window.
  std::vector<Sweep> against_;

 private:
  void each_part(const StepCall& call, const std::function<void(const Operands&)>& visit) const {
    const Operands all{call.inputs[input_], call.inputs[1],
                       bias_ < std::ssize(call.inputs) ? call.inputs[bias_] : Slot(), call.outputs[0],
                       call.samples()};
    if (all.filter.stride == 0 && all.bias.stride == 0 && all.input.stride != 0) return visit(all);
    for (int sample = 0; sample < call.samples(); ++sample) {
      const auto one = [&](const Slot& slot) {
        const int64_t start = int64_t{sample} * slot.stride;
        return Slot{slot.values + start, slot.gradient + start, slot.stride, slot.size,
                    slot.adds || (slot.stride == 0 && sample > 0)};
      };
      visit({one(all.input), one(all.filter), one(all.bias), one(all.output), 1});
    }
  }

  int input_;
  int bias_;
};

class ConvolutionStep : public FilterStep {
 public:
  explicit ConvolutionStep(const StepSource& source) : FilterStep(source, 0), tiling_(source.tiling()) {
    const Shape& filter = source.node.shape(1);
    const int inputs = filter.back();
    const int groups = filter.size() == 4 ? source.node.shape(0).back() / inputs : 1;
    set_layout({inputs, channels_ / groups, groups, 1, window_.taps() * inputs, inputs});
  }

 private:
  void apply(Queue& queue, const Operands& of, const Finish& how) const override {
    convolve(queue, tiling_, over(along_, of),
             {of.input.values, of.filter.values, of.bias.values, of.output.values, how});
  }

  void differentiate(Queue& queue, const Operands& of) const override {
    for (size_t phase = 0; of.input.gradient && phase < against_.size(); ++phase)
      convolve(queue, tiling_, over(against_[phase], of),
               {of.output.gradient, of.filter.values, {}, of.input.gradient, plainly(of.input.adds)});
    if (of.filter.gradient)
      correlate(queue, tiling_, over(along_, of), of.input.values, of.output.gradient, of.filter.gradient,
                of.filter.adds);
  }

  Tiling tiling_;
};

/// Its window leads from its output to its input.
template <int kInput>
class TransposedStep : public FilterStep {
 public:
  explicit TransposedStep(const StepSource& source) : FilterStep(source, kInput), tiling_(source.tiling()) {
    const int inputs = source.node.shape(1).back();
    set_layout({channels_, inputs, 1, window_.taps() * inputs, 1, inputs});
  }

 private:
  void apply(Queue& queue, const Operands& of, const Finish& how) const override {
    for (const Sweep& phase : against_)
      convolve(queue, tiling_, over(phase, of),
               {of.input.values, of.filter.values, of.bias.values, of.output.values, how});
  }

  void differentiate(Queue& queue, const Operands& of) const override {
    if (of.input.gradient)
      convolve(queue, tiling_, over(along_, of),
               {of.output.gradient, of.filter.values, {}, of.input.gradient, plainly(of.input.adds)});
    if (of.filter.gradient)
      correlate(queue, tiling_, over(along_, of), of.output.gradient, of.input.values, of.filter.gradient,
                of.filter.adds);
  }

  Tiling tiling_;
};

/// With a depth multiplier, the input's channels are first repeated, so that the kernels never see one.
class DepthwiseStep : public FilterStep {
 public:
  explicit DepthwiseStep(const StepSource& source)
      : FilterStep(source, 0), multiplier_(channels_ / source.node.shape(0).back()) {
    set_layout({channels_, channels_, 1, 1, 1, channels_});
  }

 private:
  View repeated_input(Queue& queue, const Operands& of) const {
    if (multiplier_ == 1) return of.input.values;
    const int size = of.samples * of.input.size;
    const View repeated = queue.scratch(Queue::Use::Operand, int64_t{size} * multiplier_);
    combine(queue,
            {.axes = {{size, multiplier_, 0, 1}, {multiplier_, 1}}, .target = repeated, .left = of.input.values});
    return repeated;
  }

  void sweep(Queue& queue, const Sweep& sweep, const Convolving& of) const {
    queue.launch({"depthwise.cl", "depthwise"},
                 {int64_t{sweep.images} * sweep.y.count * sweep.x.count * divide_up(channels_, 4)}, of.source,
                 of.filter, of.bias, of.target, sweep, of.how);
  }

  void apply(Queue& queue, const Operands& of, const Finish& how) const override {
    sweep(queue, over(along_, of),
          {repeated_input(queue, of), of.filter.values, of.bias.values, of.output.values, how});
  }

  void differentiate(Queue& queue, const Operands& of) const override {
    if (of.input.gradient) differentiate_input(queue, of);
    if (!of.filter.gradient) return;
    const View input = repeated_input(queue, of);
    const int lines = of.samples * images_ * window_.y.output;
    const int items = window_.taps() * divide_up(channels_, 4);
    const int span = span_for(lines, items, divide_up(64, window_.x.output));
    const int count = divide_up(lines, span);
    const View parts = queue.scratch(Queue::Use::Parts, int64_t{count} * of.filter.size);
    queue.launch({"depthwise.cl", "correlate_depthwise"}, {int64_t{count} * items}, input, of.output.gradient,
                 parts, over(along_, of), span);
    add_parts(queue, parts, count, of.filter.size, of.filter.gradient, plainly(of.filter.adds));
  }

  void differentiate_input(Queue& queue, const Operands& of) const {
    const int size = of.samples * of.input.size;
    const bool repeats = multiplier_ > 1;
    const View target =
        repeats ? queue.scratch(Queue::Use::Gradient, int64_t{size} * multiplier_) : of.input.gradient;
    for (const Sweep& phase : against_)
      sweep(queue, over(phase, of),
            {of.output.gradient, of.filter.values, {}, target, plainly(of.input.adds && !repeats)});
    if (!repeats) return;
    combine(queue, {.axes = {{size, 1, 0, multiplier_}, {multiplier_, 0, 0, 1}},
                    .target = of.input.gradient,
                    .left = target,
                    .how = plainly(of.input.adds)});
  }

  int multiplier_;
};

}  // namespace

StepMakers convolution_steps() {
  return {{"CONV_2D", make_step<ConvolutionStep>},
          {"FULLY_CONNECTED", make_step<ConvolutionStep>},
          {"DEPTHWISE_CONV_2D", make_step<DepthwiseStep>},
          {"TRANSPOSE_CONV", make_step<TransposedStep<2>>},
          {"Convolution2DTransposeBias", make_step<TransposedStep<0>>}};
}

}  // namespace hone::opencl
