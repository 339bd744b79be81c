// What the window says of a finished run, for each kind of answer.
#include <QApplication>
#include <QLabel>
#include <QListWidget>

#include "engine/format/model_file.h"
#include "tests/support/models.h"
#include "tests/ui/driver.h"
#include "ui/charts/chart.h"
#include "ui/data/sample_picture.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

void open_with_data(Driver& studio, const Path& model, const Path& data) {
  for (const Path& path : {model, data}) {
    studio.drop(path);
    studio.settle();
  }
}

}  // namespace

class ResultsTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void a_run_on_some_classes_shows_what_it_kept() {
    const Home home;
    Net net({1, 4});
    Driver studio;
    open_with_data(studio, net.dense(8, "RELU").dense(3).softmax().save(home / "model.tflite"),
                   write_blobs(home / "two.npz", {20, 20}, 4));
    HONE_CONTAINS(studio.text("Data summary").toStdString(), "cross-validated");
    studio.train_head();
    studio.tab("Results");
    studio.click("What It Kept");
    const Retention kept = studio.review.result()->retention.value_or(Retention());
    QVERIFY(studio.rows("Classes before and after")
                .first()
                .startsWith("0|20 field|" + percent_text(kept.classes.at(0).before)));
    HONE_CONTAINS(studio.text("What was kept").toStdString(), fmt::format("{:.3f}", kept.agreement));
    QVERIFY(std::isfinite(studio.review.curves(1)->epochs.back().validation["agreement"]));
  }

  void the_graph_shows_restored_batch_norm_with_its_gradients() {
    const Home home;
    Net net({1, 2, 2, 1});
    for (int layer = 0; layer < 4; ++layer) net.convolution(6, 1, "RELU");
    Driver studio;
    open_with_data(studio, net.mean().dense(3).softmax().save(home / "model.tflite"),
                   write_blobs(home / "two.npz", {20, 20}, 4));
    studio.document.set(keys::classes, "replace");
    studio.settle();
    const int first = static_cast<int>(net.graph().operations.size());
    QCOMPARE(studio.node(first).detail, "restored");
    QCOMPARE(studio.node(first).weights.at(0).gradient, "6");
    QVERIFY(!studio.node(first).freezable);
    studio.click_operator(0, true);
    studio.settle();
    QCOMPARE(studio.document.settings().text(keys::train), "last:4");
  }

  void results_agree_with_the_evaluation() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.train_head();
    studio.tab("Results");
    const RunResult& result = *studio.review.result();
    const auto figure = [&](const char* name) { return studio.find<Figure>(name).value(); };
    QCOMPARE(figure("Score"), percent_text(result.run.score.accuracy()));
    const auto count = static_cast<double>(result.after.samples);
    HONE_NEAR(figure("Fixed").toInt() - figure("Broken").toInt(),
              (result.after.score.accuracy() - result.before.score.accuracy()) * count, 1e-3);
    HONE_NEAR(studio.rows("Scored samples").size(), (1 - result.after.score.accuracy()) * count, 1e-3);
    studio.choose("Which samples", "Fixed");
    QCOMPARE(studio.rows("Scored samples").size(), figure("Fixed").toInt());

    const QStringList first_row = studio.rows("Confusion matrix").first().split('|');
    QCOMPARE(first_row.first().toInt(), result.after.outputs[0].confused(0, 0));
    HONE_NEAR(first_row.last().chopped(1).toInt(), 100 * result.after.outputs[0].classes[0].recall(), 0.501);
    studio.click_cell("Confusion matrix", 1, 1);
    QCOMPARE(studio.rows("Scored samples").filter(qt(result.task.classes()[1])).size(),
             result.after.outputs[0].confused(1, 1));
    QCOMPARE(studio.rows("Scored samples").size(), result.after.outputs[0].confused(1, 1));
  }

  void a_table_is_shown_as_rows_and_regression_as_a_scatter() {
    const Home home;
    write_file(home / "chain.tflite", serialize_model(residual_chain(1)));
    std::string table = "a,b,c,d,w,x,y,z\n";
    for (int row = 0; row < 40; ++row) table += QString("0.%1,1,0,0.5,0.%1,1,1,0\n").arg(row + 10).toStdString();
    Driver studio;
    studio.drop(home / "chain.tflite");
    studio.settle();
    studio.document.set(keys::targets, "w,x,y,z");
    studio.drop(home.write("table.csv", table));
    studio.settle();
    studio.tab("Data");
    QVERIFY(studio.rows("Samples").first().endsWith("|0.1|1|0|0.5"));
    studio.train_head();
    studio.tab("Results");
    const OutputResult& scores = studio.review.result()->after.outputs[0];
    QCOMPARE(studio.find<Figure>("Score").value(), number_text(scores.score.loss));
    QCOMPARE(studio.find<Figure>("Fixed").value(), number_text(scores.score["mae"]));
    const QList<QPointF> dots = studio.find<Chart>("Predicted against true").lines().back().points;
    QCOMPARE(dots.size(), std::ssize(scores.samples));
    QCOMPARE(dots[0], QPointF(std::get<Values>(scores.samples[0].truth).values[0],
                              std::get<Values>(scores.samples[0].predicted).values[0]));
    QVERIFY(!studio.shows("Accuracy") && !studio.shows("Confusion matrix"));
  }

  void a_mask_is_drawn_over_its_photo() {
    QImage black(2, 1, QImage::Format_RGB32);
    black.fill(Qt::black);
    const QImage image = with_mask(black, {{2}, {0, 1}});
    QCOMPARE(image.pixel(0, 0), qRgb(0, 0, 0));
    QVERIFY(image.pixel(1, 0) != qRgb(0, 0, 0));
  }

  void masks_have_their_classes_listed_and_results_of_their_own() {
    const Home home;
    Net net({1, 4, 4, 3});
    net.convolution(3, 1).softmax().save(home / "model.tflite");
    QImage mask(4, 4, QImage::Format_Grayscale8);
    mask.fill(0);
    std::fill_n(mask.scanLine(0), 4, 2);
    for (const char* folder : {"set/images", "set/masks"}) {
      create_directories(home / folder);
      mask.save(path_text(home / folder / "one.png"));
    }
    Driver studio;
    studio.drop(home / "model.tflite");
    studio.settle();
    studio.drop(home / "set");
    studio.settle();
    QCOMPARE(studio.document.task_problem(), "");
    studio.tab("Data");
    QVERIFY(eventually([&] { return studio.shows("Classes in the mask"); }));
    QCOMPARE(studio.find<QListWidget>("Classes in the mask").count(), 1);
    QCOMPARE(studio.find<QListWidget>("Classes in the mask").item(0)->text(), "Class 2, 25.0%");

    studio.train_head();
    studio.tab("Results");
    const OutputResult& result = studio.review.result()->after.outputs[0];
    QCOMPARE(studio.find<Figure>("Score").value(), percent_text(result.score["mean_iou"]));
    QVERIFY(studio.rows("Runs").first().endsWith(percent_text(result.score["mean_iou"]) + " in training"));
    QVERIFY(studio.rows("Scores by class").last().startsWith("2|4|" + percent_text(result.classes[2].iou())));
    QVERIFY(eventually([&] { return !studio.find<QLabel>("Predicted mask").pixmap().isNull(); }));
    const QImage truth = studio.find<QLabel>("True mask").pixmap().toImage();
    QVERIFY(truth.pixel(0, 0) != qRgb(2, 2, 2) && truth.pixel(0, truth.height() - 1) == qRgb(0, 0, 0));
    QVERIFY(!studio.shows("Confusion matrix"));
  }

  void labels_are_scored_one_by_one() {
    const Home home;
    std::string table = "a,b,wet,cold\n";
    for (int row = 0; row < 60; ++row)
      table += fmt::format("{},{},{},{}\n", row % 2 + 0.001 * row, row / 2 % 2, row % 2, row / 2 % 2);
    Driver studio;
    open_with_data(studio, Net({1, 2}).dense(2).then("LOGISTIC").save(home / "model.tflite"),
                   home.write("table.csv", table));
    studio.type("Targets", "wet,cold");
    studio.settle();
    studio.train_head();
    studio.tab("Results");
    const OutputResult& result = studio.review.result()->after.outputs[0];
    QCOMPARE(studio.find<Figure>("Score").value(), percent_text(result.score["f1"]));
    const ClassResult& cold = result.classes[1];
    QVERIFY(studio.rows("Scores by label")
                .last()
                .startsWith(QString("cold|%1|%2").arg(cold.count).arg(percent_text(cold.f1()))));
    studio.click_cell("Scores by label", 1, 0);
    QCOMPARE(studio.rows("Scored samples").filter("cold").size(), cold.count + cold.predicted - cold.right);
  }

  void an_int8_run_has_one_score_and_exports_without_its_data() {
    const Home home;
    // Features of such different sizes suffer in 8 bits.
    std::string table = "small,large,kind\n";
    for (int row = 0; row < 80; ++row)
      table += fmt::format("{},{},{}\n", row % 2 ? 0.2 : -0.2, 100 + row, row % 2 ? "up" : "down");
    Net net({1, 2});
    net.then("FULLY_CONNECTED", {net.constant({2, 2}, {-9, 0, 9, 0}), net.constant({2}, {0, 0})}).softmax();
    {
      Driver studio;
      open_with_data(studio, net.save(home / "model.tflite"), home.write("table.csv", table));
      studio.type("Targets", "kind");
      studio.document.set(keys::lr, "0");
      studio.document.set(keys::precision, "int8");
      studio.document.set(keys::quantization_aware, "no");
      studio.settle();
      studio.train_head();
      studio.tab("Results");
      QCOMPARE(studio.find<Figure>("Original").value(), "100.0%");
      QCOMPARE(studio.find<Figure>("Score").value(), "50.0%");
      QVERIFY(studio.rows("Runs").first().endsWith("|50.0%"));
    }
    remove(home / "table.csv");
    Driver studio;
    studio.drop(home / "model.tflite");
    QVERIFY(eventually([&] { return studio.review.result() != nullptr; }));
    QVERIFY(studio.rows("Runs").first().endsWith("|50.0%"));
    studio.in_dialog([&] {
      studio.type("File", path_text(home / "out.tflite"));
      QVERIFY(eventually([&] { return studio.text("Export report").contains("Wrote"); }));
      QVERIFY(studio.text("Export report").contains("give its new place with “Data”"));
      studio.click("Close");
    });
    studio.menu("Export…");
    QCOMPARE(read_model(home / "out.tflite").graph().operations.front().type, "QUANTIZE");
  }

  void a_message_names_a_field_and_leads_to_it() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.document.set(keys::stride, "3");
    studio.settle();
    QVERIFY2(studio.text("Setup problem").startsWith("“Window stride” has no meaning"),
             qPrintable(studio.text("Setup problem")));
    QVERIFY(!studio.shows("Window stride"));
    studio.click("Go to the field");
    QCOMPARE(studio.window.focusWidget(), &studio.find<QWidget>("Window stride"));
  }
};

QTEST_MAIN(ResultsTest)
#include "results_test.moc"
