// What lies in and around a model: its metadata, labels, Circle+ settings, C array and package manifest.
#include "engine/data/labels.h"
#include "engine/format/c_array.h"
#include "engine/format/circle_plus.h"
#include "engine/format/metadata.h"
#include "engine/format/model_file.h"
#include "engine/format/package.h"
#include "engine/model/error.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {
namespace {

Model model_with(const Bytes& entry) {
  return {.graphs = {{.tensors = {{.shape = {1, 2, 2, 3}}, {.shape = {1, 2}}}, .inputs = {0}, .outputs = {1}}},
          .metadata = {{"TFLITE_METADATA", entry}, {"CIRCLE_TRAINING", entry}},
          .attachments = {{"labels.txt", entry}}};
}

/// Damaged metadata counts as none, so this refuses what says nothing.
void read_metadata(const Bytes& entry) {
  const Model model = model_with(entry);
  require(read_circle_plus(model) || read_description(model) != Description(), "it says nothing");
}

void run_metadata(const Bytes& entry) {
  parse_labels(entry);
  Model model = model_with(entry);
  const Description description{{1, 2, 3}, {4, 5, 6}, to_bytes("cat\ndog\n")};
  write_description(model, description);
  expect(read_description(parse_model(serialize_model(model))) == description, "a description is read as written");
  read_metadata(entry);
}

std::vector<Bytes> metadata_seeds() {
  return {write_circle_plus({true, 0.1F, true, true, true, 3, 4, {1, 2}}).bytes,
          write_circle_plus({.learning_rate = 1}).bytes, flatbuffer_of("engine/format/metadata.fbs", R"({
    name: "n", associated_files: [{name: "new_labels.txt"}], subgraph_metadata: [{
      input_tensor_metadata: [{dimension_names: ["a", "b"], stats: {max: [1], min: [0]},
        content: {content_properties_type: ImageProperties, content_properties: {default_size: {width: 2}},
                  range: {min: 1, max: 2}},
        process_units: [{options_type: NormalizationOptions, options: {mean: [127.5], std: [127.5]}}]}],
      output_tensor_metadata: [
        {associated_files: [{name: "labels.txt", type: TENSOR_AXIS_LABELS, locale: "en"},
                            {name: "scores.txt", type: TENSOR_AXIS_SCORE_CALIBRATION}],
         process_units: [{options_type: ScoreCalibrationOptions, options: {default_score: 1}}]},
        {associated_files: [{name: "labels.txt"}],
         content: {content_properties_type: BoundingBoxProperties, content_properties: {index: [1, 0]}}}],
      input_process_units: [{options_type: BertTokenizerOptions, options: {vocab_file: [{name: "words"}]}}],
      output_tensor_groups: [{name: "g", tensor_names: ["t"]}], custom_metadata: [{name: "c", data: [1, 2]}]}]})")};
}

Bytes mutate_metadata(const Bytes& entry, Dice& dice) {
  return dice.one_in(4) ? dice.scramble(entry) : dice.overwrite(entry, read_metadata);
}

void run_c_array(const Bytes& source) {
  if (source.text().starts_with('{')) {
    const Path folder = scratch_file("package/metadata/MANIFEST", source).parent_path().parent_path();
    const std::string model = model_file_of(folder).lexically_normal().string();
    return expect(model.starts_with(folder.string() + "/"), "a manifest's model lies in its package");
  }
  expect(c_string(source.text()).find_first_of("\"\n?", 1) == c_string(source.text()).size() - 1,
         "a string literal ends at its last quote");
  const Bytes model = read_c_array(source.text());
  expect(read_c_array("{" + c_bytes(model) + "}") == model, "an array is read as written");
}

std::vector<Bytes> c_array_seeds() {
  return {to_bytes("const unsigned char model[] = {" + c_bytes(to_bytes("1234TFL3 and so on")) + "};"),
          to_bytes("/* {1} */ int a[] = {300}; // }\nchar b[] = {1, -2, 017, 4u, \\\n 67, 73, 82, 0X30, 0,};"),
          to_bytes(R"({"major-version": "1", "models": ["inner/model.circle"], "model-types": ["circle"]})")};
}

Bytes mutate_c_array(const Bytes& source, Dice& dice) {
  if (dice.one_in(2)) return dice.scramble(source);
  return dice.insert(source, {"{", "}", "/*", "*/", "//", "0x", "-", "../", "/", "\\u0000", "[", "\"", "1e999"});
}

}  // namespace

Target metadata_target() { return {"metadata", run_metadata, metadata_seeds, mutate_metadata, 3000}; }
Target c_array_target() { return {"c_array", run_c_array, c_array_seeds, mutate_c_array, 3000}; }

}  // namespace hone::fuzz
