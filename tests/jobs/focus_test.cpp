// Models that are more than one input, one graph and one differentiable output.
#include <QImage>

#include "engine/data/readers/arrays/npy.h"
#include "engine/format/model_file.h"
#include "engine/format/zip.h"
#include "tests/jobs/workshop.h"

using namespace hone;
using namespace hone::testing;

class FocusTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void a_model_trains_up_to_its_arg_max_and_keeps_it() {
    const Workshop shop;
    Net net({1, 4});
    net.dense(3).softmax();
    net.last = net.apply("ARG_MAX", {net.last, net.integers({1})},
                         make_options("ArgMaxOptions", {{"output_type", "INT32"}}), {DataType::Int32});
    const Setup task = shop.task(net, shop.blobs(), {{"lr", "0.05"}});
    HONE_CONTAINS(joined(task.remarks.notes), "The loss attaches to tensor");
    QVERIFY(export_graph(task, run(task).graph, shop / "tuned.tflite").written.accuracy() > 0.95);
    const Model tuned = read_model(shop / "tuned.tflite");
    QVERIFY(tuned.graph().outputs == net.graph().outputs && tuned.source.size() == task.file.source.size());
  }

  void each_output_with_targets_has_a_weighted_loss() {
    const Workshop shop;
    Net net({1, 1});
    const int sum = net.then("ADD", {net.input({1, 1})}).last;
    const auto scaled = [&](float factor) {
      return net.apply("FULLY_CONNECTED", {sum, net.constant({1, 1}, {factor})});
    };
    const std::vector<int> outputs{scaled(1), scaled(2), scaled(3)};
    Model model = net.model();
    model.graph().outputs = outputs;
    write_model(model, shop / "model.tflite");
    const auto column = [](float value) { return encode_npy({2, 1}, std::vector{value, value}); };
    write_file(
        shop / "data.npz",
        write_zip({{"x0.npy", column(1)}, {"x1.npy", column(2)}, {"y1.npy", column(4)}, {"y2.npy", column(6)}}));
    const Setup task = prepare(shop.settings(shop / "model.tflite", shop / "data.npz",
                                             {{"loss-weights", "1,0.5"},
                                              {"train", "all"},
                                              {"optimizer", "sgd"},
                                              {"lr", "0.01"},
                                              {"epochs", "1"},
                                              {"val-split", "0"}}));
    HONE_NEAR(evaluate(task, task.model.graph(), task.train).score.loss, 2 * 2 + 0.5 * 3 * 3, 1e-5);
    const Graph tuned = shop.tune(task).graph();
    QCOMPARE(tuned.outputs, outputs);
    const std::vector<double> wanted{1, 2 - 0.01 * 2 * 2 * 3, 3 - 0.01 * 0.5 * 2 * 3 * 3};
    for (int layer = 0; layer < 3; ++layer)
      HONE_NEAR(real_values(tuned.tensors[tuned.operations[layer + 1].inputs[1]])[0], wanted[layer], 1e-5);
  }

  void a_signature_picks_the_graph_and_an_open_size_is_set() {
    const Workshop shop;
    Net pictures({1, 1, 1, 3});
    build_colour_classifier(pictures, {0, 1});
    pictures.graph().tensors[0].signature = {1, -1, -1, 3};
    Model model = Net({1, 4}).dense(2).model();
    model.graphs.push_back(pictures.graph());
    model.signatures = {{"rows", 0}, {"pictures", 1}};
    write_model(model, shop / "model.tflite");
    const auto settings = [&](const char* shape) {
      return shop.settings(shop / "model.tflite", shop.photos({"green", "red"}),
                           {{"signature", "pictures"}, {"input-shape", shape}, {"keep", "last"}});
    };
    HONE_REFUSES(prepare(settings("8x8x1")), "only a dimension of -1 is open");
    const Setup task = prepare(settings("8x8x3"));
    QCOMPARE(task.train.dataset->form.picture.value_or(PictureLayout()).height, 8);
    const Model tuned = shop.tune(task);
    QVERIFY(tuned.graphs[0] == task.file.graphs[0] && tuned.graphs[1] != task.file.graphs[1]);
    QCOMPARE(tuned.graphs[1].tensors[0].shape, (Shape{1, 1, 1, 3}));
  }

  void masks_give_each_pixel_a_class() {
    const Workshop shop;
    create_directories(shop / "data/Images");
    create_directories(shop / "data/masks");
    for (int index = 0; index < 8; ++index) {
      QImage photo(8, 8, QImage::Format_RGB32);
      QImage mask(16, 16, QImage::Format_Grayscale8);
      for (int at = 0; at < 256; ++at) {
        const int label = (at % 16 / 2 + index) % 3;
        photo.setPixel(at % 16 / 2, at / 32, qRgb(255 * (label == 0), 255 * (label == 1), 255 * (label == 2)));
        mask.scanLine(at / 16)[at % 16] = at < 32 ? 255 : label;
      }
      photo.save(QString::fromStdString(shop / "data/Images" / (std::to_string(index) + ".bmp")));
      mask.save(QString::fromStdString(shop / "data/masks" / (std::to_string(index) + ".png")));
    }
    Net net({1, 8, 8, 3});
    const Setup task =
        shop.task(net.convolution(7, 1), shop / "data", {{"classes", "replace"}, {"val-split", "0"}});
    HONE_NEAR(evaluate(task, task.model.graph(), task.train).score.loss, std::log(3) * 7 / 8, 1e-5);
    const Evaluation evaluation = evaluate(task, run(task).graph, task.train);
    QCOMPARE(evaluation.score["mean_iou"], 1);
    QCOMPARE(evaluation.outputs[0].classes[0].count + evaluation.outputs[0].classes[1].count +
                 evaluation.outputs[0].classes[2].count,
             8 * 7 * 8);
  }
};

QTEST_GUILESS_MAIN(FocusTest)
#include "focus_test.moc"
