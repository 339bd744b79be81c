#include "engine/format/packing.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/model/error.h"

namespace hone {
namespace {

void unpack_nibbles(Tensor& tensor) {
  std::vector<int8_t> values(elements(tensor.shape));
  require(2 * tensor.data.size() >= values.size(), "tensor \"{}\" has {} bytes, too few for int4 {}", tensor.name,
          tensor.data.size(), to_string(tensor.shape));
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<int8_t>(((tensor.data.data()[i / 2] >> (i % 2 * 4) & 15) ^ 8) - 8);
  tensor.data = Bytes(std::move(values));
  tensor.type = DataType::Int8;
  tensor.packing = Packing::Nibbles;
}

void read_block_scales(Graph& graph, const Blocks& blocks) {
  Tensor& tensor = graph.tensors[blocks.tensor];
  if (static_cast<size_t>(blocks.scales) >= graph.tensors.size() || blocks.size <= 0) return;
  const Tensor& holder = graph.tensors[blocks.scales];
  if (tensor.type != DataType::Int4 || !tensor.constant() || tensor.shape.size() != 2 ||
      tensor.shape[1] % blocks.size != 0 || holder.type != DataType::Float16 || holder.encoded ||
      !holder.constant() || elements(holder.shape) != elements(tensor.shape) / blocks.size)
    return;
  const std::vector<float> scales = real_values(holder);
  if (!std::ranges::all_of(scales, [](float scale) { return std::isfinite(scale); })) return;
  tensor.quantization = {scales, std::vector<int64_t>(scales.size()), 0, blocks.size, blocks.scales};
  tensor.encoded = false;
}

/// Whether it takes floats, yet runtimes multiply by its 8-bit weights as signed integers.
bool is_hybrid(const Graph& graph, const Operation& operation) {
  static const std::set<std::string> kLayers{"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "SVDF"};
  if (operation.custom || operation.input(0) == kNone || operation.outputs.empty()) return false;
  if (operation.type == "EMBEDDING_LOOKUP") return graph.tensors[operation.outputs[0]].type == DataType::Float32;
  return graph.tensors[operation.inputs[0]].type == DataType::Float32 &&
         (kLayers.contains(operation.type) || operation.type.ends_with("LSTM") || operation.type.ends_with("RNN"));
}

void make_signed(Tensor& tensor) {
  if (tensor.type != DataType::UInt8 || !tensor.constant() || !tensor.quantized()) return;
  tensor.type = DataType::Int8;
  tensor.packing = Packing::Unsigned;
  std::ranges::fill(tensor.quantization.zero_points, 0);
}

/// Each block of 16 rows is stored column by column.
void unshuffle(Operation& layer, Tensor& tensor) {
  constexpr int kRows = 16;
  if (tensor.type != DataType::Float32 || !tensor.constant() || tensor.encoded || tensor.shape.size() != 2 ||
      tensor.shape[0] % kRows != 0)
    return;
  layer.options.set("weights_format", "DEFAULT");
  if (tensor.packing == Packing::Shuffled) return;
  const std::vector<float> stored = real_values(tensor);
  std::vector<float> values(stored.size());
  const size_t columns = tensor.shape[1];
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t row = i / columns;
    values[i] = stored[(row / kRows * columns + i % columns) * kRows + row % kRows];
  }
  tensor.data = Bytes(std::move(values));
  tensor.packing = Packing::Shuffled;
}

}  // namespace

void unpack_constants(Graph& graph, FileFormat format, const std::vector<Blocks>& blocks) {
  for (const Blocks& one : blocks) read_block_scales(graph, one);
  for (Tensor& tensor : graph.tensors) {
    if (tensor.type == DataType::Int4 && tensor.constant() && !tensor.encoded) unpack_nibbles(tensor);
  }
  for (Operation& operation : graph.operations) {
    for (const int tensor : operation.inputs) {
      if (tensor != kNone && is_hybrid(graph, operation)) make_signed(graph.tensors[tensor]);
    }
    if (format == FileFormat::Circle && operation.input(1) != kNone &&
        operation.options.text("weights_format") == "SHUFFLED16x1FLOAT32")
      unshuffle(operation, graph.tensors[operation.inputs[1]]);
  }
}

Bytes packed_data(const Tensor& tensor) {
  if (tensor.packing != Packing::Nibbles) return tensor.data;
  std::vector<uint8_t> bytes((tensor.data.size() + 1) / 2);
  for (size_t i = 0; i < tensor.data.size(); ++i) bytes[i / 2] |= (tensor.data.data()[i] & 15) << (i % 2 * 4);
  return Bytes(std::move(bytes));
}

Tensor scales_of_blocks(const Tensor& tensor) {
  Tensor scales =
      float_constant(tensor.name + "_scales", {tensor.shape[0], tensor.shape[1] / tensor.quantization.block},
                     tensor.quantization.scales);
  store_halves(scales);
  return scales;
}

}  // namespace hone
