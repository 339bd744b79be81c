// CONV_3D and its adjoint, CONV_3D_TRANSPOSE. Each goes between a wide volume, over which the filter slides, and a
// narrow one. The patches of one plane at a time are copied into a matrix.
#include <algorithm>
#include <array>

#include "engine/kernels/matrices.h"
#include "engine/model/error.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class Volumes : public Meaning {
 public:
  explicit Volumes(const Node& node) : Meaning(node), transposed_(node.operation.type == "CONV_3D_TRANSPOSE") {
    const Shape& filter = filter_shape(node, 1, 5);
    const Shape wide = transposed_ ? node.integers(0, 5) : node.shape(0, 5);
    Shape narrow{wide[0]};
    for (const char letter : {'d', 'h', 'w'}) {
      const size_t axis = narrow.size();
      axes_[axis - 1] = window_axis(wide[axis], filter[axis - 1], node.positive(fmt::format("stride_{}", letter)),
                                    node.positive(fmt::format("dilation_{}_factor", letter)),
                                    node.options().text("padding") == "SAME");
      narrow.push_back(axes_[axis - 1].output);
    }
    narrow.push_back(filter[4]);
    require(elements(wide) > 0 && wide[4] == filter[3] && (!transposed_ || node.shape(2) == narrow),
            "its filter {} does not fit {}", to_string(filter), to_string(wide));
    traits_.shapes = {transposed_ ? wide : narrow};
    check_bias(node, bias_slot(), traits_.shapes[0].back());
    volumes_ = wide[0];
    wide_channels_ = wide[4];
    channels_ = filter[4];
    places_ = static_cast<int>(extent(narrow, 2, 4));
    patch_ = static_cast<int>(extent(filter, 0, 4));
    traits_.weights = {1, bias_slot()};
    traits_.macs = elements(narrow) * patch_;
    traits_.scratch = 2 * int64_t{places_} * patch_ + elements(filter) + elements(narrow);
  }

 protected:
  int input_slot() const { return transposed_ ? 2 : 0; }
  int bias_slot() const { return transposed_ ? 3 : 2; }

  bool transposed_;
  std::array<WindowAxis, 3> axes_;
  int volumes_ = 0;
  int wide_channels_ = 0;
  int channels_ = 0;  ///< Of the narrow volume.
  int places_ = 0;    ///< In one of its planes.
  int patch_ = 0;     ///< Values under the filter.
};

class VolumeKernel : public KernelOf<Volumes> {
 public:
  using KernelOf::KernelOf;

 private:
  int planes() const { return volumes_ * axes_[0].output; }
  float* plane_of(float* narrow, int plane) const { return narrow + int64_t{plane} * places_ * channels_; }
  float* spare(const Call& call) const { return call.scratch + int64_t{places_} * patch_; }

  /// Calls `visit(offset in the patches, offset in the wide volume)` for each tap of a plane that lies inside.
  template <class Visit>
  void each_tap(int plane, Visit visit) const {
    const auto& [z, y, x] = axes_;
    const int taps = patch_ / wide_channels_;
    for (int place = 0; place < places_; ++place) {
      const std::array at{plane % z.output, place / x.output, place % x.output};
      for (int tap = 0; tap < taps; ++tap) {
        const std::array step{tap / (y.taps * x.taps), tap / x.taps % y.taps, tap % x.taps};
        int64_t offset = plane / z.output;
        bool inside = true;
        for (size_t index = 0; inside && index < axes_.size(); ++index) {
          const WindowAxis& axis = axes_[index];
          const int64_t cell =
              int64_t{at[index]} * axis.stride + int64_t{step[index]} * axis.dilation - axis.padding;
          inside = cell >= 0 && cell < axis.input;
          offset = offset * axis.input + cell;
        }
        if (inside) visit((int64_t{place} * taps + tap) * wide_channels_, offset * wide_channels_);
      }
    }
  }

  Matrix patches(const Call& call, const float* wide, int plane) const {
    std::fill(call.scratch, spare(call), 0.0F);
    each_tap(plane, [&](int64_t to, int64_t from) { std::copy_n(wide + from, wide_channels_, call.scratch + to); });
    return {call.scratch, places_, patch_};
  }

  void add_to_narrow(const Call& call, const float* wide, const float* filter, float* narrow) const {
    for (int plane = 0; plane < planes(); ++plane)
      multiply(patches(call, wide, plane), {filter, patch_, channels_}, plane_of(narrow, plane), true, spare(call),
               call.threads);
  }

  void add_to_wide(const Call& call, float* narrow, const float* filter, float* wide) const {
    for (int plane = 0; plane < planes(); ++plane) {
      multiply({plane_of(narrow, plane), places_, channels_}, ~Matrix{filter, patch_, channels_}, call.scratch,
               false, spare(call), call.threads);
      each_tap(plane, [&](int64_t from, int64_t to) {
        for (int channel = 0; channel < wide_channels_; ++channel)
          wide[to + channel] += call.scratch[from + channel];
      });
    }
  }

  void add_to_filter(const Call& call, const float* wide, float* narrow, float* filter) const {
    for (int plane = 0; plane < planes(); ++plane)
      multiply(~patches(call, wide, plane), {plane_of(narrow, plane), places_, channels_}, filter, true,
               spare(call), call.threads);
  }

  Port bias(const Call& call) const {
    return bias_slot() < std::ssize(call.inputs) ? call.inputs[bias_slot()] : Port();
  }

  void forward(const Call& call) const override {
    const Port biases = bias(call);
    for (int sample = 0; sample < call.samples; ++sample) {
      float* input = call.inputs[input_slot()].at(sample);
      float* output = call.outputs[0].at(sample);
      for (int64_t i = 0; i < call.outputs[0].size; ++i)
        output[i] = biases.values ? biases.at(sample)[i % biases.size] : 0;
      const float* filter = call.inputs[1].at(sample);
      transposed_ ? add_to_wide(call, input, filter, output) : add_to_narrow(call, input, filter, output);
    }
  }

  void backward(const Call& call) const override {
    const Port& input = call.inputs[input_slot()];
    const Port& filter = call.inputs[1];
    const Port biases = bias(call);
    for (int sample = 0; sample < call.samples; ++sample) {
      float* errors = call.outputs[0].gradient_at(sample);
      for (int64_t i = 0; biases.gradient && i < call.outputs[0].size; ++i)
        biases.gradient_at(sample)[i % biases.size] += errors[i];
      if (filter.gradient)
        add_to_filter(call, transposed_ ? errors : input.at(sample), transposed_ ? input.at(sample) : errors,
                      filter.gradient_at(sample));
      if (!input.gradient) continue;
      transposed_ ? add_to_narrow(call, errors, filter.at(sample), input.gradient_at(sample))
                  : add_to_wide(call, errors, filter.at(sample), input.gradient_at(sample));
    }
  }
};

}  // namespace

Operators convolution_3d_operators() {
  return {{"CONV_3D", implement<Volumes, VolumeKernel>(), Category::Convolution},
          {"CONV_3D_TRANSPOSE", implement<Volumes, VolumeKernel>(), Category::Convolution}};
}

}  // namespace hone
