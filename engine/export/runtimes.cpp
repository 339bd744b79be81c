// The lists of operators are checked against the runtimes themselves, by tests/peers/test_runtimes.py.
#include "engine/export/runtimes.h"

#include <algorithm>
#include <array>
#include <map>

#include "engine/data/labels.h"
#include "engine/format/metadata.h"
#include "engine/model/error.h"
#include "engine/model/schema.h"
#include "engine/plan/plan.h"
#include "engine/settings/keys.h"

namespace hone {
namespace {

constexpr std::string_view kInMicro =
    " ABS ADD ADD_N ARG_MAX ARG_MIN ASSIGN_VARIABLE AVERAGE_POOL_2D BATCH_MATMUL BATCH_TO_SPACE_ND"
    " BROADCAST_ARGS BROADCAST_TO CALL_ONCE CAST CEIL CONCATENATION CONV_2D COS CUMSUM DEPTHWISE_CONV_2D"
    " DEPTH_TO_SPACE DEQUANTIZE DIV DYNAMIC_UPDATE_SLICE ELU EMBEDDING_LOOKUP EQUAL EXP EXPAND_DIMS FILL FLOOR"
    " FLOOR_DIV FLOOR_MOD FULLY_CONNECTED GATHER GATHER_ND GREATER GREATER_EQUAL HARD_SWISH IF L2_NORMALIZATION"
    " L2_POOL_2D LEAKY_RELU LESS LESS_EQUAL LOG LOGICAL_AND LOGICAL_NOT LOGICAL_OR LOGISTIC LOG_SOFTMAX MAXIMUM"
    " MAX_POOL_2D MEAN MINIMUM MIRROR_PAD MUL NEG NOT_EQUAL PACK PAD PADV2 PRELU QUANTIZE READ_VARIABLE"
    " REDUCE_ALL REDUCE_MAX REDUCE_MIN RELU RELU6 RESHAPE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_V2"
    " ROUND RSQRT SELECT_V2 SHAPE SIN SLICE SOFTMAX SPACE_TO_BATCH_ND SPACE_TO_DEPTH SPLIT SPLIT_V SQRT SQUARE"
    " SQUARED_DIFFERENCE SQUEEZE STRIDED_SLICE SUB SUM SVDF TANH TRANSPOSE TRANSPOSE_CONV"
    " UNIDIRECTIONAL_SEQUENCE_LSTM UNPACK VAR_HANDLE WHILE ZEROS_LIKE TFLite_Detection_PostProcess ";
/// Those of its back end for the processor.
constexpr std::string_view kInOnert =
    " ABS ADD ADD_N ARG_MAX ARG_MIN AVERAGE_POOL_2D BATCH_MATMUL BATCH_TO_SPACE_ND BROADCAST_TO CAST"
    " CONCATENATION CONV_2D COS DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE DIV ELU EQUAL EXP EXPAND_DIMS FILL"
    " FLOOR FLOOR_DIV FLOOR_MOD FULLY_CONNECTED GATHER GELU GREATER GREATER_EQUAL IF L2_NORMALIZATION LEAKY_RELU"
    " LESS LESS_EQUAL LOG LOGICAL_AND LOGICAL_NOT LOGICAL_OR LOGISTIC LOG_SOFTMAX MAXIMUM MAX_POOL_2D MEAN"
    " MINIMUM MUL NEG NOT_EQUAL ONE_HOT PACK PAD PADV2 POW QUANTIZE RANGE RANK REDUCE_ALL REDUCE_ANY REDUCE_MAX"
    " REDUCE_PROD RELU RELU6 RESHAPE RESIZE_BILINEAR REVERSE_V2 RMS_NORM ROPE ROUND RSQRT SELECT SELECT_V2 SHAPE"
    " SIN SLICE SOFTMAX SPACE_TO_BATCH_ND SPACE_TO_DEPTH SPLIT SPLIT_V SQRT SQUARE SQUARED_DIFFERENCE SQUEEZE"
    " STRIDED_SLICE SUB SUM TANH TILE TRANSPOSE UNPACK WHILE ZEROS_LIKE ";
constexpr std::string_view kCustomInLiteRt = " AudioSpectrogram Mfcc NumericVerify TFLite_Detection_PostProcess ";
constexpr std::string_view kCustomInMediaPipe =
    " Convolution2DTransposeBias Landmarks2TransformMatrix MaxPoolingWithArgmax2D MaxUnpooling2D"
    " TransformLandmarks TransformTensorBilinear ";
constexpr std::string_view kMicroLacksInt8 = " EXP LOG ";
constexpr std::string_view kMicroLacksInt16 =
    " BATCH_TO_SPACE_ND EXP FILL GATHER GATHER_ND LOG MIRROR_PAD REDUCE_MAX REDUCE_MIN RESIZE_BILINEAR "
    "SPACE_TO_BATCH_ND ";
constexpr std::string_view kOnertLacksInt8 =
    " ABS BATCH_MATMUL EXP FILL FULLY_CONNECTED GELU L2_NORMALIZATION LEAKY_RELU LOG LOGISTIC LOG_SOFTMAX MEAN "
    "RELU RELU6"
    " RSQRT SQUARED_DIFFERENCE SUM TANH ";
/// TFLite Micro's own custom operators are named "Signal" and one of these.
constexpr std::string_view kSignalOperators =
    " Delay Energy FftAutoScale FilterBank FilterBankLog FilterBankSpectralSubtraction FilterBankSquareRoot Framer "
    "Irfft"
    " OverlapAdd PCAN Rfft Stacker Window ";

bool lists(std::string_view list, const std::string& type) {
  return type.find(' ') == type.npos && list.find(" " + type + " ") != list.npos;
}

/// Gathers the operators that share an obstacle.
class Obstacles {
 public:
  /// `cause` follows the operators' names, and ends with the remedy.
  void add(bool applies, const std::string& name, const std::string& cause) {
    if (!applies) return;
    auto found = std::ranges::find(causes_, cause, &Cause::text);
    if (found == causes_.end()) found = causes_.insert(found, {cause});
    if (!name.empty() && std::ranges::count(found->names, name) == 0 && found->names.size() <= kMostNamed)
      found->names.push_back(name);
  }

  std::vector<std::string> sentences() const {
    std::vector<std::string> all;
    for (Cause cause : causes_) {
      if (cause.names.size() > kMostNamed) cause.names.back() = "and more";
      all.push_back(cause.names.empty() ? cause.text
                                        : fmt::format("{}: {}", fmt::join(cause.names, ", "), cause.text));
    }
    return all;
  }

 private:
  static constexpr size_t kMostNamed = 12;
  struct Cause {
    std::string text;
    std::vector<std::string> names;
  };
  std::vector<Cause> causes_;
};

bool has_kernel(const Operation& operation, Runtime runtime) {
  if (runtime == Runtime::Micro) return !resolver_method(operation).empty();
  if (runtime == Runtime::Onert) return lists(kInOnert, operation.type);
  if (!operation.custom) return enum_value("BuiltinOperator", operation.type).value_or(0) >= 0;
  return lists(kCustomInLiteRt, operation.type) ||
         (runtime == Runtime::MediaPipe && lists(kCustomInMediaPipe, operation.type));
}

/// The two small runtimes lack most ways of storing weights.
void check_types(const Graph& graph, int index, Runtime runtime, Obstacles& obstacles) {
  const Operation& operation = graph.operations[index];
  const std::string name = describe_operation(graph, index);
  const auto any_input = [&](const auto& holds) {
    return std::ranges::any_of(operation.inputs,
                               [&](int tensor) { return tensor != kNone && holds(graph.tensors[tensor]); });
  };
  const auto computes_in = [&](DataType type) {
    return !operation.type.ends_with("QUANTIZE") &&
           any_input([&](const Tensor& one) { return one.quantized() && !one.constant() && one.type == type; });
  };
  const auto use = [](const char* precision) { return "Use " + keys::precision.with(precision); };
  const bool micro = runtime == Runtime::Micro;
  const bool by_channel = operation.type == "CONV_2D" &&
                          any_input([](const Tensor& one) { return one.quantization.scales.size() > 1; });
  const bool hybrid = any_input([](const Tensor& one) { return one.quantized() && one.constant(); }) &&
                      !operation.type.ends_with("QUANTIZE") && !operation.custom && !operation.outputs.empty() &&
                      graph.tensors[operation.outputs[0]].type == DataType::Float32;
  obstacles.add(
      hybrid && (micro ? operation.type != "EMBEDDING_LOOKUP" : operation.type != "FULLY_CONNECTED" && !by_channel),
      name, "floats cannot meet integer weights there. " + use("int8") + " or " + keys::precision.with("float32"));
  obstacles.add(any_input([](const Tensor& one) { return one.type == DataType::Float16; }), "",
                "It has no float16 weights. " + use("float32") + " or " + keys::precision.with("int8"));
  obstacles.add(any_input([&](const Tensor& one) { return micro ? one.sparse : one.packing == Packing::Nibbles; }),
                name, "it cannot read weights that are stored this way. " + use("float32"));
  obstacles.add(micro && !operation.custom && computes_in(DataType::UInt8), "",
                "It does not compute in uint8. " + use("int8"));
  obstacles.add(!micro && computes_in(DataType::Int16), "", "It does not compute in 16 bits. " + use("int8"));
  obstacles.add((computes_in(DataType::Int8) && lists(micro ? kMicroLacksInt8 : kOnertLacksInt8, operation.type)) ||
                    (micro && computes_in(DataType::Int16) && lists(kMicroLacksInt16, operation.type)),
                name, fmt::format("it has no such integer kernel. Keep these float with {}", keys::float_layers));
}

/// Whether the runtime has the operator, but not with these operands or options.
bool lacks_form(const Graph& graph, const Operation& operation, Runtime runtime) {
  const auto operand = [&](size_t slot) {
    return operation.input(slot) == kNone ? Tensor() : graph.tensors[operation.inputs[slot]];
  };
  const auto has = [&](size_t slot) { return operation.input(slot) != kNone; };
  if (runtime == Runtime::Onert) {
    return (operation.type == "RESHAPE" && !has(1)) ||
           (operation.type == "GATHER" && operand(0).type == DataType::Bool) ||
           (operation.type.starts_with("SELECT") && operand(1).type != DataType::Float32);
  }
  if (operation.type == "STRIDED_SLICE")
    return operand(0).shape.size() > 4 || operation.options.flag("ellipsis_mask") ||
           operation.options.flag("new_axis_mask");
  // Its LSTM has an input gate, and no peepholes, projection or normalization.
  return operation.type == "UNIDIRECTIONAL_SEQUENCE_LSTM" && (!has(1) || has(10) || has(16) || has(21));
}

/// TFLite Micro places all tensors before it runs, by the shapes that the file states.
void check_static_shapes(const Graph& graph, Obstacles& obstacles) {
  const Plan plan = compile(graph, {});
  for (int index = 0; index < std::ssize(plan.steps); ++index) {
    const Operation& operation = graph.operations[index];
    const auto computed = [&](int tensor) { return tensor != kNone && !plan.values[tensor].constant; };
    const bool varies = operation.type == "SLICE" ? computed(operation.input(2))
                                                  : std::ranges::any_of(operation.outputs, [&](int tensor) {
                                                      return elements(plan.values[tensor].shape) >
                                                                 elements(graph.tensors[tensor].shape) &&
                                                             !operation.custom;
                                                    });
    obstacles.add(varies, operation.type,
                  "the size of the result is known only while the model runs. Convert the model with fixed sizes, "
                  "and recurrent layers unrolled");
  }
}

void check_for_mediapipe(const Model& model, Obstacles& obstacles) {
  const Graph& graph = model.graph();
  if (graph.inputs.empty() || graph.outputs.empty()) return;
  const Tensor& input = graph.tensors[graph.inputs[0]];
  const Tensor& output = graph.tensors[graph.outputs[0]];
  const Description description = read_description(model);
  const auto usual = [](const Tensor& port) {
    return port.type == DataType::Float32 || port.type == DataType::UInt8;
  };
  const bool picture = input.shape.size() == 4;
  obstacles.add(model.graphs.size() > 1 || graph.inputs.size() > 1, "",
                "Its tasks take only a model of one graph and one input. Use LiteRT itself");
  obstacles.add(!usual(input) || !usual(output), "",
                fmt::format("Its inputs and outputs are float32 or uint8. Use {}", keys::ports.with("uint8")));
  obstacles.add(
      picture ? input.shape[0] != 1 || (input.shape[3] != 3 && input.shape[3] != 4) : description.sample_rate == 0,
      "",
      fmt::format("It feeds a model one colour picture, with the channels last, or a waveform whose rate the "
                  "metadata states, and this input is {}. Use LiteRT itself",
                  to_string(input.shape)));
  obstacles.add(picture && input.type == DataType::Float32 && description.mean.empty(), "",
                fmt::format("It needs the range of a float input in the metadata. Give {}", keys::input_range));
  const size_t labels = parse_labels(description.labels).size();
  obstacles.add(labels > 0 && graph.outputs.size() == 1 && output.shape.size() == 2 &&
                    std::cmp_not_equal(labels, output.shape[1]),
                "",
                fmt::format("The metadata has {} labels for an output of {}. Give a name for each with {}", labels,
                            to_string(output.shape), keys::labels));
}

}  // namespace

std::string_view runtime_title(Runtime runtime) {
  return std::array{"LiteRT", "TFLite Micro", "MediaPipe", "onert"}[static_cast<size_t>(runtime)];
}

std::vector<std::string> runtime_obstacles(const Model& model, Runtime runtime) {
  Obstacles obstacles;
  obstacles.add(model.format == FileFormat::Circle && runtime != Runtime::Onert, "",
                "It does not read Circle. Write a .tflite file");
  for (const Graph& graph : model.graphs) {
    for (int index = 0; index < std::ssize(graph.operations); ++index) {
      obstacles.add(
          !has_kernel(graph.operations[index], runtime), graph.operations[index].type,
          "it has no kernel of that name. Register one of your own, or convert the model without such layers");
      if (runtime != Runtime::Micro && runtime != Runtime::Onert) continue;
      check_types(graph, index, runtime, obstacles);
      obstacles.add(lacks_form(graph, graph.operations[index], runtime), describe_operation(graph, index),
                    "its kernel does not take such operands or options. Convert the model with a plainer layer");
    }
    if (runtime == Runtime::Micro) check_static_shapes(graph, obstacles);
  }
  if (runtime == Runtime::MediaPipe) check_for_mediapipe(model, obstacles);
  return obstacles.sentences();
}

std::string resolver_method(const Operation& operation) {
  static const std::map<std::string, std::string> irregular{
      {"PADV2", "AddPadV2"},
      {"BATCH_MATMUL", "AddBatchMatMul"},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", "AddUnidirectionalSequenceLSTM"},
      {"TFLite_Detection_PostProcess", "AddDetectionPostprocess"},
      {"CUMSUM", "AddCumSum"}};
  const std::string& type = operation.type;
  constexpr std::string_view kSignal = "Signal";
  if (type.starts_with(kSignal) && lists(kSignalOperators, type.substr(kSignal.size())))
    return "Add" + type.substr(kSignal.size());
  if (!lists(kInMicro, type)) return "";
  if (irregular.contains(type)) return irregular.at(type);
  std::string method = "Add";
  for (size_t i = 0; i < type.size(); ++i) {
    if (type[i] != '_')
      method += i == 0 || !std::isalpha(type[i - 1]) ? type[i] : static_cast<char>(std::tolower(type[i]));
  }
  return method;
}

}  // namespace hone
