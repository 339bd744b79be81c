// Pools and resizing. Both treat rows and columns apart, so a small table for each says what a pixel is made from.
#include "engine/backends/opencl/steps.h"
#include "engine/ops/resize.h"

namespace hone::opencl {
namespace {

/// For each target along an axis, its sources and their shares.
using Sources = std::vector<std::vector<std::pair<int, float>>>;

Sources window_sources(const WindowAxis& axis) {
  Sources sources(axis.output);
  for (int target = 0; target < axis.output; ++target) {
    const int start = target * axis.stride - axis.padding;
    const int first = std::max(0, start);
    const int end = std::min(axis.input, start + axis.taps);
    for (int source = first; source < end; ++source)
      sources[target].emplace_back(source, 1 / static_cast<float>(end - first));
  }
  return sources;
}

Sources resized_sources(const Node& node, int input, int output) {
  Sources sources;
  for (const Blend blend : blends(node.operation, input, output)) {
    sources.push_back({{blend.low, 1 - blend.share}});
    if (blend.share != 0) sources.back().emplace_back(blend.high, blend.share);
  }
  return sources;
}

Sources reversed(const Sources& sources, int count) {
  Sources targets(count);
  for (int target = 0; target < std::ssize(sources); ++target) {
    for (const auto& [source, share] : sources[target]) targets[source].emplace_back(target, share);
  }
  return targets;
}

/// As resample.cl takes it.
struct Table {
  Table(Queue& queue, Sources rows, const Sources& columns, const Shape& source)
      : sizes{source[1], source[2], static_cast<int>(rows.size()), static_cast<int>(columns.size()), source[3]} {
    rows.insert(rows.end(), columns.begin(), columns.end());
    std::vector<int> places(rows.size() + 1);
    std::vector<float> weights(places.size());
    for (size_t target = 0; target < rows.size(); ++target) {
      places[target] = static_cast<int>(places.size());
      for (const auto& [place, weight] : rows[target]) {
        places.push_back(place);
        weights.push_back(weight);
      }
    }
    places[rows.size()] = static_cast<int>(places.size());
    entries = queue.upload<int>(places);
    shares = queue.upload<float>(weights);
  }

  /// With an item for `width` channels.
  Range range(int images, int width) const {
    return {int64_t{images} * sizes.height * sizes.width * divide_up(sizes.channels, width)};
  }

  Resampling sizes;
  View entries, shares;
};

/// An average pool, or a resizing.
class ResamplingStep : public DeviceStep {
 public:
  explicit ResamplingStep(const StepSource& source)
      : ResamplingStep(source, sources_of(source, 1), sources_of(source, 2)) {}

  void forward(const StepCall& call) const override {
    resample(call, onward_, call.inputs[0].values, call.outputs[0].values, call.how);
  }

  void backward(const StepCall& call) const override {
    resample(call, back_, call.outputs[0].gradient, call.inputs[0].gradient, plainly(call.inputs[0].adds));
  }

 protected:
  int images(const StepCall& call) const { return call.samples() * images_; }

  void resample(const StepCall& call, const Table& table, const View& source, const View& target,
                const Finish& how) const {
    call.queue.launch({"resample.cl", "resample"}, table.range(images(call), 4), source, table.entries,
                      table.shares, target, table.sizes, images(call), how);
  }

  int images_;
  Table onward_, back_;

 private:
  ResamplingStep(const StepSource& source, const Sources& rows, const Sources& columns)
      : images_(source.node.shape(0)[0]),
        onward_(source.queue, rows, columns, source.node.shape(0)),
        back_(source.queue, reversed(rows, onward_.sizes.source_height),
              reversed(columns, onward_.sizes.source_width), source.meaning.traits().shapes[0]) {}

  static Sources sources_of(const StepSource& source, int axis) {
    const Window& window = source.meaning.mapping().window;
    if (!source.node.operation.type.starts_with("RESIZE")) return window_sources(axis == 1 ? window.y : window.x);
    return resized_sources(source.node, source.node.shape(0)[axis], source.meaning.traits().shapes[0][axis]);
  }
};

class MaxPoolStep : public ResamplingStep {
 public:
  using ResamplingStep::ResamplingStep;

  void forward(const StepCall& call) const override { pool(call, call.outputs[0].values, false); }

  void backward(const StepCall& call) const override {
    const View winners = call.queue.scratch(Queue::Use::Operand, int64_t{call.samples()} * call.outputs[0].size);
    pool(call, winners, true);
    call.queue.launch({"resample.cl", "give_to_winners"}, back_.range(images(call), 1), call.outputs[0].gradient,
                      winners, back_.entries, call.inputs[0].gradient, back_.sizes, images(call),
                      plainly(call.inputs[0].adds));
  }

 private:
  void pool(const StepCall& call, const View& target, int notes_winners) const {
    call.queue.launch({"resample.cl", "max_pool"}, onward_.range(images(call), 1), call.inputs[0].values,
                      onward_.entries, target, onward_.sizes, images(call), notes_winners, call.how);
  }
};

/// The root of an average pool of squares.
class L2PoolStep : public ResamplingStep {
 public:
  using ResamplingStep::ResamplingStep;

  void forward(const StepCall& call) const override {
    combine(call.queue,
            {"SQRT", all_of(call, call.outputs[0]), call.outputs[0].values, {}, mean_squares(call), {}, call.how});
  }

  void backward(const StepCall& call) const override {
    const Slot& input = call.inputs[0];
    const View shares = mean_squares(call);
    combine(call.queue, {"OVER_ROOT", all_of(call, call.outputs[0]), shares, call.outputs[0].gradient, shares});
    const View spread = call.queue.scratch(Queue::Use::Operand, int64_t{call.samples()} * input.size);
    resample(call, back_, shares, spread, plainly());
    combine(call.queue,
            {"MUL", all_of(call, input), input.gradient, {}, input.values, spread, plainly(input.adds)});
  }

 private:
  static std::vector<BoxAxis> all_of(const StepCall& call, const Slot& slot) {
    return {flat(int64_t{call.samples()} * slot.size)};
  }

  View mean_squares(const StepCall& call) const {
    const View squares = call.queue.scratch(Queue::Use::Operand, int64_t{call.samples()} * call.inputs[0].size);
    const View means = call.queue.scratch(Queue::Use::Gradient, int64_t{call.samples()} * call.outputs[0].size);
    combine(call.queue, {"SQUARE", all_of(call, call.inputs[0]), squares, {}, call.inputs[0].values});
    resample(call, onward_, squares, means, plainly());
    return means;
  }
};

}  // namespace

StepMakers resampling_steps() {
  return {{"AVERAGE_POOL_2D", make_step<ResamplingStep>},
          {"L2_POOL_2D", make_step<L2PoolStep>},
          {"MAX_POOL_2D", make_step<MaxPoolStep>},
          {"RESIZE_BILINEAR", make_step<ResamplingStep>},
          {"RESIZE_NEAREST_NEIGHBOR", make_step<ResamplingStep>}};
}

}  // namespace hone::opencl
