#include "engine/data/array_dataset.h"

#include <algorithm>

#include "engine/data/idx.h"
#include "engine/data/npy.h"
#include "engine/data/npz.h"
#include "engine/data/reading.h"
#include "engine/data/text.h"

namespace hone {
namespace {

/// The arrays of a file. Only an .npz has several, or keys.
struct ArrayFile {
  Array wanted;
  std::optional<Array> targets;
  std::string note;
};

const NamedBytes* find_key(const std::vector<NamedBytes>& files, const std::string& key) {
  const auto found = std::ranges::find(files, key, &NamedBytes::name);
  return found == files.end() ? nullptr : &*found;
}

ArrayFile parse_npz(const Bytes& archive, const std::string& key, const std::string& target_key) {
  const std::vector<NamedBytes> files = read_npz(archive);
  const auto parse = [](const NamedBytes& file) {
    return naming_file("array " + in_quotes(file.name), [&] { return parse_npy(file.bytes); });
  };
  for (const std::string suffix : {"", "_train", "_val", "_test"}) {
    const NamedBytes* wanted = find_key(files, key + suffix);
    if (!wanted) continue;
    ArrayFile result{parse(*wanted)};
    const NamedBytes* targets = target_key.empty() ? nullptr : find_key(files, target_key + suffix);
    if (targets) result.targets = parse(*targets);
    if (!suffix.empty()) result.note = fmt::format("The samples are those of the array {}.", wanted->name);
    return result;
  }
  std::vector<std::string> keys;
  for (const NamedBytes& file : files) keys.push_back(file.name);
  require(files.size() == 1, "it has no array named {}, but {}. Save it with numpy.savez(file, x=..., y=...)", key,
          list_of(keys));
  return {parse(files.front())};
}

Array parse_raw(const Bytes& file, const Shape& declared, DataType type) {
  require(size_of(type) > 0, "raw samples of type {} cannot be read. Save them as .npy", to_string(type));
  const Array::Kind integer = type == DataType::UInt8 ? Array::Kind::Unsigned : Array::Kind::Signed;
  Array array{.kind = is_float(type) ? Array::Kind::Float : integer,
              .item_bytes = static_cast<size_t>(size_of(type)),
              .shape = sample_shape(declared),
              .data = file};
  const size_t sample_bytes = elements(declared) * array.item_bytes;
  require(sample_bytes > 0 && !file.empty() && file.size() % sample_bytes == 0,
          "its {} bytes are no whole number of samples: the model's {} {} tensor takes {} bytes", file.size(),
          to_string(declared), to_string(type), sample_bytes);
  array.shape.insert(array.shape.begin(),
                     static_cast<int>(std::min<size_t>(file.size() / sample_bytes, INT32_MAX)));
  return array;
}

/// `shape` and `type` describe a raw file's samples, and `key` picks from an .npz.
ArrayFile read_arrays(const Path& path, const Shape& shape, DataType type, const std::string& key,
                      const std::string& target_key) {
  const Bytes file = map_file(path);
  const std::string extension = extension_of(path);
  return naming_file(path, [&]() -> ArrayFile {
    if (extension == ".bin" || extension == ".raw") return {parse_raw(file, shape, type)};
    if (extension != ".npy" && extension != ".npz") return {parse_idx(file)};
    return file.text().starts_with("PK") ? parse_npz(file, key, target_key) : ArrayFile{parse_npy(file)};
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
       transposed ? "The axes are in another order: transpose the array, so that the channels are where the model "
                    "has them"
                  : "Save samples of the model's shape, or choose another model");
}

void attach_targets(Dataset& dataset, Array array, const Shape& output) {
  if (array.shape.empty() || (dataset.size() == 1 && array.shape.front() > 1 && fits(array.shape, output))) {
    array = as_one_sample(array);
  }
  if (array.holds_text()) {
    require(squeezed(after_first(array.shape)).empty(), "its shape is {}, but each sample takes one class name",
            to_string(array.shape));
    assign_classes(dataset, array_strings(array));
  } else {
    dataset.targets = array_samples(array, after_first(array.shape));
  }
}

}  // namespace

Dataset open_arrays(const DataRequest& request, const DataShapes& shapes, const Progress& progress) {
  const ArrayFile file = read_arrays(request.path, shapes.input, shapes.input_type, request.key,
                                     request.targets.empty() ? request.target_key : "");
  const bool bytes = file.wanted.kind == Array::Kind::Unsigned && file.wanted.item_bytes == 1;
  Dataset dataset{.kind = bytes ? SampleKind::Pixels : SampleKind::Values};
  if (!file.note.empty()) dataset.notes.push_back(file.note);
  naming_file(request.path, [&] {
    dataset.inputs = fit_inputs(file.wanted, sample_shape(shapes.input));
    if (file.targets) attach_targets(dataset, *file.targets, shapes.output);
  });
  hash_inputs(dataset, progress);
  return dataset;
}

void read_array_targets(const Path& path, const DataShapes& shapes, Dataset& dataset) {
  const Array targets = read_arrays(path, shapes.output, shapes.output_type, "y", "").wanted;
  naming_file(path, [&] { attach_targets(dataset, targets, shapes.output); });
}

}  // namespace hone
