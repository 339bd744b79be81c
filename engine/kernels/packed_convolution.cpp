#include "engine/kernels/packed_convolution.h"

#include <algorithm>

#include "engine/kernels/buffer.h"
#include "engine/kernels/rows.h"
#include "engine/kernels/share.h"

namespace hone {

int LayerShape::parts(Convolution::Load load) const {
  const int64_t macs = int64_t{load.samples} * window.output_pixels() * filter_size();
  return std::max(1, std::min({parts_for(load.threads, macs / 4), threads, pieces(load)}));
}

int64_t PackedConvolution::part_size() const {
  const int64_t gradients = shape_.threads > 1 ? shape_.filter_size() + shape_.outputs : 0;
  return round_up(working_size(), kLine) + round_up(gradients, kLine);
}

void PackedConvolution::forward(const float* input, const float* packed, const Convolution::Result& output,
                                float* scratch, Convolution::Load load) const {
  const int parts = shape_.parts(load);
  in_parts(parts, [&](int part) {
    const Share share(shape_.pieces(load), part, parts);
    Convolution::Result own = output;
    own.values += share.begin * shape_.piece_outputs();
    forward_pieces(input + share.begin * shape_.piece_inputs(), packed, own, scratch + part * part_size(),
                   static_cast<int>(share.size()));
  });
}

void PackedConvolution::backward(const Convolution::Backward& pass, const float* packed,
                                 Convolution::Load load) const {
  const int parts = shape_.parts(load);
  // Every part but the first has gradients of its own for the filter and the bias.
  const auto filter_of = [&](int part) {
    return pass.scratch + part * part_size() + round_up(working_size(), kLine);
  };
  const auto bias_of = [&](int part) { return filter_of(part) + shape_.filter_size(); };
  in_parts(parts, [&](int part) {
    const Share share(shape_.pieces(load), part, parts);
    Convolution::Backward own = pass;
    if (own.input) own.input += share.begin * shape_.piece_inputs();
    if (own.input_gradient.values) own.input_gradient.values += share.begin * shape_.piece_inputs();
    if (own.output) own.output += share.begin * shape_.piece_outputs();
    own.output_gradient += share.begin * shape_.piece_outputs();
    own.scratch += part * part_size();
    if (part > 0 && own.filter_gradient.values) own.filter_gradient = {filter_of(part)};
    if (part > 0 && own.bias_gradient) std::fill_n(own.bias_gradient = bias_of(part), shape_.outputs, 0.0F);
    backward_pieces(own, packed, static_cast<int>(share.size()));
  });
  for (int part = 1; part < parts; ++part) {
    if (float* sum = pass.filter_gradient.values) scale_into(filter_of(part), 1, sum, shape_.filter_size(), true);
    if (pass.bias_gradient) scale_into(bias_of(part), 1, pass.bias_gradient, shape_.outputs, true);
  }
}

}  // namespace hone
