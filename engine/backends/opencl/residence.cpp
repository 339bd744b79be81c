#include "engine/backends/opencl/residence.h"

#include "engine/backends/opencl/program.h"
#include "engine/backends/runner.h"

namespace hone::opencl {
namespace {

LossKind kind_of(Loss loss) {
  switch (loss) {
    case Loss::CrossEntropy: return kCrossEntropy;
    case Loss::BinaryCrossEntropy: return kBinaryCrossEntropy;
    case Loss::MeanAbsolute: return kMeanAbsolute;
    case Loss::Huber: return kHuber;
    default: return kMeanSquared;
  }
}

/// A trained filter that is rounded.
struct Rounding {
  int64_t offset;
  RoundingRule rule;
  View before;
};

Rounding load_rounding(Queue& queue, const WeightStorage& storage, const Parameter& parameter) {
  const auto size = static_cast<int>(parameter.size / storage.channels);
  Rounding rounding{parameter.offset,
                    {.channels = storage.channels,
                     .run = storage.channels == 1 ? size : static_cast<int>(storage.run),
                     .size = size,
                     .parts = std::min(512, divide_up(size, span_for(size, storage.channels, 32))),
                     .symmetric = storage.type == DataType::Int8,
                     .nibbles = storage.packing == Packing::Nibbles,
                     .half_scales = storage.block > 0}};
  if (std::ssize(storage.before.scales) != storage.channels) return rounding;
  std::vector<float> before;
  for (int channel = 0; channel < storage.channels; ++channel)
    before.insert(before.end(),
                  {storage.before.scales[channel], static_cast<float>(storage.before.zero_points[channel])});
  rounding.before = queue.upload<float>(before);
  return rounding;
}

class OpenClResidence : public Residence {
 public:
  OpenClResidence(const Device& device, const Plan& plan, const HostMemory& host)
      : plan_(plan),
        host_(host),
        objectives_(objectives(plan.request)),
        losses_(objectives_.size() * plan.request.batch),
        queue_(device),
        transfers_(device),
        loss_sums_(queue_.zeros(kSums * std::ssize(losses_))) {
    for (const WeightStorage& storage : host.storage()) {
      const int parameter = plan.values[storage.tensor].parameter;
      if (parameter != kNone) roundings_.push_back(load_rounding(queue_, storage, plan.parameters[parameter]));
    }
  }

  void write(PlanArray which, int64_t at, std::span<const float> values) override {
    queue_.write(array(which) + at, values.data(), values.size());
  }
  void read(PlanArray which, int64_t at, std::span<float> values) override {
    queue_.read(array(which) + at, values);
  }
  void wait() override { queue_.wait(); }

  std::unique_ptr<Program> load(const Segment& segment) override {
    return load_program(
        queue_, plan_, segment, [this](int tensor) { return slot_of(tensor); }, [this] { return tiling(); });
  }

  void send(const Batch& batch, bool with_targets) override {
    input_floats_ = static_cast<int>(batch.input_floats);
    target_floats_ = static_cast<int>(batch.target_floats);
    if (!inputs_) inputs_ = queue_.allocate(plan_.request.batch * batch.input_floats);
    if (!targets_ && with_targets) targets_ = queue_.allocate(plan_.request.batch * batch.target_floats);
    // Meanwhile the other queue may still be in the last batch's backward pass, or in its update.
    transfers_.write(inputs_, batch.inputs.data(), batch.size * batch.input_floats);
    if (with_targets) transfers_.write(targets_, batch.targets.data(), batch.size * batch.target_floats);
    transfers_.wait();
  }

  void take_inputs(const Shard& shard) override {
    View from = inputs_ + int64_t{shard.start} * input_floats_;
    for (const int tensor : plan_.request.inputs) {
      const Slot input = slot_of(tensor);
      const Tensor& stored = plan_.graph.tensors[tensor];
      const auto range = plan_.request.arithmetic == Arithmetic::Float ? std::nullopt : real_range(stored);
      combine(queue_, {.axes = {{shard.samples, input.size, 0, input_floats_}, {input.size, 1, 0, 1}},
                       .target = input.values,
                       .left = from,
                       .how = range ? Finish{1, false, range->first, range->second, stored.quantization.scales[0]}
                                    : plainly()});
      from = from + input.size;
    }
  }

  void measure_loss(size_t objective, const LossFormula& formula, int64_t target_at, const Shard& shard,
                    std::optional<float> scale) override {
    const Slot values = slot_of(objectives_[objective]->tensor);
    const LossRule rule{kind_of(formula.loss),
                        static_cast<int>(formula.answers),
                        static_cast<int>(formula.layout.positions()),
                        formula.layout.classes,
                        static_cast<int>(formula.layout.inner),
                        formula.beta,
                        formula.smoothing,
                        formula.factor,
                        formula.soft_targets,
                        target_floats_,
                        scale.value_or(0)};
    View& class_weights = class_weights_[formula.class_weights];
    if (!class_weights && !formula.class_weights.empty())
      class_weights = queue_.upload<float>(formula.class_weights);
    const int64_t rows = int64_t{shard.samples} * rule.positions;
    const int lanes = lanes_for(rule.classes);
    const View parts = queue_.scratch(Queue::Use::Parts, kSums * rows);
    queue_.launch({"classes.cl", "measure_loss"}, {rows * lanes}, values.values,
                  targets_ + (int64_t{shard.start} * target_floats_ + target_at), class_weights,
                  scale ? values.gradient : View(), parts, rule, shard.samples, lanes);
    add_parts(queue_, parts, rule.positions, kSums,
              loss_sums_ + kSums * (static_cast<int64_t>(objective) * plan_.request.batch + shard.start), plainly(),
              shard.samples);
  }

  void request_losses() override {
    cl_event event = nullptr;
    queue_.device().check(
        clEnqueueReadBuffer(queue_.id(), loss_sums_.buffer.get(), CL_FALSE, 0, losses_.size() * sizeof(LossSums),
                            losses_.data(), 0, nullptr, &event),
        "computing");
    arrival_ = own(event, clReleaseEvent);
    flush();
  }

  std::span<const LossSums> await_losses() override {
    flush();
    cl_event event = arrival_.get();
    queue_.device().check(clWaitForEvents(1, &event), "computing");
    return losses_;
  }

  void update(const Update& update, float clip_norm, int samples) override {
    const auto weights = static_cast<int>(plan_.weight_floats);
    const View squares = clip_norm > 0 ? queue_.scratch(Queue::Use::Operand, 1) : View();
    if (squares) combine(queue_, {"SQUARE", {{weights, 0, 0, 1}}, squares, {}, array(PlanArray::Gradients)});
    const UpdateRule rule{update.adam,    update.rate,
                          update.beta1,   update.beta2,
                          update.epsilon, update.l2,
                          update.keep,    clip_norm,
                          weights,        static_cast<int>(plan_.parameter_floats),
                          kEstimateShare, static_cast<float>(samples)};
    queue_.launch({"weights.cl", "update"}, {plan_.parameter_floats}, array(PlanArray::Parameters),
                  array(PlanArray::Gradients), array(PlanArray::FirstMoments), array(PlanArray::SecondMoments),
                  squares, rule);
    flush();
  }

  void add_to_sum(bool restarts) override { copy_parameters(PlanArray::Sum, !restarts); }

  void round_parameters() override {
    if (host_.storage().empty()) return;
    copy_parameters(PlanArray::Rounded, false);
    for (const auto& [offset, rule, before] : roundings_) {
      const Range range{int64_t{rule.channels} * rule.parts};
      const View weights = array(PlanArray::Parameters) + offset;
      const View extremes = queue_.scratch(Queue::Use::Parts, 2 * range.items);
      queue_.launch({"weights.cl", "find_extremes"}, range, weights, extremes, rule);
      queue_.launch({"weights.cl", "round_weights"}, range, weights, extremes, before,
                    array(PlanArray::Rounded) + offset, rule);
    }
    flush();
  }

 private:
  static constexpr int kSums = sizeof(LossSums) / sizeof(float);

  /// A driver may hold work back until it is told that no more is coming for now.
  void flush() { queue_.device().check(clFlush(queue_.id()), "computing"); }

  const View& array(PlanArray which) {
    View& view = arrays_[which == PlanArray::Rounded && host_.storage().empty() ? PlanArray::Parameters : which];
    if (!view)
      view = which == PlanArray::Arena ? queue_.allocate(plan_.arena) : queue_.zeros(plan_.parameter_floats);
    return view;
  }

  void copy_parameters(PlanArray to, bool adds) {
    combine(queue_, {.axes = {flat(plan_.parameter_floats)},
                     .target = array(to),
                     .left = array(PlanArray::Parameters),
                     .how = plainly(adds)});
  }

  Slot slot_of(int tensor) {
    const Value& value = plan_.values[tensor];
    const auto size = static_cast<int>(stored_floats(plan_, tensor));
    if (value.parameter != kNone) {
      const int64_t offset = plan_.parameters[value.parameter].offset;
      return {array(PlanArray::Rounded) + offset, array(PlanArray::Gradients) + offset, 0, size};
    }
    if (value.constant) {
      View& view = constants_[tensor];
      if (!view) view = queue_.upload<float>(std::span(host_.port(tensor).values, size));
      return {view, {}, 0, size};
    }
    const auto at = [&](int64_t place) { return place == kNone ? View() : array(PlanArray::Arena) + place; };
    return {at(value.place), at(value.gradient_place), size, size};
  }

  Tiling tiling() {
    constexpr int64_t kWorthTiming = 20'000'000;
    const bool worth = plan_.macs * plan_.shard >= kWorthTiming || queue_.device().overrides.tiling;
    if (!tiling_) tiling_ = worth ? choose_tiling(queue_) : kTilingChoices[0];
    return *tiling_;
  }

  const Plan& plan_;
  const HostMemory& host_;
  std::vector<const Objective*> objectives_;
  std::vector<LossSums> losses_;  ///< The queue writes here, so it must end first.
  Queue queue_;
  Queue transfers_;
  View loss_sums_;
  Handle<cl_event> arrival_;  ///< Of the losses.
  std::map<PlanArray, View> arrays_;
  std::map<int, View> constants_;  ///< By tensor index.
  std::map<std::vector<float>, View> class_weights_;
  std::vector<Rounding> roundings_;
  View inputs_, targets_;  ///< Of the whole batch.
  int input_floats_ = 0;   ///< In one sample.
  int target_floats_ = 0;
  std::optional<Tiling> tiling_;
};

}  // namespace

std::unique_ptr<Residence> make_residence(const Device& device, const Plan& plan, const HostMemory& host) {
  return std::make_unique<OpenClResidence>(device, plan, host);
}

}  // namespace hone::opencl
