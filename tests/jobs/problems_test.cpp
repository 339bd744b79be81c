// What a model's outputs mean. Expected values are worked out by hand from each small model.
#include <QImage>

#include "engine/data/labels.h"
#include "engine/format/metadata.h"
#include "engine/format/model_file.h"
#include "engine/jobs/convert.h"
#include "engine/jobs/score.h"
#include "tests/jobs/workshop.h"

using namespace hone;
using namespace hone::testing;
using Names = std::vector<std::string>;
using Rows = std::vector<std::vector<float>>;

namespace {

double softplus(double logit) { return std::log1p(std::exp(logit)); }

/// Appends a dense layer with these weights, row by row, and no bias.
Net& linear(Net& net, int outputs, const std::vector<float>& weights) {
  const int inputs = static_cast<int>(weights.size()) / outputs;
  return net.then("FULLY_CONNECTED",
                  {net.constant({outputs, inputs}, weights), net.constant({outputs}, std::vector<float>(outputs))});
}

/// Takes grey 4x4 pictures from 0 to 1. One output has the logit 2 for white and -2 for black. Of two, the second's
/// exceeds the first's by as much.
Path segmenter(const Workshop& shop, int outputs) {
  Net net({1, 4, 4, 1});
  const std::vector<float> weights = outputs == 1 ? std::vector<float>{4} : std::vector<float>{0, 4};
  const std::vector<float> biases = outputs == 1 ? std::vector<float>{-2} : std::vector<float>{0, -2};
  net.then("CONV_2D", {net.constant({outputs, 1, 1, 1}, weights), net.constant({outputs}, biases)},
           make_options("Conv2DOptions", {{"stride_h", 1}, {"stride_w", 1}}));
  return net.save(shop / "model.tflite");
}

/// Two pictures whose last column is white. Their masks have class 1 there, and `top` in their first row.
Path write_masks(const Workshop& shop, std::optional<int> top, QImage::Format format = QImage::Format_Grayscale8,
                 const char* extension = ".png") {
  remove_all(shop / "data");
  for (const std::string name : {"a", "b"}) {
    QImage picture(4, 4, QImage::Format_Grayscale8);
    QImage mask(4, 4, QImage::Format_Grayscale8);
    for (int at = 0; at < 16; ++at) {
      picture.scanLine(at / 4)[at % 4] = at % 4 == 3 ? 255 : 0;
      mask.scanLine(at / 4)[at % 4] = top && at < 4                   ? *top
                                      : at % 4 < 3                    ? 0
                                      : format == QImage::Format_Mono ? 255
                                                                      : 1;
    }
    picture.save(shop.write("data/images/" + name + ".png", "").c_str());
    mask.convertToFormat(format).save(shop.write("data/masks/" + name + extension, "").c_str());
  }
  return shop / "data";
}

/// One column of the CSV file of predictions.
Names predicted(const Workshop& shop, const Settings& settings, int column) {
  write_predictions(settings, shop / "out.csv");
  Names cells;
  for (const QString& line :
       QString::fromStdString(std::string(read_file(shop / "out.csv").text())).split('\n', Qt::SkipEmptyParts))
    cells.push_back(line.section(',', column, column).toStdString());
  return cells;
}

}  // namespace

class ProblemsTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void a_single_logit_is_cut_at_zero_everywhere() {
    const Workshop shop;
    Net net({1, 1});
    const Path model = linear(net, 1, {1}).save(shop / "model.tflite");
    shop.write("model.labels.txt", "low\nhigh\n");
    const Settings settings = shop.settings(
        model, shop.write("t.csv", "v,kind\n-3,low\n-0.2,low\n0.2,high\n3,high\n"), {{"targets", "kind"}});
    QCOMPARE(predicted(shop, settings, 1), (Names{"class", "low", "low", "high", "high"}));
    QCOMPARE(score_model(settings).evaluation.score.accuracy(), 1);
  }

  void pixels_without_a_class_add_neither_loss_nor_score() {
    const Workshop shop;
    for (const int outputs : {1, 2}) {
      for (const double smoothing : {0.0, 0.2}) {
        const Flags flags{{"input-range", "0,1"}, {"label-smoothing", std::to_string(smoothing)}};
        const Scored scored = score_model(shop.settings(segmenter(shop, outputs), write_masks(shop, 255), flags));
        const Score& score = scored.evaluation.score;
        QCOMPARE(scored.setup.spec.outputs[0].problem, "masks");
        QVERIFY(score.accuracy() == 1 && score["mean_iou"] == 1);
        HONE_NEAR(score.loss, 0.75 * (softplus(-2) + smoothing), 1e-5);
      }
    }
  }

  void each_pixel_has_its_own_classes_weight() {
    const Workshop shop;
    for (const int outputs : {1, 2}) {
      const Flags flags{
          {"input-range", "0,1"}, {"class-weights", "1,9"}, {"val-split", "0"}, {"lr", "0"}, {"epochs", "1"}};
      const Outcome outcome = run(prepare(shop.settings(segmenter(shop, outputs), write_masks(shop, {}), flags)));
      HONE_NEAR(outcome.curves.steps.at(0).loss, (0.75 + 0.25 * 9) * softplus(-2), 1e-5);
    }
  }

  void a_run_exports_after_its_masks_gain_a_class() {
    const Workshop shop;
    const Flags flags{{"input-range", "0,1"}, {"epochs", "1"}};
    const Path folder =
        run_in_project(shop, prepare(shop.settings(segmenter(shop, 2), write_masks(shop, {}), flags))).folder;
    export_run(read_run(folder, 1), {}, shop / "before.tflite");
    write_masks(shop, 2);
    QVERIFY(!export_run(read_run(folder, 1), {}, shop / "after.tflite").written.measured());
    QVERIFY(read_file(shop / "after.tflite") == read_file(shop / "before.tflite"));
  }

  void white_is_class_one_in_a_mask_of_one_bit() {
    const Workshop shop;
    for (const char* extension : {".png", ".bmp"}) {
      const Path data = write_masks(shop, {}, QImage::Format_Mono, extension);
      QCOMPARE(score_model(shop.settings(segmenter(shop, 1), data, {{"input-range", "0,1"}}))
                   .evaluation.score.accuracy(),
               1);
    }
  }

  void logits_with_targets_of_zero_and_one_are_labels() {
    const Workshop shop;
    Net net({1, 2});
    const Path model = linear(net, 2, {3, 0, 0, 3}).save(shop / "model.tflite");
    shop.write("model.labels.txt", "wet\ncold\n");
    const Path data = write_arrays(
        shop / "d.npz", {{"x", {{1, 1}, {1, -1}, {-1, -1}, {-1, 0.1F}}}, {"y", {{1, 1}, {1, 0}, {0, 0}, {1, 1}}}});
    const Scored scored = score_model(shop.settings(model, data));
    const Score& score = scored.evaluation.score;
    QCOMPARE(scored.setup.spec.outputs[0].problem, "labels");
    HONE_NEAR(score.loss, (6 * softplus(-3) + softplus(3) + softplus(-0.3)) / 8, 1e-6);
    QVERIFY(score.accuracy() == 7.0 / 8 && score["exact_match"] == 0.75);
    HONE_NEAR(score["f1"], 8.0 / 9, 1e-9);
    HONE_NEAR(score["mean_f1"], 0.9, 1e-9);
    QCOMPARE(predicted(shop, shop.settings(model, data), 4), (Names{"labels", "wet|cold", "wet", "", "cold"}));
  }

  void joined_sigmoids_are_labels_and_get_no_second_sigmoid() {
    const Workshop shop;
    Net net({1, 2});
    const int input = net.last;
    const int second = linear(net, 1, {0, 3}).then("LOGISTIC").last;
    net.last = input;
    linear(net, 1, {3, 0})
        .then("LOGISTIC")
        .then("CONCATENATION", {second}, make_options("ConcatenationOptions", {{"axis", 1}}));
    const Path data =
        write_arrays(shop / "d.npz", {{"x", {{1, 1}, {1, -1}, {-1, -1}}}, {"y", {{1, 1}, {1, 0}, {0, 0}}}});
    QCOMPARE(score_model(shop.settings(net.save(shop / "model.tflite"), data)).evaluation.score["exact_match"], 1);
    HONE_REFUSES(shop.task(net, data, {{"loss", "bce"}}), "needs logits");
  }

  void estimates_of_zero_and_one_stay_values() {
    const Workshop shop;
    Net net({1, 2});
    const Rows rows{{1, 1}, {1, 0}, {0, 0}, {0, 1}};
    const Setup task =
        shop.task(linear(net, 2, {0.9F, 0, 0, 0.9F}), write_arrays(shop / "d.npz", {{"x", rows}, {"y", rows}}));
    QCOMPARE(task.spec.outputs[0].loss, Loss::MeanSquared);
  }

  void joined_heads_stay_a_classifier_in_their_order() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    const int colour = net.mean().last;
    const int first = linear(net, 1, {5, 0, 0}).last;
    net.last = colour;
    const int second = linear(net, 2, {0, 0, 5, 0, 5, 0}).last;
    net.last = first;
    net.then("CONCATENATION", {second}, make_options("ConcatenationOptions", {{"axis", 1}}));
    shop.write("model.labels.txt", "red\nblue\ngreen\n");
    const Setup task =
        shop.task(net, shop.photos({"blue", "green", "red"}), {{"input-range", "0,1"}, {"epochs", "2"}});
    QCOMPARE(task.classes(), (Names{"red", "blue", "green"}));
    QCOMPARE(shop.tune(task).graph().operations, task.file.graph().operations);
  }

  void numbered_labels_match_the_folders() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    build_colour_classifier(net, {0, 1});
    for (const char* text : {"0 red\n1 green\n", "2: green\n1: red\n"}) {
      const Setup task = shop.task(net, shop.photos({"green", "red"}), {{"labels", shop.write("names.txt", text)}});
      QVERIFY(task.classes() == (Names{"red", "green"}) && !task.spec.has_new_head());
      QCOMPARE(evaluate(task, task.model.graph(), task.train).score.accuracy(), 1);
    }
  }

  void too_few_names_are_refused_by_every_job() {
    const Workshop shop;
    const Path model = Net({1, 4}).dense(4).softmax().save(shop / "model.tflite");
    const Settings settings =
        shop.settings(model, shop.blobs({5, 5, 5, 5}), {{"labels", shop.write("names.txt", "a\nb\nc\n")}});
    const char* cause = "3 names, but the model has 4 outputs";
    HONE_REFUSES(write_predictions(settings, shop / "out.csv"), cause);
    HONE_REFUSES(score_model(settings), cause);
    HONE_REFUSES(convert(settings, shop / "out.tflite"), cause);
    HONE_REFUSES(prepare(settings), cause);
  }

  void a_single_output_has_a_single_label_in_the_metadata() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    linear(net.mean(), 1, {5, -5, 0}).then("LOGISTIC");
    write_description(net.model(), {.labels = to_bytes("red\n")});
    for (const Names& folders : {Names{"green", "red"}, Names{"blue", "green"}}) {
      const Setup task = shop.task(net, shop.photos(folders), {{"epochs", "2"}});
      QCOMPARE(parse_labels(read_description(shop.tune(task)).labels), Names{folders.back()});
    }
  }

  void each_output_has_its_own_metrics() {
    const Workshop shop;
    Net net({1, 2});
    const int input = net.last;
    const int sum = linear(net, 1, {1, 1}).last;
    net.last = input;
    Model model = linear(net, 2, {1, 0, 0, 1}).softmax().model();
    model.graph().outputs = {sum, net.last};
    write_model(model, shop / "model.tflite");
    const Path data = write_arrays(
        shop / "d.npz",
        {{"x", {{1, 0}, {0, 2}, {3, 0}, {0, 4}}}, {"y0", {{1}, {2}, {3}, {6}}}, {"y1", {{0}, {1}, {0}, {0}}}});
    const Evaluation evaluation = score_model(shop.settings(shop / "model.tflite", data)).evaluation;
    QCOMPARE(evaluation.outputs.at(0).score["mae"], 0.5);
    QCOMPARE(evaluation.outputs.at(1).score.accuracy(), 0.75);
  }
};

QTEST_GUILESS_MAIN(ProblemsTest)
#include "problems_test.moc"
