#include "engine/format/metadata.h"

#include <metadata_bfbs_generated.h>
#include <metadata_generated.h>

#include <algorithm>
#include <cmath>

#include "engine/model/error.h"
#include "engine/model/unpacked.h"
#include "engine/settings/sound_keys.h"

namespace hone {
namespace {

using namespace metadata_schema;
using Files = std::vector<std::unique_ptr<AssociatedFileT>>;
using Units = std::vector<std::unique_ptr<ProcessUnitT>>;

constexpr std::string_view kEntry = "TFLITE_METADATA";
constexpr flatbuffers::uoffset_t kMaxDepth = 16;
constexpr size_t kMaxTables = 10'000;
constexpr size_t kMaxBytes = size_t{16} << 20;
/// Each table may list as many strings as the entry has room for, and the verifier looks at all of them.
constexpr size_t kMaxTablesTimesBytes = size_t{1} << 29;

Bytes find_named(const std::vector<NamedBytes>& list, std::string_view name) {
  const auto found = std::ranges::find(list, name, &NamedBytes::name);
  return found == list.end() ? Bytes() : found->bytes;
}

void set_named(std::vector<NamedBytes>& list, std::string_view name, const Bytes& bytes) {
  auto found = std::ranges::find(list, name, &NamedBytes::name);
  if (found == list.end()) found = list.insert(found, {std::string(name)});
  found->bytes = bytes;
}

template <class Visit>
void for_each_tensor(const SubGraphMetadataT& graph, const Visit& visit) {
  for (const auto& tensor : graph.input_tensor_metadata) visit(*tensor);
  for (const auto& tensor : graph.output_tensor_metadata) visit(*tensor);
}

/// A union may name a type and hold nothing, which the verifier allows but packing would follow.
void drop_empty_unions(SubGraphMetadataT& graph) {
  const auto clean = [](Units& units) {
    std::erase_if(units, [](const auto& unit) { return !unit->options.value; });
  };
  clean(graph.input_process_units);
  clean(graph.output_process_units);
  for_each_tensor(graph, [&](TensorMetadataT& tensor) {
    clean(tensor.process_units);
    if (tensor.content && !tensor.content->content_properties.value) tensor.content->content_properties.Reset();
  });
}

/// Null if there is none, or it is damaged or too large.
std::unique_ptr<ModelMetadataT> unpack(const Model& model) {
  const Bytes entry = find_named(model.metadata, kEntry);
  if (entry.empty() || entry.size() > kMaxBytes) return nullptr;
  // A copy, since the model's buffer need not be aligned.
  const std::vector<uint8_t> bytes(entry.span().begin(), entry.span().end());
  flatbuffers::Verifier verifier(bytes.data(), bytes.size(), kMaxDepth,
                                 std::min(kMaxTables, kMaxTablesTimesBytes / bytes.size()));
  if (!VerifyModelMetadataBuffer(verifier) ||
      !unpacks_within(ModelMetadataBinarySchema::data(), bytes.data(), kMaxBytes))
    return nullptr;
  auto metadata = UnPackModelMetadata(bytes.data());
  for (const auto& graph : metadata->subgraph_metadata) drop_empty_unions(*graph);
  return metadata;
}

NormalizationOptionsT* find_normalisation(const TensorMetadataT& input) {
  for (const auto& unit : input.process_units) {
    if (auto* options = unit->options.AsNormalizationOptions()) return options;
  }
  return nullptr;
}

bool is_usable(const std::vector<float>& mean, const std::vector<float>& deviation) {
  return !mean.empty() && mean.size() == deviation.size() &&
         std::ranges::all_of(mean, [](float value) { return std::isfinite(value); }) &&
         std::ranges::all_of(deviation, [](float value) { return std::isnormal(value); });
}

bool is_labels(const std::unique_ptr<AssociatedFileT>& file) {
  return file->type == AssociatedFileType::TENSOR_AXIS_LABELS ||
         file->type == AssociatedFileType::TENSOR_VALUE_LABELS;
}

/// The first output or, for a detector, the one whose values are class numbers or whose axis has the classes.
TensorMetadataT& labelled_output(const SubGraphMetadataT& graph) {
  const auto names_detections = [&](const std::unique_ptr<AssociatedFileT>& file) {
    return file->type == AssociatedFileType::TENSOR_VALUE_LABELS ||
           (is_labels(file) && !graph.custom_metadata.empty());
  };
  const auto& outputs = graph.output_tensor_metadata;
  const auto found = std::ranges::find_if(
      outputs, [&](const auto& output) { return std::ranges::any_of(output->associated_files, names_detections); });
  return found == outputs.end() ? *outputs.front() : **found;
}

/// Whether a file of this name keeps it in an archive, and stays in the folder that this is unpacked to.
bool is_plain_name(std::string_view name) {
  constexpr size_t kLongest = 255;
  return !name.empty() && name.size() <= kLongest && !name.starts_with('.') &&
         std::ranges::none_of(name, [](unsigned char letter) {
           return letter < ' ' || letter > '~' || letter == '/' || letter == '\\' || letter == ':';
         });
}

bool mentions(const ModelMetadataT& metadata, const std::string& name) {
  bool found = false;
  const auto search = [&](const Files& files) {
    found |= std::ranges::any_of(files, [&](const auto& file) { return file->name == name; });
  };
  search(metadata.associated_files);
  for (const auto& graph : metadata.subgraph_metadata) {
    search(graph->associated_files);
    for_each_tensor(*graph, [&](const TensorMetadataT& tensor) { search(tensor.associated_files); });
  }
  return found;
}

/// Readers expect an entry for every input and output, and one that says what the tensor holds.
void complete(std::vector<std::unique_ptr<TensorMetadataT>>& entries, const Graph& graph,
              const std::vector<int>& tensors, bool pictures, int sample_rate = 0) {
  while (entries.size() < tensors.size()) {
    const Tensor& tensor = graph.tensors[tensors[entries.size()]];
    TensorMetadataT& entry = *entries.emplace_back(std::make_unique<TensorMetadataT>());
    entry.name = tensor.name;
    entry.content = std::make_unique<ContentT>();
    if (sample_rate > 0 && entries.size() == 1) {
      AudioPropertiesT audio;
      audio.sample_rate = sample_rate;
      audio.channels = 1;
      entry.content->content_properties.Set(AudioPropertiesT(audio));
    } else if (pictures && tensor.shape.size() == 4 && (tensor.shape.back() == 1 || tensor.shape.back() == 3)) {
      ImagePropertiesT image;
      image.color_space = tensor.shape.back() == 3 ? ColorSpaceType::RGB : ColorSpaceType::GRAYSCALE;
      entry.content->content_properties.Set(std::move(image));
    } else {
      entry.content->content_properties.Set(FeaturePropertiesT());
    }
  }
}

void set_normalisation(TensorMetadataT& input, DataType type, const Description& description) {
  if (!find_normalisation(input)) {
    input.process_units.emplace_back(std::make_unique<ProcessUnitT>())->options.Set(NormalizationOptionsT());
  }
  find_normalisation(input)->mean = description.mean;
  find_normalisation(input)->std = description.deviation;

  // The stats bound the tensor's stored values: normalised pixels, or the integers that stand for them.
  input.stats = std::make_unique<StatsT>();
  for (size_t channel = 0; channel < description.mean.size(); ++channel) {
    const auto stored = [&](float pixel) {
      if (type == DataType::UInt8 || type == DataType::Int8) return type == DataType::Int8 ? pixel - 128 : pixel;
      return (pixel - description.mean[channel]) / description.deviation[channel];
    };
    input.stats->min.push_back(std::min(stored(0), stored(255)));
    input.stats->max.push_back(std::max(stored(0), stored(255)));
  }
}

/// Adds the names of its files to `outdated`.
void drop_calibration(TensorMetadataT& tensor, std::vector<std::string>& outdated) {
  std::erase_if(tensor.associated_files, [&](const auto& file) {
    const bool calibrates = file->type == AssociatedFileType::TENSOR_AXIS_SCORE_CALIBRATION;
    if (calibrates) outdated.push_back(file->name);
    return calibrates;
  });
  std::erase_if(tensor.process_units, [](const auto& unit) { return unit->options.AsScoreCalibrationOptions(); });
}

/// Another tensor may share an attachment, which then stays as it is.
void drop_attachments(Model& model, const ModelMetadataT& metadata, const std::vector<std::string>& outdated) {
  std::erase_if(model.attachments, [&](const NamedBytes& attachment) {
    return std::ranges::count(outdated, attachment.name) > 0 && !mentions(metadata, attachment.name);
  });
}

void store_metadata(Model& model, const ModelMetadataT& metadata) {
  flatbuffers::FlatBufferBuilder builder;
  FinishModelMetadataBuffer(builder, ModelMetadata::Pack(builder, &metadata));
  const uint8_t* bytes = builder.GetBufferPointer();
  set_named(model.metadata, kEntry, Bytes(std::vector(bytes, bytes + builder.GetSize())));
}

void set_labels(Model& model, const ModelMetadataT& metadata, TensorMetadataT& output, const Bytes& labels) {
  Files& files = output.associated_files;
  const auto old = std::ranges::find_if(files, is_labels);
  auto file = std::make_unique<AssociatedFileT>();
  file->type = old != files.end() ? (*old)->type : AssociatedFileType::TENSOR_AXIS_LABELS;
  file->name = old != files.end() && is_plain_name((*old)->name) ? (*old)->name : "labels.txt";
  file->description = "The class of each output, one a line.";

  if (old != files.end()) file->locale = (*old)->locale;

  std::vector<std::string> outdated;
  const SubGraphMetadataT& graph = *metadata.subgraph_metadata.front();
  std::erase_if(files, [&](const auto& other) {
    if (is_labels(other)) outdated.push_back(other->name);
    return is_labels(other);
  });
  for (const auto& tensor : graph.output_tensor_metadata) {
    // A detector's scores are another output than its classes.
    if (tensor.get() == &output || file->type == AssociatedFileType::TENSOR_VALUE_LABELS)
      drop_calibration(*tensor, outdated);
  }
  for (const auto& custom : graph.custom_metadata)
    set_anchor_metadata_classes(custom->data, static_cast<int>(std::ranges::count(labels.text(), '\n')));
  drop_attachments(model, metadata, outdated);
  while (mentions(metadata, file->name)) file->name = "new_" + file->name;
  set_named(model.attachments, file->name, labels);
  files.insert(files.begin(), std::move(file));
}

}  // namespace

Description read_description(const Model& model) {
  const auto metadata = unpack(model);
  if (!metadata || metadata->subgraph_metadata.empty()) return {};
  const SubGraphMetadataT& graph = *metadata->subgraph_metadata.front();
  Description description;
  const auto* options =
      graph.input_tensor_metadata.empty() ? nullptr : find_normalisation(*graph.input_tensor_metadata[0]);
  if (options && is_usable(options->mean, options->std)) description = {options->mean, options->std};
  const ContentT* content =
      graph.input_tensor_metadata.empty() ? nullptr : graph.input_tensor_metadata[0]->content.get();
  if (const AudioPropertiesT* audio = content ? content->content_properties.AsAudioProperties() : nullptr;
      audio && audio->sample_rate >= keys::sample_rate.low && audio->sample_rate <= keys::sample_rate.high)
    description.sample_rate = static_cast<int>(audio->sample_rate);
  if (!graph.output_tensor_metadata.empty()) {
    const Files& files = labelled_output(graph).associated_files;
    const auto labels = std::ranges::find_if(files, is_labels);
    if (labels != files.end()) description.labels = find_named(model.attachments, (*labels)->name);
  }
  return description;
}

std::optional<Anchors> read_anchor_metadata(const Model& model) {
  const auto metadata = unpack(model);
  if (!metadata || metadata->subgraph_metadata.empty()) return std::nullopt;
  for (const auto& custom : metadata->subgraph_metadata.front()->custom_metadata) {
    if (std::optional<Anchors> anchors = parse_anchor_metadata(custom->data)) return anchors;
  }
  return std::nullopt;
}

void write_description(Model& model, const Description& description) {
  const Description old = read_description(model);
  const bool normalised = !description.mean.empty() || !description.deviation.empty();
  const bool new_normalisation =
      normalised && (description.mean != old.mean || description.deviation != old.deviation);
  const bool new_labels = !description.labels.empty() && description.labels != old.labels;
  if (!new_normalisation && !new_labels) return;
  const Graph& graph = model.graph();
  require(!graph.inputs.empty() && !graph.outputs.empty(), "the model has no input or no output to describe");
  require(!normalised || is_usable(description.mean, description.deviation),
          "a normalisation needs as many means as deviations, all finite, and no deviation of 0");

  auto metadata = unpack(model);
  if (!metadata) {
    metadata = std::make_unique<ModelMetadataT>();
    metadata->min_parser_version = description.sample_rate > 0 ? "1.3.0" : "1.0.0";
  }
  if (metadata->subgraph_metadata.empty())
    metadata->subgraph_metadata.push_back(std::make_unique<SubGraphMetadataT>());
  SubGraphMetadataT& first = *metadata->subgraph_metadata.front();
  complete(first.input_tensor_metadata, graph, graph.inputs, !description.sound, description.sample_rate);
  complete(first.output_tensor_metadata, graph, graph.outputs, false);
  if (new_normalisation)
    set_normalisation(*first.input_tensor_metadata[0], graph.tensors[graph.inputs[0]].type, description);
  if (new_labels) set_labels(model, *metadata, labelled_output(first), description.labels);
  store_metadata(model, *metadata);
}

bool has_score_calibration(const Model& model) {
  const auto metadata = unpack(model);
  if (!metadata || metadata->subgraph_metadata.empty()) return false;
  return std::ranges::any_of(metadata->subgraph_metadata.front()->output_tensor_metadata, [](const auto& output) {
    return std::ranges::any_of(output->process_units,
                               [](const auto& unit) { return unit->options.AsScoreCalibrationOptions(); });
  });
}

void drop_score_calibration(Model& model) {
  if (!has_score_calibration(model)) return;
  const auto metadata = unpack(model);
  std::vector<std::string> outdated;
  for (const auto& output : metadata->subgraph_metadata.front()->output_tensor_metadata)
    drop_calibration(*output, outdated);
  drop_attachments(model, *metadata, outdated);
  store_metadata(model, *metadata);
}

void describe_stored_input(Model& model) {
  const Description description = read_description(model);
  if (description.mean.empty()) return;
  const auto metadata = unpack(model);
  set_normalisation(*metadata->subgraph_metadata.front()->input_tensor_metadata[0],
                    model.graph().tensors[model.graph().inputs[0]].type, description);
  store_metadata(model, *metadata);
}

}  // namespace hone
