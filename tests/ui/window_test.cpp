// The life of a run, in the real window.
#include <fmt/core.h>

#include <QAbstractButton>
#include <QApplication>
#include <QComboBox>
#include <QDockWidget>
#include <QLineEdit>
#include <QProcess>
#include <QSettings>
#include <QTabWidget>
#include <algorithm>

#include "engine/format/model_file.h"
#include "engine/plan/selection.h"
#include "tests/ui/driver.h"
#include "ui/charts/chart.h"
#include "ui/storage/storage.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

const Line& line_called(const Chart& chart, const QString& name) {
  return chart.lines().at(std::ranges::find(chart.lines(), name, &Line::name) - chart.lines().begin());
}

void tune_the_sample_briefly(Driver& studio) {
  studio.open_sample();
  studio.choose("Layers", "head");
  studio.type("Epochs", "1");
  studio.train();
}

/// Returns what the dialog reports.
QString export_to(Driver& studio, const Path& file, const QString& precision = "As the original") {
  QString report;
  studio.in_dialog([&] {
    studio.type("File", path_text(file));
    studio.find<QComboBox>("Precision").setCurrentText(precision);
    studio.click("Export");
    if (eventually(
            [&] { return studio.text("Export report").startsWith("Wrote") || studio.shows("Export problem"); })) {
      report = studio.text("Export report") + studio.text("Tuned") + studio.text("Written file");
    }
    studio.click("Close");
  });
  studio.click("Export…");
  return report;
}

}  // namespace

class WindowTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void open_freeze_train_and_export() {
    const Home home;
    const Settings sample = install_sample();
    const Model original = read_model(sample.model);
    Driver studio;
    studio.pick_file(sample.model);
    studio.click("Open a Model…");
    studio.settle();
    studio.pick_file(sample.text(keys::data));
    studio.click("File…");
    studio.type("Batch", "24");
    studio.type("Epochs", "1");
    studio.settle();

    const std::vector<int> layers = weighted_operators(*studio.document.plan());
    const int first = layers.front();
    const Operation& operation = original.graph().operations[first];
    const QString output = shape_text(batched(original.graph().tensors[operation.outputs[0]].shape, 24));
    QCOMPARE(studio.node(first).outputs[0].gradient, output);
    QCOMPARE(studio.node(first).weights[0].gradient,
             shape_text(original.graph().tensors[operation.inputs[1]].shape));
    QVERIFY(studio.node(first).stops);

    studio.click_operator(first, true);
    studio.settle();
    QCOMPARE(studio.node(first).outputs[0].shape, output);
    QCOMPARE(studio.node(first).outputs[0].gradient, "");
    QCOMPARE(studio.node(first).weights[0].gradient, "");
    QVERIFY(studio.node(layers[1]).stops);
    QCOMPARE(studio.rows("Tensors").last(), "output|" + output + "|none");

    studio.train();
    const Curves curves = read_curves(studio.review.current()->folder);
    QCOMPARE(curves.steps.size(), (studio.document.task()->train.size() + 23) / 24);
    const Chart& loss = studio.find<Chart>("Loss");
    const QList<QPointF> steps = loss.lines().front().points;
    QCOMPARE(steps.size(), std::ssize(curves.steps));
    for (int step = 0; step < steps.size(); ++step) HONE_NEAR(steps[step].y(), curves.steps[step].loss, 1e-4);
    const QList<QPointF> scores = line_called(studio.find<Chart>("Accuracy"), "Run 1 validation").points;
    QCOMPARE(scores.size(), 2);
    HONE_NEAR(scores[0].y(), studio.review.result()->before.score.accuracy(), 1e-6);
    HONE_NEAR(scores[1].y(), studio.review.result()->after.score.accuracy(), 1e-6);
    QVERIFY(scores[1].y() > scores[0].y());

    const QString report = export_to(studio, home / "tuned.tflite");
    QCOMPARE(report.count(percent_text(scores[1].y())), 2);
    const Model tuned = read_model(home / "tuned.tflite");
    for (const int layer : layers) {
      const int filter = original.graph().operations[layer].inputs[1];
      QCOMPARE(tuned.graph().tensors[filter].data == original.graph().tensors[filter].data, layer == first);
    }
  }

  void two_runs_are_compared_and_found_again_after_quitting() {
    const Home home;
    QStringList runs;
    QStringList mistakes;
    Settings settings;
    int operation = kNone;
    {
      Driver studio;
      studio.drop(install_sample().model);
      studio.settle();
      studio.drop(install_sample().text(keys::data));
      studio.drop(install_sample().text(keys::labels));
      studio.choose("Layers", "head");
      studio.type("Epochs", "1");
      studio.train();
      studio.tab("Results");
      const auto& scored = studio.review.result()->after.outputs[0].samples;
      const int worst = std::ranges::max(scored, {}, &SampleResult::loss).sample;
      QVERIFY(studio.rows("Scored samples").first().startsWith(QString("sample %1|").arg(worst)));

      studio.tab("Graph");
      const std::vector<int> layers = weighted_operators(*studio.document.plan());
      studio.click_operator(layers[layers.size() - 3]);
      studio.menu("Train from Here");
      studio.train();
      QVERIFY(studio.rows("Settings of the runs").contains("Layers|head|last:3"));
      QCOMPARE(line_called(studio.find<Chart>("Loss"), "Run 1 validation").points.size(), 2);
      QCOMPARE(line_called(studio.find<Chart>("Loss"), "Run 2 validation").points.size(), 2);

      const auto& stored = studio.document.project().runs;
      const int better = stored[1].score.accuracy() > stored[0].score.accuracy() ? 1 : 0;
      studio.click_cell("Runs", better, 1);
      QCOMPARE(export_to(studio, home / "better.circle").count(percent_text(stored[better].score.accuracy())), 2);
      QCOMPARE(read_model(home / "better.circle").format, FileFormat::Circle);

      studio.click_cell("Runs", 0, 1);
      studio.tab("Results");
      QVERIFY(eventually([&] { return studio.shows("Scored samples"); }));
      runs = studio.rows("Runs");
      mistakes = studio.rows("Scored samples");
      settings = studio.document.settings();
      operation = studio.document.operation();
      studio.window.findChild<QDockWidget*>("inspector")->close();
      QVERIFY(studio.window.close());
    }
    Driver studio;
    studio.window.reopen();
    QVERIFY(eventually([&] { return studio.shows("Scored samples"); }));
    QCOMPARE(studio.document.settings(), settings);
    QCOMPARE(studio.rows("Runs"), runs);
    QCOMPARE(studio.rows("Scored samples"), mistakes);
    QCOMPARE(studio.review.compared(), (std::set{1, 2}));
    QCOMPARE(studio.document.operation(), operation);
    QCOMPARE(line_called(studio.find<Chart>("Loss"), "Run 2 validation").points.size(), 2);
    QVERIFY(studio.window.findChild<QDockWidget*>("inspector")->isHidden());

    studio.pick_file(home / "copy");
    studio.menu("Save Project As");
    QVERIFY(
        eventually([&] { return studio.document.project().folder == home / "copy" && studio.review.result(); }));
    QCOMPARE(studio.rows("Scored samples"), mistakes);
  }

  void a_paused_run_is_stepped_steered_stopped_and_resumed() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.choose("Layers", "all");
    studio.type("Epochs", "3");
    studio.train_and_pause();
    const int first = weighted_operators(*studio.document.plan()).front();
    studio.click_operator(first);
    QVERIFY(eventually([&] { return studio.shows("Picture of the gradient"); }));

    studio.click_operator(first, true);
    studio.type("Learning rate of this run", "0.0002");
    const size_t steps = studio.training.curves().steps.size();
    studio.click("Step");
    QVERIFY(eventually([&] { return studio.training.curves().steps.size() > steps; }));
    studio.settle();
    QCOMPARE(studio.training.curves().steps.size(), steps + 1);
    QCOMPARE(studio.training.curves().steps.back().learning_rate, 2e-4F);
    QVERIFY(!studio.node(first).trainable);
    QCOMPARE(studio.document.settings().text(keys::train), "all");
    QCOMPARE(studio.find<Chart>("Loss").marks().size(), 2U);

    studio.click("Stop");
    QVERIFY(eventually([&] { return !studio.training.active(); }));
    const Path run = studio.review.current()->folder;
    QCOMPARE(read_curves(run).steps.size(), steps + 1);
    QCOMPARE(read_curves(run).marks.size(), 2U);
    QVERIFY(studio.rows("Runs").first().contains("stopped"));

    studio.click("Resume Run");
    QVERIFY(eventually([&] { return !studio.training.active(); }));
    QCOMPARE(studio.rows("Runs").size(), 1);
    QVERIFY(studio.rows("Runs").first().contains("finished"));
    QCOMPARE(line_called(studio.find<Chart>("Loss"), "Run 1 validation").points.size(), 4);
  }

  void train_takes_a_value_that_is_still_being_typed() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.type("Epochs", "1");
    studio.find<QWidget>("Layers").setFocus();
    QTest::keyClicks(QApplication::focusWidget(), "last:2");
    studio.train();
    QCOMPARE(studio.review.current()->settings.text(keys::train), "last:2");
  }

  void a_damaged_checkpoint_is_refused_and_the_one_before_offered() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.choose("Layers", "all");
    studio.type("Epochs", "3");
    studio.click("Train");
    QVERIFY(eventually([&] {
      return studio.training.curves().epochs.size() > 1 && studio.training.curves().steps.back().epoch > 1;
    }));
    studio.click("Stop");
    QVERIFY(eventually([&] { return studio.review.result() != nullptr; }));
    const Path newest = fmt::format("step-{:09}.checkpoint", studio.review.curves(1)->steps.back().step);
    write_file(studio.review.current()->folder / newest, to_bytes("damaged"));
    studio.answer("Resume from That One");
    studio.click("Resume Run");
    QVERIFY(eventually([&] { return studio.review.current()->state == Run::State::Finished; }));
  }

  void after_a_crash_the_run_is_found_again_and_offered() {
    const Home home;
    Path run;
    {
      Driver studio;
      tune_the_sample_briefly(studio);
      run = studio.document.project().folder / "runs/2";
      // The window is never closed, as in a crash.
    }
    QProcess other;
    other.start(QCoreApplication::applicationDirPath() + "/../bin/hone",
                {"train", path_text(run.parent_path().parent_path()), "--epochs", "100000", "-o",
                 path_text(home / "out.tflite")});
    QVERIFY(eventually([&] { return read_curves(run).epochs.size() > 2; }));
    Driver studio;
    studio.window.reopen();
    studio.settle();
    QVERIFY(studio.rows("Runs").last().contains("running") && !studio.shows("Interrupted run"));

    other.kill();
    other.waitForFinished();
    const Curves before = read_curves(run);
    studio.window.reopen();
    QVERIFY(eventually([&] { return studio.shows("Interrupted run"); }));
    HONE_CONTAINS(studio.text("Interrupted run").toStdString(), "Run 2 was interrupted");
    studio.click("Resume");
    QVERIFY(eventually([&] { return studio.training.curves().epochs.size() > before.epochs.size(); }));
    QVERIFY(studio.training.folder() == run && !studio.shows("Interrupted run"));
    QCOMPARE(studio.training.curves().epochs[before.epochs.size() - 1].seconds, before.epochs.back().seconds);
  }

  void a_run_on_a_device_draws_its_curves_and_shows_where_operators_run() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.choose("Colour by", "Runs on");
    const auto& overlay = studio.graph().highlights().overlay;
    QVERIFY(std::isnan(overlay->low));
    studio.type("Device", "opencl:99");
    QVERIFY(eventually([&] { return studio.document.task_problem().contains("there is no device opencl:99"); }));
    studio.choose("Device", "opencl");
    studio.settle();
    QCOMPARE(overlay->values.at(0), kOnDevice);
    studio.train_head();
    QVERIFY(!studio.training.snapshot().device.empty());
    const Curves& curves = studio.training.curves();
    QVERIFY(curves.epochs.back().validation.loss < curves.epochs.front().validation.loss);
    QCOMPARE(std::ssize(curves.steps), curves.epochs.back().step);
  }

  void an_exports_measured_errors_colour_the_graph() {
    const Home home;
    Driver studio;
    tune_the_sample_briefly(studio);
    studio.choose("Colour by", "Quantization error");
    const auto& overlay = studio.graph().highlights().overlay;
    const auto& operations = studio.document.model().graph().operations;
    const auto add = std::ranges::find(operations, "ADD", &Operation::type) - operations.begin();
    QVERIFY(std::isnan(overlay->values.at(add)));
    const QString report = export_to(studio, home / "int8.tflite", "int8");
    QCOMPARE(overlay->title, "Error of the export");
    QVERIFY(overlay->values[add] > 0);
    const auto worst = std::ranges::find(overlay->values, overlay->high) - overlay->values.begin();
    HONE_CONTAINS(report.toStdString(), fmt::format("#{}: {}", worst, percent_text(overlay->high).toStdString()));
    export_to(studio, home / "float.tflite");
    QVERIFY(overlay->title == "Quantization error" && std::isnan(overlay->values[add]));
  }

  void queued_settings_run_one_after_another() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.type("Epochs", "1");
    studio.choose("Layers", "all");
    studio.train_and_pause();
    studio.choose("Layers", "head");
    studio.click("Advanced");
    for (const char* rate : {"0.01", "0.02", "0.03"}) {
      studio.type("Constant rate", rate);
      studio.click("Queue");
    }
    QCOMPARE(studio.rows("Runs").filter("queued").size(), 3);
    studio.click_cell("Runs", 2, 1);
    QVERIFY(studio.rows("Settings of the runs").contains("Constant rate|0.02"));
    studio.click("Delete Run");
    studio.click("Pause");
    QVERIFY(eventually([&] { return !studio.training.active(); }));
    QCOMPARE(studio.rows("Runs").filter("finished").size(), 3);
    QCOMPARE(studio.review.curves(2)->steps.back().learning_rate, 0.01F);
    QCOMPARE(studio.review.curves(3)->steps.back().learning_rate, 0.03F);
  }
};

QTEST_MAIN(WindowTest)
#include "window_test.moc"
