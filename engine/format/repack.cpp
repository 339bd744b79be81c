#include "engine/format/repack.h"

#include <tflite_generated.h>

#include <algorithm>
#include <map>

#include "engine/format/packing.h"
#include "engine/format/zip.h"
#include "engine/model/error.h"
#include "engine/model/schema.h"

namespace hone {
namespace {

template <class T>
T& append(std::vector<std::unique_ptr<T>>& list) {
  return *list.emplace_back(std::make_unique<T>());
}

std::vector<uint8_t> byte_list(const Bytes& bytes) { return {bytes.span().begin(), bytes.span().end()}; }

uint32_t add_buffer(schema::ModelT& file, const Bytes& bytes) {
  if (bytes.empty()) return 0;
  append(file.buffers).data = byte_list(bytes);
  return file.buffers.size() - 1;
}

/// A union may name a type and hold nothing, which the verifier allows but copying would follow. One of a type that
/// the schema lacks is empty too, and keeps its type.
void drop_empty_options(schema::SubGraphT& graph) {
  const auto clean = [](std::string_view kinds, auto& choice) {
    if (!choice.value && enum_value(kinds, enum_name(kinds, static_cast<int>(choice.type)))) choice.Reset();
  };
  for (const auto& entry : graph.operators) {
    clean("BuiltinOptions", entry->builtin_options);
    clean("BuiltinOptions2", entry->builtin_options_2);
  }
  for (const auto& tensor : graph.tensors) {
    if (tensor->quantization) clean("QuantizationDetails", tensor->quantization->details);
    if (!tensor->sparsity) continue;
    for (const auto& dimension : tensor->sparsity->dim_metadata) {
      clean("SparseIndexVector", dimension->array_segments);
      clean("SparseIndexVector", dimension->array_indices);
    }
  }
}

void write_quantization(const Quantization& quantization, schema::TensorT& entry) {
  entry.quantization = std::make_unique<schema::QuantizationParametersT>();
  entry.quantization->scale = quantization.scales;
  entry.quantization->zero_point = quantization.zero_points;
  entry.quantization->quantized_dimension = quantization.axis;
}

void write_tensor(const Tensor& tensor, const Tensor& before, schema::TensorT& entry, schema::ModelT& file) {
  entry.name = tensor.name;
  entry.type = static_cast<schema::TensorType>(stored_type(tensor));
  entry.shape_signature = tensor.signature;
  entry.is_variable = tensor.variable;
  if (tensor.shape != before.shape) entry.shape = tensor.shape;
  const bool blocks = tensor.quantization.block > 0;
  if (tensor.quantization != before.quantization)
    write_quantization(blocks ? Quantization() : tensor.quantization, entry);
  // Some files give a bias the axis of its filter, which LiteRT refuses.
  if (tensor.quantization.scales.size() > 1 && !blocks)
    entry.quantization->quantized_dimension = tensor.quantization.axis;
  if (tensor.data == before.data && tensor.sparse == before.sparse && tensor.packing == before.packing &&
      before.packing != Packing::Shuffled)
    return;
  entry.buffer = add_buffer(file, packed_data(tensor));
  entry.sparsity.reset();
}

/// Puts the scales of each tensor with blocks into the tensor that held them, or into a new one.
void write_block_scales(const Graph& graph, schema::SubGraphT& entry, schema::ModelT& file) {
  std::map<int, int> holders;
  for (int index = 0; index < std::ssize(graph.tensors); ++index) holders[graph.tensors[index].origin] = index;
  holders.erase(kNone);
  for (size_t index = 0; index < graph.tensors.size(); ++index) {
    const Tensor& tensor = graph.tensors[index];
    if (tensor.quantization.block == 0) continue;
    Tensor scales = scales_of_blocks(tensor);
    schema::BlockwiseQuantizationT blocks;
    const auto holder = holders.extract(tensor.quantization.holder);
    blocks.scales = holder ? holder.mapped() : static_cast<int>(entry.tensors.size());
    blocks.zero_points = kNone;
    blocks.block_size = tensor.quantization.block;
    if (holder) scales.name = graph.tensors[blocks.scales].name;
    write_tensor(scales, Tensor(), holder ? *entry.tensors[blocks.scales] : append(entry.tensors), file);
    entry.tensors[index]->quantization->details.Set(std::move(blocks));
  }
}

uint32_t operator_code(const Operation& operation, schema::ModelT& file) {
  const int number =
      static_cast<int>(enum_value("BuiltinOperator", operation.custom ? "CUSTOM" : operation.type).value());
  schema::OperatorCodeT code;
  code.builtin_code = static_cast<schema::BuiltinOperator>(number);
  code.deprecated_builtin_code = static_cast<int8_t>(std::min(number, 127));
  code.custom_code = operation.custom ? operation.type : "";
  code.version = operation.version;
  const auto same = std::ranges::find_if(file.operator_codes, [&](const auto& other) {
    return other->builtin_code == code.builtin_code && other->custom_code == code.custom_code &&
           other->version == code.version;
  });
  const auto index = static_cast<uint32_t>(same - file.operator_codes.begin());
  if (same == file.operator_codes.end()) append(file.operator_codes) = code;
  return index;
}

void write_options(const Options& options, schema::OperatorT& entry) {
  entry.builtin_options.Reset();
  if (options.table.empty()) return;
  const Bytes table = encode_options(options);
  entry.builtin_options.type =
      static_cast<schema::BuiltinOptions>(enum_value("BuiltinOptions", options.table).value());
  entry.builtin_options.value = schema::BuiltinOptionsUnion::UnPack(
      flatbuffers::GetRoot<flatbuffers::Table>(table.data()), entry.builtin_options.type, nullptr);
}

void write_graph(const Graph& graph, const Graph& before, schema::SubGraphT& entry, schema::ModelT& file) {
  entry.name = graph.name;
  entry.inputs = graph.inputs;
  entry.outputs = graph.outputs;
  const auto stored_tensors = std::exchange(entry.tensors, {});
  for (const Tensor& tensor : graph.tensors) {
    schema::TensorT& written = append(entry.tensors);
    if (tensor.origin != kNone) written = *stored_tensors[tensor.origin];
    write_tensor(tensor, tensor.origin != kNone ? before.tensors[tensor.origin] : Tensor(), written, file);
  }
  write_block_scales(graph, entry, file);
  const auto stored = std::exchange(entry.operators, {});
  for (int index = 0; index < std::ssize(graph.operations); ++index) {
    const Operation& operation = graph.operations[index];
    const bool kept = operation.origin != kNone;
    schema::OperatorT& written = append(entry.operators);
    if (kept) written = *stored[operation.origin];
    const bool lost_options = (written.builtin_options.type > schema::BuiltinOptions::NONE ||
                               written.builtin_options_2.type > schema::BuiltinOptions2::NONE) &&
                              operation.options.table.empty();
    require(!lost_options && (operation.custom || enum_value("BuiltinOperator", operation.type)),
            "{} is newer than this version of Hone, which cannot rebuild a file that has it",
            describe_operation(graph, index));
    written.opcode_index = operator_code(operation, file);
    written.inputs = operation.inputs;
    written.outputs = operation.outputs;
    written.intermediates = operation.intermediates;
    written.custom_options = byte_list(operation.custom_options);
    written.large_custom_options_offset = written.large_custom_options_size = 0;
    const auto* dense = written.builtin_options.AsFullyConnectedOptions();
    const bool shuffled =
        dense && dense->weights_format == schema::FullyConnectedOptionsWeightsFormat::SHUFFLED16x1FLOAT32;
    if (!kept || shuffled || operation.options != before.operations[operation.origin].options)
      write_options(operation.options, written);
  }
}

void write_signature(const Signature& signature, schema::SignatureDefT& entry) {
  const auto write_ports = [](const std::vector<Signature::Port>& ports, auto& maps) {
    for (const Signature::Port& port : ports) {
      schema::TensorMapT& map = append(maps);
      map.name = port.name;
      map.tensor_index = port.tensor;
    }
  };
  entry.signature_key = signature.key;
  entry.subgraph_index = signature.graph;
  write_ports(signature.inputs, entry.inputs);
  write_ports(signature.outputs, entry.outputs);
}

/// Keeps only the buffers in use, all inside the FlatBuffer, and points every activation at the empty first one.
void compact_buffers(schema::ModelT& file, const Bytes& source) {
  const auto old = std::exchange(file.buffers, {});
  append(file.buffers);
  std::vector<uint32_t> moved(old.size());
  const auto move = [&](auto& index) {
    if (static_cast<size_t>(index) >= old.size()) return void(index = 0);
    schema::BufferT& buffer = *old[index];
    const bool outside =
        buffer.offset > 1 && buffer.offset <= source.size() && buffer.size <= source.size() - buffer.offset;
    if (!moved[index]) {
      moved[index] =
          add_buffer(file, outside ? source.slice(buffer.offset, buffer.size) : Bytes(std::move(buffer.data)));
    }
    index = moved[index];
  };
  for (const auto& graph : file.subgraphs) {
    for (const auto& tensor : graph->tensors) move(tensor->buffer);
  }
  for (const auto& entry : file.metadata) move(entry->buffer);
  for (int& index : file.metadata_buffer) move(index);
}

void convert_format(const Model& model, schema::ModelT& file) {
  constexpr auto kLastInCircle = static_cast<int64_t>(schema::BuiltinOperator::REDUCE_WINDOW);
  const std::string_view target = model.format == FileFormat::Circle ? "Circle" : "TFLite";
  for (const Graph& graph : model.graphs) {
    for (int index = 0; index < std::ssize(graph.operations); ++index) {
      const Operation& operation = graph.operations[index];
      const int64_t code = operation.custom ? 0 : enum_value("BuiltinOperator", operation.type).value();
      require(model.format == FileFormat::Circle ? code <= kLastInCircle : code >= 0, "{} has no operator like {}",
              target, describe_operation(graph, index));
      require(operation.options.list("quant_spec").empty() &&
                  operation.options.text("weights_format") != "SHUFFLED16x1FLOAT32",
              "{} cannot hold the format of the weights of {}", target, describe_operation(graph, index));
    }
    for (const Tensor& tensor : graph.tensors) {
      require(tensor.quantization.block == 0,
              "Hone cannot write the quantization in blocks of tensor \"{}\" as {}. Choose another precision",
              tensor.name, target);
      require(!tensor.encoded && static_cast<int>(tensor.type) >= 0 && static_cast<int>(tensor.type) <= 17,
              "{} cannot hold tensor \"{}\" as it is stored", target, tensor.name);
    }
  }
  for (const auto& graph : file.subgraphs) {
    require(model.format == FileFormat::Circle || graph->debug_metadata_index <= 0,
            "TFLite cannot hold a graph marked as channels first");
    if (model.format == FileFormat::TfLite) graph->debug_metadata_index = -1;
    std::swap(graph->debug_metadata_index, graph->circle_debug_metadata_index);
  }
}

}  // namespace

Bytes repack(const Model& model, const Model& before) {
  schema::ModelT file;
  if (!before.source.empty()) schema::GetModel(before.source.data())->UnPackTo(&file);
  for (const auto& graph : file.subgraphs) drop_empty_options(*graph);
  if (file.buffers.empty()) append(file.buffers);
  file.version = model.format == FileFormat::Circle ? 0 : 3;
  file.description = model.description;
  file.operator_codes.clear();
  file.metadata.clear();
  file.signature_defs.clear();
  for (size_t i = 0; i < model.graphs.size(); ++i) {
    const bool known = i < before.graphs.size();
    write_graph(model.graphs[i], known ? before.graphs[i] : Graph(),
                known ? *file.subgraphs[i] : append(file.subgraphs), file);
  }
  for (const NamedBytes& item : model.metadata) {
    schema::MetadataT& entry = append(file.metadata);
    entry.name = item.name;
    entry.buffer = add_buffer(file, item.bytes);
  }
  for (const Signature& signature : model.signatures) write_signature(signature, append(file.signature_defs));
  if (model.format != before.format) convert_format(model, file);
  compact_buffers(file, before.source);

  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(schema::Model::Pack(builder, &file), model.format == FileFormat::Circle ? "CIR0" : "TFL3");
  const Bytes packed(
      std::vector<uint8_t>(builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()));
  return model.attachments.empty() ? packed : write_zip(model.attachments, packed);
}

}  // namespace hone
