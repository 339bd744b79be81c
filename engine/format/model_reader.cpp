#include <tflite_bfbs_generated.h>
#include <tflite_generated.h>

#include <algorithm>
#include <cmath>

#include "engine/format/bundle.h"
#include "engine/format/c_array.h"
#include "engine/format/model_file.h"
#include "engine/format/package.h"
#include "engine/format/packing.h"
#include "engine/format/sparse.h"
#include "engine/format/text_file.h"
#include "engine/format/zip.h"
#include "engine/model/past_limit.h"
#include "engine/model/schema.h"
#include "engine/model/unpacked.h"

namespace hone {
namespace {

constexpr uint64_t kMaxFileBytes = FLATBUFFERS_MAX_BUFFER_SIZE - 1;
constexpr uint64_t kMaxAttachedBytes = uint64_t{1} << 28;
/// What sparse weights, and parts that the file uses more than once, may add to its size.
constexpr uint64_t kMaxGrowthBytes = uint64_t{1} << 28;
constexpr size_t kMaxOperators = 100'000;
constexpr size_t kMaxOperands = 1'000'000;
constexpr const char* kGrows = "unpacked, it grows by more than the limit of 256 MiB";

template <class T>
size_t count(const flatbuffers::Vector<T>* vector) {
  return vector ? vector->size() : 0;
}

template <class T>
std::vector<T> copied(const flatbuffers::Vector<T>* vector) {
  std::vector<T> values(count(vector));
  // Converters do not always align vectors of 64-bit values.
  if (vector) std::copy_n(vector->Data(), values.size() * sizeof(T), reinterpret_cast<uint8_t*>(values.data()));
  return values;
}

void check_indices(const std::vector<int>& indices, const Graph& graph, int lowest, std::string_view owner) {
  for (const int index : indices) {
    require(index >= lowest && index < std::ssize(graph.tensors), "{} names tensor {}, but there are only {}",
            owner, index, graph.tensors.size());
  }
}

Quantization read_quantization(const schema::QuantizationParameters& stored, const Tensor& tensor) {
  Quantization result{copied(stored.scale()), copied(stored.zero_point()), stored.quantized_dimension()};
  const size_t channels = result.scales.size();
  if (channels == 0) return {};
  require(std::ranges::all_of(result.scales, [](float scale) { return scale >= 0 && std::isfinite(scale); }),
          "it has a negative or infinite scale");
  result.zero_points.resize(channels, result.zero_points.empty() ? 0 : result.zero_points.front());
  // Some files give a bias the axis of its filter.
  if (channels == 1 || tensor.shape.size() == 1) result.axis = 0;
  const bool fits = channels == 1 || (static_cast<size_t>(result.axis) < tensor.shape.size() &&
                                      static_cast<size_t>(tensor.shape[result.axis]) == channels);
  require(fits, "its {} scales do not fit axis {} of its shape {}", channels, result.axis, to_string(tensor.shape));
  return result;
}

/// Turns a verified file into values.
class Reader {
 public:
  Reader(Bytes bytes, FileFormat format)
      : bytes_(std::move(bytes)), file_(*schema::GetModel(bytes_.data())), format_(format) {}

  Model read() {
    Model model{.format = format_, .description = GetString(file_.description()), .source = bytes_};
    require(count(file_.subgraphs()) > 0, "it holds no graph");
    check_counts();
    for (const schema::SubGraph* graph : *file_.subgraphs()) model.graphs.push_back(read_graph(*graph));
    for (size_t i = 0; i < count(file_.metadata()); ++i) {
      const schema::Metadata& entry = *file_.metadata()->Get(i);
      model.metadata.push_back({GetString(entry.name()), buffer(entry.buffer())});
      grow(model.metadata.back().bytes.size());
    }
    for (size_t i = 0; i < count(file_.signature_defs()); ++i) {
      model.signatures.push_back(read_signature(*file_.signature_defs()->Get(i), model));
    }
    if (has_zip(bytes_)) model.attachments = read_zip(bytes_, kMaxAttachedBytes);
    return model;
  }

 private:
  void check_counts() {
    size_t operators = 0;
    size_t operands = 0;
    for (const schema::SubGraph* graph : *file_.subgraphs()) {
      operators += count(graph->operators());
      require_within(operators <= kMaxOperators, "it has more than the limit of {} operators", kMaxOperators);
      operands += count(graph->inputs()) + count(graph->outputs());
      for (size_t i = 0; i < count(graph->operators()); ++i) {
        const schema::Operator& entry = *graph->operators()->Get(i);
        operands += count(entry.inputs()) + count(entry.outputs());
        grow(stored(nullptr, entry.large_custom_options_offset(), entry.large_custom_options_size()).size());
      }
    }
    require_within(operands <= kMaxOperands, "its operators have more than the limit of {} inputs and outputs",
                   kMaxOperands);
    for (size_t i = 0; i < count(file_.buffers()); ++i) {
      const schema::Buffer& entry = *file_.buffers()->Get(i);
      if (entry.offset() > 1) grow(std::min<uint64_t>(entry.size(), bytes_.size()));
    }
  }

  /// Counts bytes that are made here, or that the writer would copy from outside the FlatBuffer's own vectors.
  void grow(uint64_t bytes) { require_within((grown_ += bytes) <= bytes_.size() + kMaxGrowthBytes, kGrows); }

  /// Bytes that lie either in the FlatBuffer or, where `offset` is above 1, after it.
  Bytes stored(const flatbuffers::Vector<uint8_t>* inside, uint64_t offset, uint64_t size) const {
    if (offset <= 1) return inside ? bytes_.slice(inside->data() - bytes_.data(), inside->size()) : Bytes();
    require(offset <= bytes_.size() && size <= bytes_.size() - offset, "it ends before its weights do");
    return bytes_.slice(offset, size);
  }

  Bytes buffer(uint32_t index) const {
    if (index == 0 && count(file_.buffers()) == 0) return {};
    require(index < count(file_.buffers()), "buffer {} does not exist", index);
    const schema::Buffer& entry = *file_.buffers()->Get(index);
    return stored(entry.data(), entry.offset(), entry.size());
  }

  Tensor read_tensor(const schema::Tensor& entry) {
    Tensor tensor{.name = GetString(entry.name()),
                  .type = static_cast<DataType>(entry.type()),
                  .shape = copied(entry.shape()),
                  .signature = copied(entry.shape_signature()),
                  .data = buffer(entry.buffer()),
                  .variable = entry.is_variable(),
                  .encoded = entry.external_buffer() != 0};
    require_within(tensor.shape.size() <= kMaxRank, "its rank {} is past the limit of {}", tensor.shape.size(),
                   kMaxRank);
    std::ranges::replace(tensor.shape, -1, 1);
    const auto size = static_cast<size_t>(elements(tensor.shape) * size_of(tensor.type));
    if (const auto* quantization = entry.quantization()) {
      tensor.encoded |= quantization->details_type() != schema::QuantizationDetails::NONE;
      if (!tensor.encoded) tensor.quantization = read_quantization(*quantization, tensor);
    }
    if (elements(tensor.shape) == 0) tensor.data = {};
    tensor.encoded |= entry.sparsity() && tensor.type == DataType::Int4;
    if (!tensor.constant() || tensor.encoded || size == 0) return tensor;
    tensor.sparse = entry.sparsity() != nullptr;
    if (tensor.sparse) {
      grow(size);
      tensor.data = densify(tensor, *entry.sparsity());
    }
    require(tensor.data.size() >= size, "it has {} bytes, but {} {} needs {}", tensor.data.size(),
            to_string(tensor.type), to_string(tensor.shape), size);
    tensor.data = tensor.data.slice(0, size);
    return tensor;
  }

  static Options read_options(std::string_view kinds, int tag, const void* table) {
    const std::string name = enum_name(kinds, tag);
    return tag != 0 && table && enum_value(kinds, name) ? decode_options(name, table) : Options();
  }

  Operation read_operation(const schema::Operator& entry, int index) const {
    require(entry.opcode_index() < count(file_.operator_codes()), "operator #{} has no operator code", index);
    const schema::OperatorCode& code = *file_.operator_codes()->Get(entry.opcode_index());
    const int wide = static_cast<int>(code.builtin_code());
    const int narrow = code.deprecated_builtin_code();
    const int number = format_ == FileFormat::Circle && wide < 127 ? narrow : std::max(wide, narrow);
    const bool custom = number == static_cast<int>(schema::BuiltinOperator::CUSTOM);
    Options options =
        read_options("BuiltinOptions", static_cast<int>(entry.builtin_options_type()), entry.builtin_options());
    if (options.table.empty()) {
      options = read_options("BuiltinOptions2", static_cast<int>(entry.builtin_options_2_type()),
                             entry.builtin_options_2());
    }
    return {.type = custom ? GetString(code.custom_code()) : enum_name("BuiltinOperator", number),
            .inputs = copied(entry.inputs()),
            .outputs = copied(entry.outputs()),
            .options = std::move(options),
            .version = code.version(),
            .custom = custom,
            .custom_options = stored(entry.custom_options(), entry.large_custom_options_offset(),
                                     entry.large_custom_options_size()),
            .intermediates = copied(entry.intermediates()),
            .origin = index};
  }

  /// Null unless it has symmetric blocks along its rows. Circle gives that tag another meaning.
  const schema::BlockwiseQuantization* blocks_of(const schema::Tensor& tensor) const {
    if (format_ == FileFormat::Circle || !tensor.quantization() || tensor.external_buffer() != 0) return nullptr;
    const auto* blocks = tensor.quantization()->details_as_BlockwiseQuantization();
    return blocks && blocks->zero_points() < 0 && count(blocks->block_shape()) == 0 ? blocks : nullptr;
  }

  Graph read_graph(const schema::SubGraph& entry) {
    Graph graph{
        .name = GetString(entry.name()), .inputs = copied(entry.inputs()), .outputs = copied(entry.outputs())};
    std::vector<Blocks> blocks;
    for (size_t i = 0; i < count(entry.tensors()); ++i) {
      const schema::Tensor& tensor = *entry.tensors()->Get(i);
      if (const auto* own = blocks_of(tensor)) {
        blocks.push_back({static_cast<int>(i), own->scales(), own->block_size()});
        grow(buffer(tensor.buffer()).size());
      }
      const auto named = [&](const Error& error) {
        return fmt::format("tensor {} \"{}\": {}", i, GetString(tensor.name()), error.what());
      };
      try {
        graph.add(read_tensor(tensor));
        graph.tensors.back().origin = static_cast<int>(i);
      } catch (const PastLimit& error) {
        throw PastLimit(named(error));
      } catch (const Error& error) {
        throw Error(named(error));
      }
    }
    for (int i = 0; i < static_cast<int>(count(entry.operators())); ++i) {
      graph.operations.push_back(read_operation(*entry.operators()->Get(i), i));
      check_indices(graph.operations[i].inputs, graph, kNone, describe_operation(graph, i));
      check_indices(graph.operations[i].intermediates, graph, 0, describe_operation(graph, i));
      check_indices(graph.operations[i].outputs, graph, 0, describe_operation(graph, i));
    }
    check_indices(graph.inputs, graph, 0, "the list of inputs");
    check_indices(graph.outputs, graph, 0, "the list of outputs");
    for (const Tensor& tensor : graph.tensors) {
      if (tensor.type == DataType::Int4 && tensor.constant()) grow(tensor.data.size());
    }
    unpack_constants(graph, format_, blocks);
    return graph;
  }

  static Signature read_signature(const schema::SignatureDef& entry, const Model& model) {
    require(entry.subgraph_index() < model.graphs.size(), "a signature names a graph that does not exist");
    const auto ports = [&](const auto* maps) {
      std::vector<Signature::Port> result;
      for (size_t i = 0; i < count(maps); ++i) {
        result.push_back({GetString(maps->Get(i)->name()), static_cast<int>(maps->Get(i)->tensor_index())});
        check_indices({result.back().tensor}, model.graphs[entry.subgraph_index()], 0, "a signature");
      }
      return result;
    };
    return {GetString(entry.signature_key()), static_cast<int>(entry.subgraph_index()), ports(entry.inputs()),
            ports(entry.outputs())};
  }

  Bytes bytes_;
  const schema::Model& file_;
  FileFormat format_;
  uint64_t grown_ = 0;
};

}  // namespace

Model parse_model(const Bytes& bytes) {
  const std::string_view identifier = bytes.size() >= 8 ? bytes.text().substr(4, 4) : "";
  require(identifier == "TFL3" || identifier == "CIR0", "it is not a TFLite or Circle file");
  require_within(bytes.size() <= kMaxFileBytes, "it is larger than the limit of 2 GiB");
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  require(schema::VerifyModelBuffer(verifier), "it is damaged or incomplete");
  require_within(unpacks_within(schema::ModelBinarySchema::data(), bytes.data(), bytes.size() + kMaxGrowthBytes),
                 kGrows);
  return Reader(bytes, identifier == "TFL3" ? FileFormat::TfLite : FileFormat::Circle).read();
}

Model read_model(const Path& path) {
  const Path file = model_file_of(path);
  const Bytes bytes = read_file(file, kMaxFileBytes);
  try {
    if (is_bundle(file)) {
      Bundle bundle{bytes,
                    choose_member(bytes, file == path ? "" : path.lexically_relative(file).generic_string())};
      Model model = parse_model(read_member(bundle));
      model.bundle = std::move(bundle);
      return model;
    }
    return parse_model(names_c_source(path) ? read_c_array(decode_text(bytes)) : bytes);
  } catch (const PastLimit& error) {
    fail("cannot open {}: {}. Convert a smaller model, or a part of this one", path.string(), error.what());
  } catch (const Error& error) {
    fail("cannot open {}: {}. Use the .tflite or .circle file as its converter wrote it", path.string(),
         error.what());
  }
}

}  // namespace hone
