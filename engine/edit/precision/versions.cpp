#include "engine/edit/precision/versions.h"

#include <fmt/format.h>

#include <QString>
#include <QStringList>
#include <QVersionNumber>
#include <algorithm>

namespace hone {
namespace {

struct Versions {
  std::string_view type;
  int int8 = 1;               ///< With such activations.
  int int16 = 0;              ///< 0: it has no kernel for them.
  const char* runtimes = "";  ///< The first release of TensorFlow with each version, from version 1.
};

constexpr Versions kVersions[]{
    {"ABS", 2, 3, "1.13 2.4 2.5 2.6 2.12"},
    {"ADD", 2, 3, "1.5 1.14 2.4 2.6 2.13 2.23"},
    {"ADD_N", 1, 0, "1.14"},
    {"ARG_MAX", 2, 0, "1.9 1.14 2.9"},
    {"ARG_MIN", 2, 0, "1.9 1.14 2.9"},
    {"ASSIGN_VARIABLE", 1, 0, "2.6"},
    {"AVERAGE_POOL_2D", 2, 3, "1.5 1.14 2.3"},
    {"BATCH_MATMUL", 2, 3, "2.3 2.3 2.4 2.5"},
    {"BATCH_TO_SPACE_ND", 2, 4, "1.6 1.14 2.3 2.12"},
    {"BROADCAST_TO", 3, 3, "2.5 2.5 2.5"},
    {"CALL_ONCE", 1, 0, "2.5"},
    {"CAST", 3, 0, "1.5 2.7 2.8 2.9 2.12 2.15 2.17 2.21"},
    {"CEIL", 1, 0, "1.14"},
    {"COMPLEX_ABS", 1, 0, "2.5"},
    {"CONCATENATION", 2, 3, "1.5 1.14 2.3 2.14 2.21"},
    {"CONV_2D", 3, 4, "1.5 1.14 1.14 2.3 2.4 2.9 2.11 2.15"},
    {"CONV_3D", 1, 0, "2.5"},
    {"CONV_3D_TRANSPOSE", 1, 0, "2.6"},
    {"COS", 1, 0, "1.14"},
    {"CUMSUM", 1, 0, "2.4"},
    {"DENSIFY", 1, 0, "2.2"},
    {"DEPTHWISE_CONV_2D", 3, 5, "1.5 1.12 1.14 2.2 2.3 2.3 2.11"},
    {"DEPTH_TO_SPACE", 2, 0, "2.1 2.5"},
    {"DEQUANTIZE", 2, 3, "1.13.1 1.14 1.15 2.2 2.7 2.18 2.21 2.22"},
    {"DIV", 1, 0, "1.6 2.3"},
    {"DYNAMIC_UPDATE_SLICE", 1, 4, "2.9 2.17 2.19 2.20 2.21 2.22"},
    {"ELU", 1, 0, "1.14"},
    {"EMBEDDING_LOOKUP", 1, 0, "1.13 1.14 1.14 2.18 2.21"},
    {"EQUAL", 2, 5, "1.14 1.14 2.3 2.13 2.21"},
    {"EXP", 2, 2, "1.7 2.12"},
    {"EXPAND_DIMS", 1, 1, "1.10"},
    {"FILL", 3, 3, "1.13 2.3 2.5 2.12"},
    {"FLOOR", 1, 0, "1.9"},
    {"FLOOR_DIV", 3, 3, "1.14 1.14 2.13"},
    {"FLOOR_MOD", 2, 2, "1.13 2.13"},
    {"FULLY_CONNECTED", 4, 7, "1.5 1.10 1.14 1.14 2.0 2.1 2.3 2.3 2.3 2.11 2.15 2.17 2.18 2.21"},
    {"GATHER", 2, 4, "1.6 1.14 1.15 2.4 2.5 2.13 2.15"},
    {"GATHER_ND", 1, 3, "1.14 2.3 2.5 2.13 2.16"},
    {"GELU", 2, 0, "2.9 2.9"},
    {"GREATER", 2, 0, "1.14 1.14"},
    {"GREATER_EQUAL", 2, 3, "1.14 1.14 2.13"},
    {"HARD_SWISH", 1, 0, "1.15"},
    {"HASHTABLE_LOOKUP", 1, 0, "1.5"},
    {"IF", 1, 0, "1.15"},
    {"L2_NORMALIZATION", 2, 0, "1.5 1.14"},
    {"L2_POOL_2D", 1, 0, "1.5"},
    {"LEAKY_RELU", 1, 2, "1.13.1 2.3"},
    {"LESS", 2, 3, "1.14 1.14 2.13"},
    {"LESS_EQUAL", 2, 0, "1.14 1.14"},
    {"LOCAL_RESPONSE_NORMALIZATION", 1, 0, "1.5"},
    {"LOG", 2, 2, "1.14 2.15"},
    {"LOGICAL_AND", 1, 0, "1.11"},
    {"LOGICAL_NOT", 1, 0, "1.11"},
    {"LOGICAL_OR", 1, 0, "1.11"},
    {"LOGISTIC", 2, 3, "1.14 1.14 2.3"},
    {"LOG_SOFTMAX", 2, 0, "1.14 1.14"},
    {"LSTM", 1, 0, "1.7 1.10 1.14 2.3"},
    {"MAXIMUM", 2, 4, "1.14 1.14 2.3 2.3"},
    {"MAX_POOL_2D", 2, 3, "1.5 1.14 2.3"},
    {"MEAN", 2, 3, "1.6 1.14 2.4"},
    {"MINIMUM", 2, 4, "1.14 1.14 2.3 2.3"},
    {"MIRROR_PAD", 2, 3, "1.13.1 2.3 2.12"},
    {"MUL", 2, 4, "1.5 1.14 1.15 2.3 2.6 2.11 2.13 2.23"},
    {"NEG", 1, 0, "1.9"},
    {"NOT_EQUAL", 2, 4, "1.14 1.14 2.3 2.21"},
    {"ONE_HOT", 1, 0, "1.11"},
    {"PACK", 2, 3, "1.11 1.14 2.3 2.13"},
    {"PAD", 2, 3, "1.5 1.14 2.4 2.6 2.20"},
    {"PADV2", 2, 3, "1.9 1.14 2.4 2.6 2.20"},
    {"POW", 1, 0, "1.10"},
    {"PRELU", 1, 0, "1.8"},
    {"QUANTIZE", 1, 1, "1.14 1.15 2.7 2.21 2.21 2.21"},
    {"RANGE", 1, 0, "1.13 2.14"},
    {"READ_VARIABLE", 1, 0, "2.6"},
    {"REDUCE_ALL", 1, 0, "2.6"},
    {"REDUCE_ANY", 1, 0, "1.11"},
    {"REDUCE_MAX", 2, 3, "1.11 1.14 2.5"},
    {"REDUCE_MIN", 2, 3, "1.11 1.14 2.5"},
    {"REDUCE_PROD", 2, 2, "1.11 2.6"},
    {"RELU", 2, 3, "1.5 2.1 2.5"},
    {"RELU6", 2, 3, "1.5 1.14 2.5"},
    {"RELU_0_TO_1", 1, 0, "2.10"},
    {"RELU_N1_TO_1", 1, 0, "1.5"},
    {"RESHAPE", 1, 1, "1.5"},
    {"RESIZE_BILINEAR", 2, 4, "1.7 1.14 2.2 2.5"},
    {"RESIZE_NEAREST_NEIGHBOR", 2, 4, "1.13.1 1.14 2.3 2.4"},
    {"REVERSE_V2", 3, 1, "1.14 2.2 2.5"},
    {"RFFT2D", 1, 0, "2.5"},
    {"RNN", 1, 0, "1.5 1.14 2.3"},
    {"ROUND", 1, 0, "1.14"},
    {"RSQRT", 2, 3, "1.10 2.5 2.15"},
    {"SELECT", 1, 1, "1.14 1.14 2.12 2.12"},
    {"SELECT_V2", 1, 1, "2.2 2.12"},
    {"SHAPE", 1, 1, "1.10"},
    {"SIGN", 1, 0, "2.11 2.12"},
    {"SIN", 1, 0, "1.9"},
    {"SLICE", 2, 4, "1.14 1.14 1.14 2.4 2.5 2.14 2.21"},
    {"SOFTMAX", 2, 3, "1.5 1.14 2.3"},
    {"SPACE_TO_BATCH_ND", 2, 4, "1.6 1.14 2.3 2.12"},
    {"SPACE_TO_DEPTH", 2, 0, "1.5 1.14"},
    {"SPLIT", 2, 4, "1.5 1.14 1.14 2.3"},
    {"SPLIT_V", 2, 1, "1.13.1 2.3"},
    {"SQRT", 2, 2, "1.10 2.21"},
    {"SQUARE", 1, 0, "1.12"},
    {"SQUARED_DIFFERENCE", 2, 0, "1.13.1 2.5"},
    {"SQUEEZE", 1, 1, "1.6 2.5"},
    {"STABLEHLO_COMPOSITE", 1, 0, "2.17"},
    {"STRIDED_SLICE", 2, 1, "1.6 1.14 2.1 2.2 2.5 2.6 2.14 2.14"},
    {"SUB", 2, 5, "1.6 1.14 2.3 2.4 2.4"},
    {"SUM", 2, 1, "1.10 1.15"},
    {"TANH", 2, 3, "1.14 1.14 2.3"},
    {"TILE", 3, 0, "1.10.1 2.2 2.8"},
    {"TOPK_V2", 2, 3, "1.7 1.14 2.13"},
    {"TRANSPOSE", 2, 5, "1.6 1.14 1.15 2.3 2.4 2.12 2.14.4 2.22"},
    {"TRANSPOSE_CONV", 2, 2, "1.9 2.2 2.3 2.13 2.15"},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", 1, 0, "1.13.1 1.14 2.3 2.12"},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", 1, 0, "1.14 1.14 2.3"},
    {"UNPACK", 2, 4, "1.11 1.14 2.2 2.3 2.22"},
    {"VAR_HANDLE", 1, 0, "2.6"},
    {"WHILE", 1, 0, "1.15"},
    {"ZEROS_LIKE", 1, 0, "1.12"},
};

Versions versions_of(std::string_view type) {
  const Versions* found = std::ranges::find(kVersions, type, &Versions::type);
  return found == std::end(kVersions) ? Versions() : *found;
}

}  // namespace

bool has_int16_form(const std::string& type) { return versions_of(type).int16 > 0; }

int operator_version(const Graph& graph, const Operation& operation) {
  const Options& options = operation.options;
  const auto is = [&](auto... types) { return ((operation.type == types) || ...); };
  const auto operand = [&](size_t slot) {
    return operation.input(slot) == kNone ? Tensor() : graph.tensors[operation.inputs[slot]];
  };
  const Tensor input = operand(is("TRANSPOSE_CONV") ? 2 : is("SPLIT", "FILL", "SELECT", "SELECT_V2") ? 1 : 0);
  const Tensor other = operand(1);
  const Tensor output = operation.outputs.empty() ? Tensor() : graph.tensors[operation.outputs[0]];
  const Versions versions = versions_of(operation.type);
  int version = input.type == DataType::Int8    ? versions.int8
                : input.type == DataType::Int16 ? std::max(1, versions.int16)
                                                : 1;
  const auto since = [&](int first, bool uses) { version = uses ? std::max(version, first) : version; };
  const size_t rank = input.shape.size();
  const bool wide_broadcast = input.shape != other.shape && std::max(rank, other.shape.size()) > 4;
  const bool typed_bias = input.type == DataType::Int16 && options.text("quantized_bias_type").starts_with("INT");
  const bool hybrid = input.type == DataType::Float32 && stored_type(other) == DataType::Int8;
  const bool int4 = stored_type(other) == DataType::Int4;
  const bool per_channel = other.quantization.scales.size() > 1;
  if (is("CONV_2D")) {
    since(per_channel ? 5 : 2, hybrid);
    since(6, rank > 0 && !other.shape.empty() && input.shape.back() != other.shape.back());
    since(7, int4);
    since(8, typed_bias);
  } else if (is("DEPTHWISE_CONV_2D")) {
    since(2, options.integer("dilation_h_factor") * options.integer("dilation_w_factor") > 1);
    since(per_channel ? 6 : 4, hybrid);
    since(7, int4);
  } else if (is("FULLY_CONNECTED")) {
    since(per_channel ? 12 : options.flag("asymmetric_quantize_inputs") ? 9 : 3, hybrid);
    since(5, options.flag("keep_num_dims"));
    since(6, operation.inputs.size() == 2);
    since(11, typed_bias);
    since(input.type == DataType::Int8 ? 10 : input.type == DataType::Int16 ? 13 : 12, int4);
  } else if (is("TRANSPOSE_CONV")) {
    since(3, operation.input(3) != kNone);
    since(4, options.text("fused_activation_function").starts_with("RELU"));
    since(5, typed_bias);
  } else if (is("STRIDED_SLICE")) {
    since(4, rank > 4);
    since(6, options.flag("ellipsis_mask") || options.flag("new_axis_mask"));
    since(8, options.flag("offset"));
  } else if (is("MUL") && input.quantized() && other.quantized() && output.quantized()) {
    since(3, input.quantization.scales[0] * other.quantization.scales[0] >= output.quantization.scales[0]);
  }
  since(3, options.flag("half_pixel_centers") || (is("RESIZE_NEAREST_NEIGHBOR") && options.flag("align_corners")));
  since(2, is("BROADCAST_TO") || (is("QUANTIZE") && output.type == DataType::Int16) ||
               (is("FLOOR_DIV") && input.type == DataType::Float32));
  since(3, is("DEQUANTIZE") && input.type == DataType::Float16);
  since(is("DIV") ? 2 : 3, is("DIV", "SUB", "MAXIMUM", "MINIMUM") && wide_broadcast);
  since(3, (is("SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND") && rank != 4) || (is("SELECT") && rank == 5));
  since(is("SLICE") ? 5 : 4, is("PAD", "PADV2", "SLICE", "TRANSPOSE") && rank > 4);
  since(rank > 6 ? 8 : 6, is("TRANSPOSE") && rank > 5);
  since(5, options.flag("batch_dims"));
  return version;
}

void update_runtime_version(Model& model) {
  const auto entry = std::ranges::find(model.metadata, "min_runtime_version", &NamedBytes::name);
  if (entry == model.metadata.end()) return;
  const auto stated =
      QVersionNumber::fromString(QString::fromUtf8(entry->bytes.text().data(), std::ssize(entry->bytes)));
  QVersionNumber needed(1, 5);
  for (const Graph& graph : model.graphs) {
    for (const Operation& operation : graph.operations) {
      if (operation.custom) continue;
      // For an operator that the table lacks, what the converter wrote is all that is known.
      const QString release = QString(versions_of(operation.type).runtimes).split(' ').value(operation.version - 1);
      needed = std::max(needed, release.isEmpty() ? stated : QVersionNumber::fromString(release));
    }
  }
  constexpr size_t kEntryBytes = 16;
  std::string text = fmt::format("{}.{}.{}", needed.majorVersion(), needed.minorVersion(), needed.microVersion());
  text.resize(kEntryBytes);
  entry->bytes = to_bytes(text);
}

}  // namespace hone
