// What goes wrong in silence when a deployed model is trained again.
#include "engine/data/labels.h"
#include "engine/data/readers/arrays/npy.h"
#include "engine/edit/new_model.h"
#include "engine/format/metadata.h"
#include "engine/format/model_file.h"
#include "tests/jobs/workshop.h"

using namespace hone;
using namespace hone::testing;
using Names = std::vector<std::string>;

class FittingTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void the_input_range_comes_from_evidence() {
    const Workshop shop;
    const Path photos = shop.photos({"red", "green", "blue"});
    Net net({1, 8, 8, 3});
    // Only inputs far above 1 pass this threshold.
    net.then("SUB", {net.constant({}, {100})}).then("RELU").then("MUL", {net.constant({}, {0.01F})});
    build_colour_classifier(net, {0, 1, 2});
    HONE_CONTAINS(joined(shop.task(net, photos).remarks.notes), "Input range 0..255: of 0..1, -1..1 and 0..255");
    write_description(net.model(), {.mean = {127.5F}, .deviation = {127.5F}});
    HONE_CONTAINS(joined(shop.task(net, photos).remarks.notes), "Input range -1..1: from the model's metadata");
    const Setup overruled = shop.task(net, photos, {{"input-range", "0,1"}, {"epochs", "1"}});
    HONE_CONTAINS(joined(overruled.remarks.notes), "Input range 0..1: as given");
    HONE_NEAR(read_description(shop.tune(overruled)).deviation.at(0), 255, 1e-3);
  }

  void folded_batch_norm_gives_away_the_range() {
    const Workshop shop;
    for (const auto& [mean, range] :
         {std::pair(0.45F, "0,1"), std::pair(-0.3F, "-1,1"), std::pair(115.0F, "0,255")}) {
      Net net({1, 8, 8, 3});
      net.then(
          "CONV_2D",
          {net.constant({3, 1, 1, 3}, {1, 0, 0, 0, 2, 0, 0, 0, -1}), net.constant({3}, {-mean, -2 * mean, mean})},
          make_options("Conv2DOptions", {{"stride_h", 1}, {"stride_w", 1}, {"fused_activation_function", "RELU"}}));
      const Setup task = shop.task(net.mean(), shop.photos({"red", "green"}));
      QCOMPARE(task.chosen.text(keys::input_range), range);
      HONE_CONTAINS(joined(task.remarks.warnings), "is a guess");
    }
  }

  void a_blank_head_is_never_the_result() {
    const Workshop shop;
    Net net({1, 4});
    QVERIFY(run(shop.task(net.dense(3).softmax(), shop.blobs({95, 5}), {{"classes", "replace"}, {"lr", "0"}}))
                .kept_epoch > 0);
  }

  void another_models_labels_are_not_overwritten() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    build_colour_classifier(net, {0, 1});
    shop.write("model.labels.txt", "cat\ndog\n");
    HONE_REFUSES(check_export(shop.task(net, shop.photos({"red", "green"})), shop / "model.circle"),
                 "model.labels.txt");
  }

  void stored_weights_do_not_take_other_classes() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    build_colour_classifier(net, {0, 1, 2});
    const Path folder =
        run_in_project(shop, shop.task(net, shop.photos({"red", "green"}), {{"epochs", "1"}})).folder;
    HONE_REFUSES(shop.task(net, shop.photos({"red", "blue"}), {{"start-from", folder}}), "had other classes");
  }

  void a_quantized_input_gives_its_range() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    build_colour_classifier(net, {0, 1});
    net.graph().tensors[0].type = DataType::Int8;
    net.graph().tensors[0].quantization = {{2.0F / 255}, {0}};
    HONE_CONTAINS(joined(shop.task(net, shop.photos({"red", "green"})).remarks.notes),
                  "Input range -1.0039..0.9961: from the input's scale");
  }

  void a_quantized_range_is_part_of_the_function() {
    const Workshop shop;
    Net net({1, 4});
    net.then("FULLY_CONNECTED", {net.constant({1, 4}, {100, -100, 0, 0})});
    net.graph().tensors[net.last].type = DataType::UInt8;
    net.graph().tensors[net.last].quantization = {{6.0F / 255}, {0}};
    const Setup task = shop.task(net, shop.blobs({1, 1}), {{"val-split", "0"}, {"loss", "mse"}});
    const Evaluation evaluation = evaluate(task, task.model.graph(), task.train);
    QCOMPARE(std::get<Values>(evaluation.outputs[0].samples[0].predicted).values[0], 6.0F);
    QCOMPARE(std::get<Values>(evaluation.outputs[0].samples[1].predicted).values[0], 0.0F);
  }

  void channels_come_in_the_models_layout_with_their_own_mean() {
    const Workshop shop;
    Net net({1, 3, 8, 8});
    const Setup task = shop.task(net.reshape({1, -1}).dense(2).softmax(), shop.photos({"red", "green"}),
                                 {{"input-mean", "0,0,255"}, {"input-std", "255"}});
    std::vector<float> values(192);
    task.train.read(0, std::nullopt, values);
    QVERIFY(values[63] < 0.2F && values[64] > 0.78F && values[127] > 0.78F && values[128] < -0.8F);
  }

  void folders_match_known_labels_by_name() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    build_colour_classifier(net, {0, 1, 2});
    write_description(net.model(), {.labels = to_bytes("red\ngreen leaf\nblue\n")});
    const Setup task = shop.task(net, shop.photos({"Blue", "Green_Leaf", "RED"}));
    QCOMPARE(task.classes(), (Names{"red", "green leaf", "blue"}));
    QCOMPARE(evaluate(task, task.model.graph(), task.train).score.accuracy(), 1);
  }

  void unknown_labels_follow_the_models_answers() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    build_colour_classifier(net, {1, 0, 2});
    const Path photos = shop.photos({"blue", "green", "red"});
    QCOMPARE(shop.task(net, photos).classes(), (Names{"green", "red", "blue"}));
    QCOMPARE(shop.task(net, photos, {{"class-map", "red=0,blue=1,green=2"}}).classes(),
             (Names{"red", "blue", "green"}));
    HONE_REFUSES(shop.task(net, shop.photos({"blue", "green", "red", "red2"}), {{"classes", "keep"}}),
                 R"(3 outputs, but the data has 4 classes: "blue", "green", "red", "red2")");
  }

  void an_added_class_leaves_the_old_ones_in_place() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    build_colour_classifier(net, {0, 1});
    write_description(net.model(), {.labels = to_bytes("red\ngreen\n")});
    const Setup task = shop.task(net, shop.photos({"blue", "green", "red"}), {{"lr", "0.1"}, {"epochs", "30"}});
    QCOMPARE(task.chosen.text(keys::classes), "extend");
    const Model tuned = shop.tune(task);
    QCOMPARE(parse_labels(read_description(tuned).labels), (Names{"red", "green", "blue"}));
    QCOMPARE(read_labels(shop / "tuned.labels.txt"), task.classes());
    QCOMPARE(
        convert(shop.settings(shop / "tuned.tflite", shop / "photos"), shop / "copy.tflite").written.accuracy(), 1);
  }

  void class_numbers_are_never_remapped() {
    const Workshop shop;
    Net net({1, 4});
    const Setup task = shop.task(net.dense(6).softmax(), shop.blobs({10, 0, 10}));
    QVERIFY(!task.spec.has_new_head() && task.train.classes().back() == 2);
    Net small({1, 4});
    HONE_REFUSES(shop.task(small.dense(2).softmax(), shop.blobs({9, 9, 0, 9})),
                 "class \"3\", which is none of the model's 2 outputs");
    QCOMPARE(shop.task(small, shop.blobs()).chosen.text(keys::classes), "extend");
  }

  void a_convolutional_head_is_replaced_with_all_that_follows() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    net.convolution(6, 3, "RELU").mean().reshape({1, 1, 1, 6}).convolution(11, 1).reshape({1, 11}).softmax();
    net.graph().tensors[net.last].signature = {-1, 11};
    net.model().metadata = {{"OfflineMemoryAllocation", to_bytes("plan")}, {"other", to_bytes("kept")}};
    const Setup task = shop.task(net, shop.photos({"red", "green", "blue"}), {{"input-range", "0,1"}});
    const ExportReport report = export_graph(task, run(task).graph, shop / "tuned.tflite");
    const Model tuned = read_model(shop / "tuned.tflite");
    const Tensor& output = tuned.graph().tensors[tuned.graph().outputs[0]];
    QVERIFY(output.shape == (Shape{1, 3}) && output.signature == (Shape{-1, 3}));
    QCOMPARE(compile(tuned.graph(), {}).values[tuned.graph().outputs[0]].shape, output.shape);
    QCOMPARE(tuned.metadata.front().name, "other");
    HONE_CONTAINS(joined(report.differences), "OfflineMemoryAllocation: dropped");
    QCOMPARE(report.written.accuracy(), 1);
  }

  void a_feature_extractor_gets_a_head() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    net.convolution(12, 3, "RELU").mean();
    net.model().signatures = {{"serve", 0, {{"in", 0}}, {{"out", net.last}}}};
    const Model tuned = shop.tune(shop.task(net, shop.photos({"red", "green"})));
    QCOMPARE(tuned.graph().operations.back().type, "SOFTMAX");
    QCOMPARE(tuned.signatures[0].outputs[0].tensor, tuned.graph().outputs[0]);
    QCOMPARE(tuned.graph().tensors[tuned.graph().outputs[0]].shape, (Shape{1, 2}));
  }

  void softmax_is_applied_exactly_once() {
    const Workshop shop;
    Net net({1, 4});
    const auto losses = [&] {
      const Curves curves = run(shop.task(net, shop.blobs(), {{"train", "all"}, {"epochs", "1"}})).curves;
      return std::pair(curves.steps.back().loss, curves.epochs.back().validation.loss);
    };
    net.dense(3);
    const auto from_logits = losses();
    net.softmax();
    QCOMPARE(losses(), from_logits);
    net.reshape({1, 1, 3}).then("QUANTIZE");
    QCOMPARE(losses(), from_logits);
  }

  void merged_biases_are_untied_and_a_missing_one_does_no_harm() {
    const Workshop shop;
    Net net({1, 4});
    const int bias = net.constant({4}, {0, 0, 0, 0});
    net.then("FULLY_CONNECTED", {net.weights({4, 4}), bias}).then("FULLY_CONNECTED", {net.weights({4, 4}), bias});
    net.then("FULLY_CONNECTED", {net.weights({3, 4}), kNone}).softmax();
    const Graph all = shop.tune(shop.task(net, shop.blobs(), {{"train", "all"}, {"keep", "last"}})).graph();
    QCOMPARE(all.tensors.size(), net.graph().tensors.size() + 1);
    QVERIFY(all.tensors[all.operations[0].inputs[2]].data != all.tensors[all.operations[1].inputs[2]].data);

    const Model head = shop.tune(shop.task(net, shop.blobs(), {{"train", "head"}, {"keep", "last"}}));
    QCOMPARE(head.source.size(), read_file(shop / "model.tflite").size());
    const int filter = net.graph().operations[2].inputs[1];
    for (int tensor = 0; tensor < std::ssize(net.graph().tensors); ++tensor) {
      QCOMPARE(head.graph().tensors[tensor].data != net.graph().tensors[tensor].data, tensor == filter);
    }
  }

  void a_shared_filter_stays_shared() {
    const Workshop shop;
    Net net({1, 4});
    const int filter = net.weights({4, 4});
    net.then("FULLY_CONNECTED", {filter}).then("RELU").then("FULLY_CONNECTED", {filter}).softmax();
    const Graph tuned = shop.tune(shop.task(net, shop.blobs(), {{"keep", "last"}})).graph();
    QCOMPARE(tuned.operations[0].inputs[1], tuned.operations[2].inputs[1]);
    QVERIFY(tuned.tensors[filter].data != net.graph().tensors[filter].data);
  }

  void unbalanced_classes_are_counted_and_can_be_weighted() {
    const Workshop shop;
    Net net({1, 4});
    const Path data = shop.blobs({95, 5});
    HONE_CONTAINS(joined(shop.task(net.dense(2).softmax(), data).remarks.warnings), "--class-weights balanced");
    const Setup task = shop.task(net, data, {{"class-weights", "balanced"}, {"val-split", "0"}});
    HONE_NEAR(task.spec.outputs[0].class_weights.at(1), 10, 1e-5);
    const Evaluation evaluation = evaluate(task, task.model.graph(), task.train);
    QCOMPARE(evaluation.outputs[0].classes[1].recall(),
             static_cast<double>(evaluation.outputs[0].confused(1, 1)) / 5);
  }

  void data_that_does_not_fit_is_refused_with_both_shapes() {
    const Workshop shop;
    Net net({1, 4});
    write_file(shop / "x.npy", encode_npy({5, 4}, std::vector<float>(20)));
    write_file(shop / "y.npy", encode_npy({5, 7}, std::vector<float>(35)));
    HONE_REFUSES(shop.task(net.dense(3), shop / "x.npy", {{"targets", shop / "y.npy"}}),
                 "shape 7, but the model's output is 1x3");
    HONE_REFUSES(shop.task(net, shop / "x.npy"), "no targets");
    QVERIFY(shop.task(net.dense(4), shop / "x.npy").spec.outputs[0].reconstructs);
  }

  void a_new_model_takes_and_gives_raw_measurements() {
    const Workshop shop;
    std::string table = "height,pressure,mass\n";
    Random random(1);
    for (int row = 0; row < 200; ++row) {
      const float height = random.uniform(1, 2);
      const float pressure = random.uniform(900, 1100);
      table += std::to_string(height) + "," + std::to_string(pressure) + "," +
               std::to_string(3000 * height + 10 * pressure) + "\n";
    }
    write_model(new_model({.input = {2}, .outputs = 1, .ending = Blueprint::Ending::None}), shop / "new.tflite");
    const Settings settings =
        shop.settings(shop / "new.tflite", shop.write("table.csv", table), {{"targets", "mass"}, {"epochs", "30"}});
    QCOMPARE(shop.tune(prepare(settings)).graph().operations.size(), 3);
    const Setup scoring = set_up_scoring(
        shop.settings(shop / "tuned.tflite", shop / "table.csv", {{"targets", "mass"}}), TargetUse::Needed);
    QVERIFY(scoring.train.normalization.scale.empty());
    QVERIFY(evaluate(scoring, scoring.model.graph(), scoring.train).score["r2"] > 0.99);
  }

  void validation_columns_are_found_by_name() {
    const Workshop shop;
    const auto read = [&](std::string_view table) {
      Net net({1, 2});
      const Setup task = shop.task(net.dense(1), shop.write("train.csv", "a,b,y\n1,2,3\n4,5,6\n"),
                                   {{"targets", "y"}, {"val", shop.write("val.csv", table)}});
      std::vector<float> values(2);
      task.validation.read(0, {}, values);
      return values;
    };
    QCOMPARE(read("id,y,B,A\n0,9,8,7\n"), (std::vector<float>{7, 8}));
    QCOMPARE(read("first,second,y\n7,8,9\n"), (std::vector<float>{7, 8}));
  }

  void samples_can_be_left_out_or_relabelled() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    build_colour_classifier(net, {1, 0});
    Settings settings =
        shop.settings(net.save(shop / "model.tflite"), shop.photos({"green", "red"}), {{"val-split", "0"}});
    settings.edits = {{"green/0.png", ""}, {"green/1.png", "red"}};
    const Setup task = prepare(settings);
    HONE_CONTAINS(joined(task.remarks.notes), "green 12, red 15");
  }
};

QTEST_GUILESS_MAIN(FittingTest)
#include "fitting_test.moc"
