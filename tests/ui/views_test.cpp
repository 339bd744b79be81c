// What each view shows.
#include <QApplication>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QTableView>
#include <algorithm>
#include <numeric>

#include "engine/format/model_file.h"
#include "engine/plan/selection.h"
#include "tests/support/models.h"
#include "tests/ui/driver.h"
#include "ui/charts/chart.h"
#include "ui/data/sample_picture.h"
#include "ui/data/sample_view.h"
#include "ui/inspector/histogram.h"
#include "ui/inspector/tensor_picture.h"
#include "ui/storage/storage.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

/// Ten dark and ten bright photos, and a file that is none.
Path write_photos(const Home& home) {
  home.write("photos/dark/broken.png", "not a picture");
  std::filesystem::create_directories(home / "photos/bright");
  for (int index = 0; index < 20; ++index) {
    QImage image(40, 40, QImage::Format_Grayscale8);
    image.fill(index < 10 ? index : 230 + index);
    image.save(path_text(home / "photos" / (index < 10 ? "dark" : "bright")) + QString("/%1.png").arg(index));
  }
  return home / "photos";
}

int total(const Histogram::Counts& counts) { return std::accumulate(counts.begin(), counts.end(), 0); }

}  // namespace

class ViewsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void thinning_keeps_spikes_and_smooths_without_bias() {
    std::vector<StepPoint> steps;
    for (int step = 1; step <= 100'000; ++step) steps.push_back({.step = step, .loss = 2});
    steps[54'320].loss = 90;
    steps[70'000].loss = NAN;
    const Thinned whole = thin(steps, &StepPoint::loss, Axis::Step, {0, 1e5}, 200, 0.9);
    QVERIFY(whole.raw.size() <= 402);
    QVERIFY(whole.raw.contains(QPointF(54'321, 90)));
    QVERIFY(std::ranges::all_of(whole.smooth, [](QPointF point) { return point.y() > 1.999 && point.y() < 11; }));
    const Thinned close = thin(steps, &StepPoint::loss, Axis::Step, {54'323, 54'330}, 200, 0.9);
    QCOMPARE(close.raw.size(), 10);
    HONE_NEAR(close.smooth.front().y(), 2 + 88 * 0.1 * 0.9, 1e-4);
  }

  void ticks_are_round() {
    QCOMPARE(ticks({0.3, 10.2}, 5, false), (std::vector<double>{2, 4, 6, 8, 10}));
    QCOMPARE(ticks({0.5, 2000}, 4, true), (std::vector<double>{1, 10, 100, 1000}));
  }

  void pictures_of_tensors_have_a_tile_for_each_channel() {
    const QImage maps = tensor_image({1, 1, 2, 2}, std::vector<float>{3, -1, 0, 0});
    QCOMPARE(maps.size(), QSize(5, 1));
    QCOMPARE(maps.pixel(0, 0), theme().accent.rgb());
    QCOMPARE(maps.pixel(1, 0), theme().line.rgb());
    QCOMPARE(maps.pixel(3, 0), theme().gradient.rgb());
  }

  void the_start_page_reopens_a_recent_model() {
    const Home home;
    add_recent_file(install_sample().model);
    Driver studio;
    studio.click_cell("Recent", 0, 0);
    studio.settle();
    QCOMPARE(studio.document.settings().model, install_sample().model);
  }

  void the_inspector_and_the_table_show_an_operator() {
    const Home home;
    Driver studio;
    studio.open_sample();
    const auto plan = studio.document.plan();
    QVERIFY(studio.rows("Properties").contains("Weights|" + whole_text(plan->weights)));
    const int first = weighted_operators(*plan).front();
    const Shape filter = plan->shape(plan->graph.operations[first].inputs[1]);
    studio.click_operator(first);
    QCOMPARE(studio.rows("Tensors").first(), "input|32x28x28x1|none");
    QCOMPARE(studio.rows("Tensors")[1], "filter|" + shape_text(filter) + '|' + shape_text(filter));
    QVERIFY(studio.rows("Properties").contains("padding|SAME"));
    QCOMPARE(total(studio.find<Histogram>("Values").counts()), elements(filter));
    QVERIFY(eventually([&] { return studio.shows("Gradient"); }));
    studio.click_cell("Tensors", 0, 0);
    QCOMPARE(total(studio.find<Histogram>("Values").counts()), 28 * 28);
    QCOMPARE(studio.find<TensorPicture>("Picture of the values").image().size(), QSize(28, 28));
    QVERIFY(!studio.shows("Gradient"));

    studio.choose("Layers", "last:4");
    studio.type("Epochs", "1");
    studio.train();
    studio.tab("Operators");
    auto& table = studio.find<QTableView>("Operators");
    QCOMPARE(table.model()->rowCount(), std::ssize(plan->steps));
    table.sortByColumn(6, Qt::DescendingOrder);
    studio.click_cell("Operators", 0, 1);
    const auto steepest = std::ranges::max(studio.review.statistics(), {}, &OperatorStatistics::gradient_norm);
    const float norm = steepest.gradient_norm;
    QCOMPARE(studio.document.operation(), steepest.operation);
    QCOMPARE(studio.rows("Operators").first().split('|')[6], number_text(norm));
    QVERIFY(studio.rows("Properties").contains("Gradient norm|" + number_text(norm)));
    const Histogram& values = studio.find<Histogram>("Values");
    QVERIFY(eventually([&] { return total(values.original_counts()) == total(values.counts()); }));
  }

  void the_data_view_counts_previews_excludes_and_relabels() {
    const Home home;
    Driver studio;
    studio.drop(install_sample().model);
    studio.settle();
    studio.drop(write_photos(home));
    studio.type("Input range", "-1,1");
    studio.settle();
    studio.tab("Data");
    const auto in_class = [&](const QString& name) {
      const QStringList cells = studio.rows("Classes").filter(name).value(0).split('|');
      return cells.value(2).toInt() + cells.value(3).toInt();
    };
    QCOMPARE(in_class("dark"), 10);
    QCOMPARE(studio.rows("Samples").size(), 20);
    const SampleModel& samples = studio.find<SampleView>("Samples").samples();
    const auto thumbnail = [&] { return samples.index(0, 0).data(SampleModel::kThumbnailRole).value<QImage>(); };
    QVERIFY(eventually([&] { return !thumbnail().isNull(); }));
    QVERIFY(studio.rows("Samples").first().startsWith("bright/10.png|bright|"));
    QCOMPARE(thumbnail().pixelColor(5, 5).red(), 240);
    QVERIFY(eventually([&] { return studio.text("Input values").endsWith("0.882 to 0.882"); }));

    studio.click_cell("Samples", 0, 0);
    studio.click("Exclude");
    studio.settle();
    QCOMPARE(in_class("bright"), 9);
    studio.click_cell("Samples", 0, 0);
    studio.click("Relabel");
    studio.menu("dark");
    QApplication::activePopupWidget()->close();
    studio.settle();
    QCOMPARE(in_class("dark"), 11);
    studio.choose("Show", "Excluded");
    QCOMPARE(studio.rows("Samples").size(), 1);
    studio.click_cell("Samples", 0, 0);
    studio.click("Restore");
    studio.settle();
    QCOMPARE(in_class("bright"), 9);
    studio.choose("Show", "Skipped (1)");
    QVERIFY(studio.rows("Skipped files").first().startsWith("dark/broken.png|"));
    QVERIFY(std::filesystem::exists(home / "photos/bright/11.png"));

    studio.click("Advanced");
    studio.type("Constant rate", "0.05");
    studio.train_head();
    studio.drop(home / "photos/dark/3.png");
    QVERIFY(eventually([&] { return studio.shows("Prediction"); }));
    HONE_CONTAINS(studio.text("Prediction").toStdString(), "3.png: dark ");
  }

  void classes_change_places_in_the_table() {
    const Home home;
    Driver studio;
    studio.drop(install_sample().model);
    studio.settle();
    studio.drop(write_photos(home));
    studio.settle();
    studio.tab("Data");
    const auto give_output = [&](int line, const char* text) {
      studio.click_cell("Classes", line, 0);
      QTest::keyClick(&studio.find<QWidget>("Classes"), Qt::Key_F2);
      QTest::keyClicks(QApplication::focusWidget(), text);
      QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
      QCoreApplication::processEvents();
      studio.settle();
    };
    QVERIFY(studio.rows("Classes")[1].startsWith("0|bright|"));
    give_output(1, "1");
    QCOMPARE(studio.document.settings().text(keys::class_map), "bright=1,dark=0");
    QVERIFY(studio.rows("Classes")[1].startsWith("0|dark|") && studio.rows("Classes")[2].startsWith("1|bright|"));
    give_output(1, "7");
    HONE_CONTAINS(studio.text("Data warnings").toStdString(), "from 0 to 1");
    QVERIFY(studio.rows("Classes")[1].startsWith("0|dark|"));
    studio.menu("Undo");
    studio.settle();
    QVERIFY(studio.rows("Classes")[1].startsWith("0|bright|"));
  }

  void the_signature_and_the_input_shape_reshape_the_graph_without_data() {
    const Home home;
    Model model = residual_chain(1);
    Graph& other = model.graphs.emplace_back(residual_chain(2).graph());
    other.tensors[other.inputs[0]].signature = {-1, 4};
    model.signatures = {{"short", 0}, {"long", 1}};
    write_file(home / "two.tflite", serialize_model(model));
    Driver studio;
    studio.drop(home / "two.tflite");
    studio.settle();
    studio.click("Advanced");
    studio.type("Signature", "long");
    studio.settle();
    QCOMPARE(studio.graph().diagram()->node_of.size(), 8U);
    QVERIFY(studio.find<QComboBox>("Subgraph").currentIndex() == 1 && studio.node(0).freezable);
    studio.type("Input shape", "5x4");
    studio.settle();
    QCOMPARE(studio.node(7).outputs[0].gradient, shape_text(batched({5, 4}, 32)));
    studio.type("Signature", "none");
    studio.settle();
    HONE_CONTAINS(studio.text("Setup problem").toStdString(), "short, long");
    studio.menu("Undo");
    studio.settle();
    QVERIFY(!studio.shows("Setup problem"));
  }

  void charts_zoom_together_and_are_saved_and_runs_are_renamed_and_deleted() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.train_head();
    const Curves curves = *studio.review.curves(1);
    auto& loss = studio.find<Chart>("Loss");
    studio.choose("Horizontal axis", "By step");
    QCOMPARE(loss.visible(), (Range{0, static_cast<double>(curves.steps.size())}));
    QVERIFY(loss.values_at(0).last().second.contains(number_text(curves.epochs[0].validation.loss)));
    QTest::keyClick(&loss, Qt::Key_Plus);
    QCOMPARE(studio.find<Chart>("Accuracy").visible().length(), static_cast<double>(curves.steps.size()) / 2);
    QTest::keyClick(&loss, Qt::Key_Home);
    studio.click("Chart the learning rate");
    QCOMPARE(studio.find<Chart>("Learning rate").lines()[0].points[0].y(), curves.steps[0].learning_rate);

    studio.pick_file(home / "curves.csv");
    studio.menu("Save as CSV");
    QCOMPARE(qt(read_file(home / "curves.csv").text()).count("1,training,"), std::ssize(curves.steps));
    studio.pick_file(home / "charts.png");
    studio.menu("Save as PNG");
    QCOMPARE(QImage(path_text(home / "charts.png")).height(), loss.height());

    studio.menu("Rename Run");
    auto* name = studio.find<QTableView>("Runs").findChild<QLineEdit*>();
    QTest::keyClicks(name, "<i>best</i>");
    QTest::keyClick(name, Qt::Key_Return);
    QVERIFY(eventually([&] { return studio.review.current()->name == "<i>best</i>"; }));
    studio.click_cell("Runs", 0, 0, true);
    QVERIFY(!studio.shows("Loss"));
    studio.answer("Delete");
    studio.click("Delete Run");
    QVERIFY(open_project(studio.document.project().folder).runs.empty());
    QVERIFY(!studio.review.result() && !studio.shows("Runs"));
  }

  void the_probe_suggests_a_rate_and_a_wild_one_is_diagnosed() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.choose("Layers", "all");
    studio.settle();
    double marked = 0;
    studio.in_dialog([&] {
      const Chart& chart = studio.find<Chart>("Loss by learning rate");
      if (eventually([&] { return !chart.marks().empty(); })) marked = chart.marks()[0].x;
      studio.click("Use This Rate");
    });
    studio.click("Find a Learning Rate…");
    HONE_NEAR(studio.document.settings()[keys::peak_lr].value_or(0) / marked, 1, 0.06);

    studio.click("Advanced");
    studio.type("Constant rate", "1");
    QVERIFY(!studio.document.settings().has(keys::peak_lr));
    studio.type("Epochs", "1");
    studio.train();
    HONE_CONTAINS(studio.text("Diagnoses").toStdString(), "Lower the learning rate");
  }
};

QTEST_MAIN(ViewsTest)
#include "views_test.moc"
