// Testing a run in the window: other data, thresholds, confidence, labelling and the camera.
#include <QApplication>
#include <QComboBox>
#include <QPushButton>
#include <QSlider>
#include <QTimer>
#include <QVideoFrame>
#include <QVideoSink>

#include "engine/format/file.h"
#include "tests/ui/stripes.h"
#include "ui/charts/chart.h"
#include "ui/style/text.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

QVideoFrame frame_of(const QImage& picture) {
  const QImage pixels = picture.convertToFormat(QImage::Format_RGB32);
  QVideoFrame frame({pixels.size(), QVideoFrameFormat::pixelFormatFromImageFormat(pixels.format())});
  frame.map(QVideoFrame::WriteOnly);
  for (int y = 0; y < pixels.height(); ++y)
    std::copy_n(pixels.constScanLine(y), pixels.bytesPerLine(),
                frame.bits(0) + ptrdiff_t{y} * frame.bytesPerLine(0));
  frame.unmap();
  return frame;
}

}  // namespace

class DecidingTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void another_folder_is_scored_labelled_and_a_camera_answered() {
    const Home home;
    Driver studio;
    open_stripes(studio, home);
    studio.document.set(keys::val_split, "0");
    studio.train_head();
    studio.tab("Results");
    write_stripes(home / "test");
    remove(home / "test/across/15.png");
    studio.pick_file(home / "test");
    studio.choose("Scored on", "A folder…");
    QVERIFY(eventually([&] {
      return studio.shows("Results warning") &&
             studio.text("Results warning").contains("29 of the 29 test samples also train");
    }));
    HONE_CONTAINS(studio.text("Score").toStdString(), "100.0%");
    studio.choose("Scored on", "Its own data");
    QVERIFY(!studio.text("Score").contains("100.0%\n"));

    QStringList labelled;
    QTimer watch;
    watch.callOnTimeout([&] {
      if (!studio.shows("Save List…") || !studio.find<QPushButton>("Save List…").isEnabled()) return;
      watch.stop();
      labelled = studio.rows("Labelled samples");
      studio.click_cell("Labelled samples", 0, 0);
      studio.click("Add All to the Data");
    });
    watch.start(10);
    studio.pick_file(home / "test/down");
    studio.click("Label…");
    studio.settle();
    QCOMPARE(labelled.filter("|down|").size(), 14);
    QCOMPARE(studio.document.task()->train.dataset->size(), 31);

    QString seen;
    studio.in_dialog([&] {
      QApplication::activeModalWidget()->findChild<QVideoSink*>()->setVideoFrame(
          frame_of(QImage(path_text(home / "test/down/20.png"))));
      if (eventually([&] { return studio.text("Camera's answer").contains('%'); }))
        seen = studio.text("Camera's answer");
      studio.click("Close");
    });
    studio.click("Camera…");
    QVERIFY2(seen.startsWith("down"), qPrintable(seen));
  }

  void a_threshold_is_dragged_and_a_temperature_exported() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.train_head();
    studio.tab("Results");
    studio.click("Thresholds");
    const int64_t count = studio.review.result()->after.outputs[0].classes[0].count;
    const auto others = static_cast<int64_t>(studio.review.result()->after.samples) - count;
    QTest::keyClick(&studio.find<QSlider>("Threshold"), Qt::Key_Home);
    HONE_CONTAINS(studio.text("At this threshold").toStdString(),
                  fmt::format("{} found, 0 missed and {} falsely", count, others));
    QWidget* plot = studio.find<Chart>("Precision by recall").viewport();
    QTest::mouseClick(plot, Qt::LeftButton, {}, {10, 50});
    HONE_CONTAINS(studio.text("At this threshold").toStdString(), fmt::format("0 found, {} missed", count));

    studio.click("Confidence");
    QTest::keyClick(&studio.find<QSlider>("Unsure below"), Qt::Key_Home);
    HONE_CONTAINS(studio.text("What is answered").toStdString(),
                  percent_text(studio.review.result()->after.score.accuracy()).toStdString());
    const QString temperature = studio.text("Calibration").section("temperature of ", 1).section(' ', 0, 0);
    QString report;
    studio.in_dialog([&] {
      studio.type("File", path_text(home / "tuned.tflite"));
      studio.click("Export");
      if (eventually([&] { return studio.text("Export report").contains("Wrote"); }))
        report = studio.text("Export report");
      studio.click("Close");
    });
    studio.click("Export with a Temperature…");
    HONE_CONTAINS(report.toStdString(), "A temperature of " + temperature.toStdString() + " is folded in");
  }
};

QTEST_MAIN(DecidingTest)
#include "deciding_test.moc"
