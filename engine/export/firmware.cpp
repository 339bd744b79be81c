#include "engine/export/firmware.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/backends/executor.h"
#include "engine/data/labels.h"
#include "engine/edit/flow/streaming.h"
#include "engine/edit/flow/unroll.h"
#include "engine/edit/precision/weight_storage.h"
#include "engine/export/micro_arena.h"
#include "engine/export/runtimes.h"
#include "engine/format/c_array.h"
#include "engine/format/front_end_entry.h"
#include "engine/format/metadata.h"
#include "engine/format/model_file.h"
#include "engine/format/pending_file.h"
#include "engine/model/error.h"
#include "engine/model/random.h"
#include "engine/ops/control.h"
#include "engine/settings/keys.h"

namespace hone {
namespace {

constexpr std::string_view kFirstLine = "// A model for TFLite Micro, written by Hone.";

/// A header and its source file, whose names all start with one prefix.
struct Source {
  std::string prefix;
  std::string header;
  std::string body;

  void comment(std::string_view text) { header += fmt::format("\n// {}\n", text); }
  template <class Value>
  void constant(std::string_view type, std::string_view name, const Value& value) {
    header += fmt::format("static const {} {}_{} = {};\n", type, prefix, name, value);
  }
  void array(std::string_view type, std::string_view name, size_t count, const std::string& values) {
    header += fmt::format("extern const {} {}_{}[{}];\n", type, prefix, name, count);
    body += fmt::format("\nalignas(16) const {} {}_{}[{}] = {{{}}};\n", type, prefix, name, count, values);
  }
};

std::string c_floats(std::span<const float> values) {
  std::string text;
  for (size_t i = 0; i < values.size(); ++i)
    text += fmt::format("{}{:.8e}f,", i % 6 ? " " : "\n  ", std::isfinite(values[i]) ? values[i] : 0);
  return text + "\n";
}

void add_resolver(const Model& model, Source& source) {
  std::set<std::string> calls;
  for (const Graph& graph : model.graphs) {
    for (const Operation& operation : graph.operations) {
      const std::string method = resolver_method(operation);
      calls.insert(method.empty()
                       ? fmt::format("  // Register the operator {} yourself.\n", c_string(operation.type))
                       : fmt::format("  resolver.{}();\n", method));
    }
  }
  source.comment("Registers the operators in use with a tflite::MicroMutableOpResolver of this size.");
  source.constant("int", "operator_count", calls.size());
  source.header += fmt::format("template <class Resolver>\nvoid {}_add_operators(Resolver& resolver) {{\n{}}}\n",
                               source.prefix, fmt::join(calls, ""));
}

void add_ports(const Plan& plan, Source& source) {
  for (const bool input : {true, false}) {
    const std::vector<int>& ports = input ? plan.graph.inputs : plan.graph.outputs;
    if (ports.empty()) continue;
    const Tensor& tensor = plan.graph.tensors[ports[0]];
    const std::string name = input ? "input" : "output";
    source.comment(fmt::format("The first {} is {} {}. A real value is scale * (stored - zero point).", name,
                               to_string(tensor.type), to_string(tensor.shape)));
    source.constant("int", name + "_size", elements(plan.values[ports[0]].shape));
    source.constant("float", name + "_scale",
                    fmt::format("{:.8e}f", tensor.quantized() ? tensor.quantization.scales[0] : 1));
    source.constant("int", name + "_zero_point", tensor.quantized() ? tensor.quantization.zero_points[0] : 0);
  }
}

void add_names(const std::string& kind, const std::vector<std::string>& names, std::string_view comment,
               Source& source) {
  if (names.empty()) return;
  std::string literals;
  for (const std::string& name : names) literals += "\n  " + c_string(name) + ",";
  source.comment(comment);
  source.constant("int", kind + "_count", names.size());
  source.array("char* const", kind + "s", names.size(), literals + "\n");
}

void add_description(const Model& model, const FirmwareFacts& facts, Source& source) {
  const Description description = read_description(model);
  const std::vector<std::string> labels = facts.labels.empty() ? parse_labels(description.labels) : facts.labels;
  add_names("label", labels, "Class names in output order, as UTF-8.", source);
  add_names("feature", facts.features,
            "The table's columns in input order. \"column=text\" is 1 where the column has that text, and else 0.",
            source);
  Normalization pixels;
  for (size_t i = 0; i < std::min(description.mean.size(), description.deviation.size()); ++i) {
    pixels.scale.push_back(1 / description.deviation[i]);
    pixels.offset.push_back(-description.mean[i] / description.deviation[i]);
  }
  if (!facts.pixels.scale.empty()) pixels = facts.pixels;
  if (pixels.scale.empty()) return;
  source.comment(
      "A pixel of 0 to 255 becomes the real input pixel * scale + offset: one pair, or one for each channel.");
  source.array("float", "pixel_scale", pixels.scale.size(), c_floats(pixels.scale));
  source.array("float", "pixel_offset", pixels.offset.size(), c_floats(pixels.offset));
}

double number_of(const Settings& settings, const Setting& setting) {
  double value = 0;
  parse(setting, settings.texts(setting), value);
  return value;
}

void add_front_end(const Model& model, const FirmwareFacts& facts, Source& source) {
  const Settings settings = !facts.front_end.given().empty() ? facts.front_end : read_front_end_entry(model);
  if (settings.has(keys::front_end))
    source.comment("The front end that must make the input from sound. Frequencies are in Hz.");
  for (const Setting* setting : settings.given()) {
    const std::string name = c_identifier(std::string(setting->name));
    if (setting == &keys::positive)
      source.comment(
          "Detected when the real output is above any cutoff. For a stream, that is its mean over 0.15 s.");
    if (const auto range = setting == &keys::band_range ? settings[keys::band_range] : std::nullopt) {
      source.constant("float", "band_low", range->front());
      source.constant("float", "band_high", range->back());
    } else if (setting->type == Setting::Type::Numbers) {
      keys::Numbers numbers;
      parse(*setting, settings.texts(*setting), numbers);
      source.array("float", name, numbers.size(), c_floats(numbers));
    } else if (setting->type == Setting::Type::Integer || setting->type == Setting::Type::Real) {
      source.constant(setting->type == Setting::Type::Real ? "double" : "int", name, number_of(settings, *setting));
    } else {
      source.constant("char* const", name, c_string(settings.text(*setting)));
    }
  }
}

/// The model's graph as it computes when an interpreter is new, with each variable at its first value.
Graph first_call(Model model) {
  model.graph() = unrolled_graph(model);
  const std::shared_ptr<const Streaming> stream = find_streaming(model);
  Graph& graph = model.graph();
  if (!stream) return graph;
  for (const Streaming::Variable& variable : stream->variables) {
    const Tensor like = graph.tensors[variable.read];
    Tensor first = float_constant(like.name, like.shape, variable.first);
    if (like.quantized()) store_quantized(first, like.type, like.quantization);
    graph.operations[producers(graph)[variable.read]] = {.type = std::string(control::kFirstState),
                                                         .inputs = {graph.add(first)},
                                                         .outputs = {variable.read},
                                                         .options = {std::string(control::kOptions)}};
  }
  return graph;
}

void add_self_test_function(const Graph& graph, bool streams, size_t input_bytes, Source& source) {
  const Tensor& output = graph.tensors[graph.outputs[0]];
  static const std::map<DataType, std::string> kTypes{
      {DataType::Float32, "float"}, {DataType::Int8, "signed char"}, {DataType::UInt8, "unsigned char"},
      {DataType::Int16, "short"},   {DataType::Int32, "int"},        {DataType::Int64, "long long"}};
  if (!kTypes.contains(output.type)) return;
  source.comment(
      streams ? "Runs the self-test, and returns the largest difference, or -1 if the model fails. It must be the "
                "first use\n"
                "// of a new tflite::MicroInterpreter: Reset() does not give the variables their first values."
              : "Runs the self-test on a tflite::MicroInterpreter, and returns the largest difference, or -1 if "
                "the model fails.");
  const bool resets = !streams && std::ranges::any_of(graph.tensors, &Tensor::variable);
  source.header += fmt::format(
      R"(template <class Interpreter>
float {0}_self_test(Interpreter& interpreter) {{
  float worst = 0;
  for (int test = 0; test < {0}_test_count; ++test) {{
{1}    unsigned char* input = static_cast<unsigned char*>(interpreter.input(0)->data.data);
    for (long i = 0; i < {2}; ++i) input[i] = {0}_test_inputs[test * {2}L + i];
    if (interpreter.Invoke() != 0) return -1;
    const {3}* output = static_cast<const {3}*>(interpreter.output(0)->data.data);
    for (int i = 0; i < {0}_output_size; ++i) {{
      const float value = {0}_output_scale * static_cast<float>(output[i] - {0}_output_zero_point);
      const float difference = value - {0}_test_outputs[test * {0}_output_size + i];
      if (!(difference <= worst && -difference <= worst)) worst = difference < 0 ? -difference : difference;
    }}
  }}
  return worst;
}}
)",
      source.prefix,
      resets ? "    interpreter.Reset();  // The model keeps state, and each test starts without any.\n" : "",
      input_bytes, kTypes.at(output.type));
}

/// Training samples where there are any, and else noise.
void add_self_test(const Plan& plan, const FirmwareFacts& facts, bool streams, Source& source) {
  if (!plan.obstacle.empty() || plan.graph.inputs.size() != 1) return;
  Executor executor(plan);
  Batch batch(plan, true);
  const Tensor& port = plan.graph.tensors[plan.graph.inputs[0]];
  if (port.quantized() ? port.quantization.scales.size() > 1 : port.type != DataType::Float32) return;
  if (batch.input_floats == 0 || batch.output_floats == 0) return;
  batch.size = batch.input_floats * size_of(port.type) > 16384 || streams ? 1 : plan.request.batch;
  if (!facts.samples.empty()) batch.size = std::min(batch.size, static_cast<int>(facts.samples.size()));
  Random random(0);
  for (int sample = 0; sample < batch.size; ++sample) {
    const auto [low, high] = real_range(port).value_or(std::pair(0.0F, 1.0F));
    for (float& value : batch.input(sample)) value = random.uniform(low, high);
    if (!facts.samples.empty() && std::ssize(facts.samples[sample]) == batch.input_floats)
      std::ranges::copy(facts.samples[sample], batch.input(sample).begin());
  }
  Tensor inputs = float_constant("", {static_cast<int>(batch.size * batch.input_floats)},
                                 {batch.inputs.data(), batch.inputs.data() + batch.size * batch.input_floats});
  if (port.quantized()) store_quantized(inputs, port.type, port.quantization);
  std::ranges::copy(real_values(inputs), batch.inputs.data());
  executor.forward(batch);
  source.comment(
      "A self-test: each input's bytes, to copy into the input tensor, and the real values of the first output.\n"
      "// Expect them within one step of the output's scale or, for floats, 1e-4.");
  source.constant("int", "test_count", batch.size);
  source.array("unsigned char", "test_inputs", inputs.data.size(), c_bytes(inputs.data));
  source.array("float", "test_outputs", batch.size * batch.output_floats,
               c_floats(batch.outputs.span().first(batch.size * batch.output_floats)));
  add_self_test_function(plan.graph, streams, inputs.data.size() / batch.size, source);
}

}  // namespace

void check_header(const Path& header) {
  const std::string name = header.filename().string();
  require(name.find_first_of("\"\n\r\\") == name.npos && name.find("??") == name.npos,
          "{} cannot be named in an #include. Choose a plainer name", header.string());
  require(!is_regular_file(header) || read_file(header).text().find(kFirstLine) != name.npos,
          "the C array's header would replace {}, which Hone did not write. Move it, or choose another name",
          header.string());
}

std::vector<Path> write_firmware(const Model& model, const Path& output, const FirmwareFacts& facts) {
  const Path header = Path(output).replace_extension(".h");
  const std::string name = header.filename().string();
  const Bytes bytes = serialize_model(model);
  const Graph graph = first_call(model);
  const Plan plan =
      compile(graph, {.batch = 3,
                      .outputs = {graph.outputs.begin(), graph.outputs.begin() + !graph.outputs.empty()},
                      .arithmetic = Arithmetic::Integer});
  Source source{c_identifier(output.stem().string()), std::string(kFirstLine) + "\n#pragma once\n",
                fmt::format("// Written by Hone.\n#include \"{}\"\n", name)};
  source.comment("The model file.");
  source.array("unsigned char", "data", bytes.size(), c_bytes(bytes));
  source.constant("unsigned int", "data_size", bytes.size());
  source.comment("An estimate. Check it against the interpreter's arena_used_bytes() on the device.");
  source.constant("int", "arena_size_estimate", estimate_arena(model));
  add_resolver(model, source);
  add_ports(plan, source);
  add_description(model, facts, source);
  add_front_end(model, facts, source);
  const auto variables = std::ranges::count(model.graph().operations, "VAR_HANDLE", &Operation::type);
  if (variables > 0) {
    source.comment("The model streams. Give the interpreter tflite::MicroResourceVariables for so many.");
    source.constant("int", "variable_count", variables);
  }
  add_self_test(plan, facts, variables > 0, source);
  PendingFile declarations(header, to_bytes(source.header));
  write_file(output, to_bytes(source.body));
  declarations.commit();
  return {output, header};
}

}  // namespace hone
