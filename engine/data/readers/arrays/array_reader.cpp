// Reads NPY, NPZ, IDX and raw files.
#include "engine/data/readers/arrays/array_reader.h"

#include <algorithm>

#include "engine/data/readers/arrays/idx.h"
#include "engine/data/readers/arrays/npy.h"
#include "engine/data/readers/arrays/npz.h"
#include "engine/data/readers/arrays/npz_keys.h"
#include "engine/data/readers/reading.h"
#include "engine/data/text.h"

namespace hone {
namespace {

Array parse_raw(const Bytes& file, const ModelPort& port) {
  require(size_of(port.type) > 0, "raw samples of type {} cannot be read. Save them as .npy", to_string(port.type));
  const Array::Kind integer = port.type == DataType::UInt8 ? Array::Kind::Unsigned : Array::Kind::Signed;
  Array array{.kind = is_float(port.type) ? Array::Kind::Float : integer,
              .item_bytes = static_cast<size_t>(size_of(port.type)),
              .shape = sample_shape(port.shape),
              .data = file};
  const size_t sample_bytes = elements(port.shape) * array.item_bytes;
  require(sample_bytes > 0 && !file.empty() && file.size() % sample_bytes == 0,
          "its {} bytes are no whole number of samples: the model's {} {} tensor takes {} bytes", file.size(),
          to_string(port.shape), to_string(port.type), sample_bytes);
  array.shape.insert(array.shape.begin(),
                     static_cast<int>(std::min<size_t>(file.size() / sample_bytes, INT32_MAX)));
  return array;
}

/// Only an .npz has several arrays. `choose` picks from those, and any other file holds the samples of `port`.
PortArrays read_arrays(const Path& path, const ModelPort& port,
                       const std::function<PortArrays(const std::vector<NamedBytes>&)>& choose) {
  const Bytes file = map_file(path);
  const std::string extension = extension_of(path);
  return naming_file(path, [&]() -> PortArrays {
    if (extension == ".bin" || extension == ".raw") return {{parse_raw(file, port)}};
    if (extension != ".npy" && extension != ".npz") return {{parse_idx(file)}};
    return file.text().starts_with("PK") ? choose(read_npz(file)) : PortArrays{{parse_npy(file)}};
  });
}

Shape after_first(const Shape& shape) { return {shape.begin() + (shape.empty() ? 0 : 1), shape.end()}; }

bool fits(const Shape& sample, const Shape& wanted) {
  const Shape found = squeezed(sample);
  return found == squeezed(wanted) ||
         ((found.size() == 1 || squeezed(wanted).size() == 1) && elements(found) == elements(wanted));
}

std::shared_ptr<const Samples> fit_inputs(const Array& array, const Shape& wanted) {
  const Shape sample = after_first(array.shape);
  if (!array.shape.empty() && fits(sample, wanted)) return array_samples(array, wanted);
  if (fits(array.shape, wanted)) return array_samples(as_one_sample(array), wanted);
  const bool transposed = std::ranges::is_permutation(squeezed(sample), squeezed(wanted));
  fail("its shape is {}, so each sample is {}, but the model takes {}. {}", to_string(array.shape),
       to_string(sample), to_string(wanted),
       transposed
           ? "The axes are in another order: transpose the array, so that the channels are where the model has them"
           : "Save samples of the model's shape, or choose another model");
}

/// Whether the array has the very integer type in which a quantized port stores its values.
bool holds_stored_values(const Array& array, const ModelPort& port) {
  const Array::Kind kind = port.type == DataType::UInt8 ? Array::Kind::Unsigned : Array::Kind::Signed;
  return port.quantization.scales.size() == 1 && !is_float(port.type) && array.kind == kind &&
         static_cast<int>(array.item_bytes) == size_of(port.type);
}

std::shared_ptr<const Samples> dequantized(std::shared_ptr<const Samples> stored, const ModelPort& port,
                                           std::string_view what, Dataset& dataset) {
  const float scale = port.quantization.scales[0];
  const int64_t zero_point = port.quantization.zero_points[0];
  dataset.notes.push_back(
      fmt::format("The {} are {}, as the model stores them, so each stands for {:g} x (value {} {}). Save real "
                  "values as floats.",
                  what, to_string(port.type), scale, zero_point < 0 ? '+' : '-', std::abs(zero_point)));
  return change_samples(std::move(stored),
                        [scale, offset = -scale * static_cast<float>(zero_point)](std::span<float> values) {
                          for (float& value : values) value = value * scale + offset;
                        });
}

Annotation annotation_of(Array array, const ModelPort& output, Dataset& dataset) {
  if (array.shape.empty() || (dataset.size() == 1 && array.shape.front() > 1 && fits(array.shape, output.shape)))
    array = as_one_sample(array);
  const Shape shape = after_first(array.shape);
  if (array.holds_text()) {
    require(squeezed(shape).empty(), "its shape is {}, but each sample takes one class name",
            to_string(array.shape));
    return annotate_classes(array_strings(array));
  }
  Annotation annotation{array_samples(array, shape)};
  // Zeros and ones are labels, whatever their type.
  if (holds_stored_values(array, output) && elements(shape) == elements(output.shape) &&
      std::ranges::any_of(array.data.span(), [](uint8_t byte) { return byte > 1; }))
    annotation.values = dequantized(annotation.values, output, "targets", dataset);
  return annotation;
}

/// The input as a picture, if its shape allows.
std::optional<PictureLayout> picture_layout(Reading& reading) {
  Shape shape = reading.request.input();
  if (shape.size() > 2 && shape.front() == 1 && (shape.size() == 4 || shape.back() > 4)) shape.erase(shape.begin());
  if (shape.size() != 3 && (shape.size() != 2 || shape.front() == 1)) return std::nullopt;
  const bool first = channels_come_first(reading);
  if (shape.size() == 2) return PictureLayout{shape[0], shape[1], 1};
  return first ? PictureLayout{shape[1], shape[2], shape[0], true} : PictureLayout{shape[0], shape[1], shape[2]};
}

/// Only uint8 arrays count as pixels, but arithmetic in NumPy easily leaves those as wider integers.
void warn_of_wide_pixels(const Array& array, const Reading& reading, Dataset& dataset) {
  const Settings& settings = reading.request.settings;
  const ModelPort& port = reading.request.inputs.front();
  if (array.kind == Array::Kind::Float || array.item_bytes == 1 || squeezed(port.shape).size() < 2 ||
      (!is_float(port.type) && port.quantization.scales.empty()) || holds_stored_values(array, port) ||
      dataset.size() == 0 || settings.has(keys::input_range) || settings.has(keys::input_mean) ||
      settings.has(keys::input_std))
    return;
  constexpr size_t kLookedAt = 64;
  float highest = 0;
  for (size_t sample = 0; sample < std::min(kLookedAt, dataset.size()); ++sample) {
    const auto [low, high] = std::ranges::minmax(dataset.inputs->at(sample));
    if (low < 0 || high > UINT8_MAX) return;
    highest = std::max(highest, high);
  }
  if (highest > INT8_MAX)
    dataset.warnings.push_back(
        fmt::format("The samples are int{} from 0 to 255, and go to the model unscaled. If they are pixels, save "
                    "them as uint8.",
                    8 * array.item_bytes));
}

/// Each sample holds all inputs back to back.
void read_inputs(const std::vector<Array>& arrays, Reading& reading, Dataset& dataset) {
  const std::vector<ModelPort>& ports = reading.request.inputs;
  const bool pixels = ports.size() == 1 && arrays[0].kind == Array::Kind::Unsigned && arrays[0].item_bytes == 1;
  dataset.form = {.pixels = pixels, .features = last_dimension(reading.request.input())};
  if (pixels || reading.decisions.given().has(keys::layout)) dataset.form.picture = picture_layout(reading);

  std::vector<std::shared_ptr<const Samples>> inputs;
  for (size_t port = 0; port < arrays.size(); ++port) {
    auto samples = naming_file(reading.request.path,
                               [&] { return fit_inputs(arrays[port], sample_shape(ports[port].shape)); });
    const std::vector<uint64_t> hashes = hash_samples(*samples, dataset.notes, reading.progress);
    dataset.hashes.resize(port == 0 ? hashes.size() : dataset.hashes.size());
    require(hashes.size() == dataset.hashes.size(),
            "{}: the array for input {} has {} samples, but the first has {}", reading.request.path.string(), port,
            hashes.size(), dataset.hashes.size());
    for (size_t sample = 0; sample < hashes.size(); ++sample)
      dataset.hashes[sample] = 31 * dataset.hashes[sample] + hashes[sample];
    if (!pixels && holds_stored_values(arrays[port], ports[port]))
      samples = dequantized(samples, ports[port], "samples", dataset);
    inputs.push_back(std::move(samples));
  }
  dataset.inputs = join_samples(std::move(inputs));
  if (ports.size() == 1) warn_of_wide_pixels(arrays.front(), reading, dataset);
}

Dataset read_array_file(Reading& reading) {
  const DataRequest& request = reading.request;
  const PortArrays arrays =
      read_arrays(request.path, request.inputs.front(), [&](const std::vector<NamedBytes>& files) {
        return arrays_for_ports(files, request.inputs, request.outputs);
      });
  Dataset dataset;
  if (!arrays.note.empty()) dataset.notes.push_back(arrays.note);
  read_inputs(arrays.inputs, reading, dataset);
  for (size_t output = 0; output < arrays.outputs.size(); ++output) {
    const std::optional<Array>& array = arrays.outputs[output];
    dataset.annotations.push_back(naming_file(request.path, [&] {
      return array ? annotation_of(*array, request.outputs[output], dataset) : Annotation();
    }));
  }
  return dataset;
}

}  // namespace

Annotation read_array_targets(const Path& path, const ModelPort& output, Dataset& dataset) {
  const Array targets = read_arrays(path, output, array_of_targets).inputs.front();
  return naming_file(path, [&] { return annotation_of(targets, output, dataset); });
}

/// IDX files have no extension, so this reader takes any file, and is the one to say that its format is unknown.
Reader array_reader() {
  return {"arrays", [](const Reading& reading) { return !is_directory(reading.request.path); }, read_array_file};
}

}  // namespace hone
