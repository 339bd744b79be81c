// How samples become a model's input.
#include "engine/data/readers/arrays/npy.h"
#include "engine/format/metadata.h"
#include "engine/format/model_file.h"
#include "engine/format/zip.h"
#include "engine/jobs/score.h"
#include "tests/jobs/workshop.h"

using namespace hone;
using namespace hone::testing;

namespace {

void quantize(Net& net, int tensor, DataType type, const Quantization& quantization) {
  net.graph().tensors[tensor].type = type;
  net.graph().tensors[tensor].quantization = quantization;
}

std::vector<float> first_input(const Task& task) {
  std::vector<float> values(elements(task.train.dataset->inputs->shape()));
  task.train.read(0, {}, values);
  return values;
}

}  // namespace

class InputsTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void a_uint8_input_gets_the_bytes_whatever_its_metadata_says() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    build_colour_classifier(net, {0, 1});
    quantize(net, 0, DataType::UInt8, {{1.0F / 255}, {0}});
    write_description(net.model(), {.mean = {127.5F}, .deviation = {127.5F}});
    const Setup task = shop.task(net, shop.photos({"red", "green"}));
    QCOMPARE(task.chosen.text(keys::input_range), "0,1");
    HONE_CONTAINS(joined(task.remarks.warnings),
                  "metadata gives the input range -1,1, but its uint8 input holds 0,1");
  }

  void a_range_calibrated_on_dark_photos_is_only_a_hint() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    const int quantized = net.then("QUANTIZE").last;
    build_colour_classifier(net.then("DEQUANTIZE"), {0, 1});
    quantize(net, quantized, DataType::Int8, {{0.7F / 255}, {-128}});
    const Setup task = shop.task(net, shop.photos({"red", "green"}));
    QCOMPARE(task.chosen.text(keys::input_range), "0,1");
    HONE_CONTAINS(joined(task.remarks.warnings), "is a guess");
  }

  void an_array_of_the_inputs_own_type_holds_stored_values() {
    const Workshop shop;
    Net net({1, 2});
    net.dense(1);
    quantize(net, 0, DataType::Int8, {{0.5F}, {-10}});
    std::string file(encode_npy({1, 2}, std::vector<uint8_t>{0xF6, 4}).text());
    file.replace(file.find("|u1"), 3, "|i1");
    const Settings settings = shop.settings(net.save(shop / "model.tflite"), shop.write("x.npy", file));
    QCOMPARE(first_input(set_up_scoring(settings, TargetUse::Ignored)), (std::vector<float>{0, 7}));
  }

  void data_that_a_quantized_input_clips_gets_a_warning() {
    const Workshop shop;
    Net net({1, 2});
    net.dense(2).softmax();
    quantize(net, 0, DataType::Int8, {{1.0F / 255}, {-128}});
    const Path data = write_arrays(shop / "d.npz", {{"x", {{0.5F, 2}, {3, 4}}}, {"y", {{0}, {1}}}});
    const char* warning =
        "75% of the data's values are clipped: the model's input holds 0.00..1.00, and the data 0.50..4.00";
    HONE_CONTAINS(joined(shop.task(net, data, {{"val-split", "0"}}).remarks.warnings), warning);
    HONE_CONTAINS(joined(score_model(shop.settings(shop / "model.tflite", data)).setup.remarks.warnings), warning);
  }

  void clipped_validation_data_gets_one_too() {
    const Workshop shop;
    Net net({1, 1});
    net.dense(2).softmax();
    quantize(net, 0, DataType::Int8, {{1.0F / 255}, {-128}});
    const Path inside = write_arrays(shop / "d.npz", {{"x", {{0.2F}, {0.8F}}}, {"y", {{0}, {1}}}});
    const Path outside = write_arrays(shop / "v.npz", {{"x", {{0.3F}, {8}}}, {"y", {{0}, {1}}}});
    HONE_CONTAINS(joined(shop.task(net, inside, {{"val", outside}}).remarks.warnings),
                  "50% of the validation data's values");
  }

  void constants_that_only_scale_the_input_train_only_by_name() {
    const Workshop shop;
    Net net({1, 4});
    net.then("SUB", {net.constant({4}, {1, 2, 3, 4})}).then("MUL", {net.constant({4}, {1, 2, 3, 4})});
    net.dense(4, "RELU").then("MUL", {net.constant({4}, {1, 2, 3, 4})}).dense(3).softmax();
    const auto trained = [&](const Flags& flags) {
      return shop.task(net, shop.blobs(), flags).spec.recipe.stages.back().trainable;
    };
    QCOMPARE(trained({}), (std::vector{2, 3, 4}));
    QCOMPARE(trained({{"train", "last:9"}}), (std::vector{2, 3, 4}));
    QCOMPARE(trained({{"train", "1 4"}}), (std::vector{1, 4}));
  }

  void arrays_are_found_under_names_with_slashes() {
    const Workshop shop;
    Net net({1, 1});
    const int second = net.input({1, 1});
    net.then("SUB", {second}).dense(1);
    net.graph().tensors[0].name = "tower/a:0";
    net.graph().tensors[second].name = "tower/b:0";
    const Path data = write_arrays(shop / "d.npz", {{"tower/a:0", {{5}}}, {"tower/b:0", {{7}}}});
    QCOMPARE(first_input(set_up_scoring(shop.settings(net.save(shop / "model.tflite"), data), TargetUse::Ignored)),
             (std::vector<float>{5, 7}));
  }

  void several_data_are_all_used_and_their_classes_matched_by_name() {
    const Workshop shop;
    rename(shop.photos({"green", "red"}), shop / "first");
    Net net({1, 8, 8, 3});
    build_colour_classifier(net, {0, 1, 2});
    Settings settings =
        shop.settings(net.save(shop / "model.tflite"), shop / "first", {{"val-split", "0"}, {"epochs", "1"}});
    settings.add(keys::data, shop.photos({"blue", "red"}));
    const Setup task = prepare(settings);
    HONE_CONTAINS(joined(task.remarks.notes), "red 28, green 14, blue 14");
    QCOMPARE(resume(run_in_project(shop, task).folder).ending, Ending::Finished);
  }

  void scoring_with_a_split_takes_the_samples_that_training_sets_aside() {
    const Workshop shop;
    const Setup task = blob_task(shop, {{"val-split", "0.4"}, {"seed", "3"}});
    QCOMPARE(score_model(task.settings).setup.train.indices, task.validation.indices);
    QCOMPARE(write_predictions(task.settings, shop / "out.npy").setup.train.indices, task.validation.indices);
  }
};

QTEST_GUILESS_MAIN(InputsTest)
#include "inputs_test.moc"
