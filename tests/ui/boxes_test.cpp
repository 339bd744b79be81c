// A detector in the window: drawing boxes, and reading its results.
#include <QApplication>
#include <QLabel>
#include <QSlider>

#include "engine/data/boxes.h"
#include "engine/format/model_file.h"
#include "tests/support/detectors.h"
#include "tests/ui/driver.h"
#include "ui/charts/chart.h"
#include "ui/data/box_canvas.h"
#include "ui/data/sample_view.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

void open_detector(Driver& studio, const Home& home) {
  write_file(home / "model.tflite", serialize_model(build_detector("ssd", 3)));
  for (const Path& path : {home / "model.tflite", home / "photos"}) {
    studio.drop(path);
    studio.settle();
  }
}

QPoint point_in(const BoxCanvas& canvas, QPointF share) {
  const QRectF picture = canvas.picture();
  return (picture.topLeft() + QPointF(share.x() * picture.width(), share.y() * picture.height())).toPoint();
}

void drag(BoxCanvas& canvas, QPointF from, QPointF to) {
  QTest::mousePress(&canvas, Qt::LeftButton, {}, point_in(canvas, from));
  QTest::mouseMove(&canvas, point_in(canvas, to));
  QTest::mouseRelease(&canvas, Qt::LeftButton, {}, point_in(canvas, to));
}

}  // namespace

class BoxesTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void boxes_are_drawn_moved_relabelled_deleted_and_saved() {
    const Home home;
    write_boxed_photos(home / "photos", {"red"}, 6);
    for (int index = 0; index < 6; ++index) remove(home / "photos" / fmt::format("{}.xml", index));
    Driver studio;
    open_detector(studio, home);
    studio.tab("Data");
    studio.in_dialog([&] {
      auto& canvas = studio.find<BoxCanvas>("Photo with boxes");
      QVERIFY(eventually(
          [&] { return !canvas.picture().isEmpty() && canvas.picture().width() > canvas.picture().height(); }));
      drag(canvas, {0.6, 0.6}, {0.9, 0.9});
      drag(canvas, {0.1, 0.1}, {0.3, 0.4});
      drag(canvas, {0.2, 0.2}, {0.3, 0.2});
      drag(canvas, {0.4, 0.4}, {0.5, 0.5});
      studio.type("Class of the box", "cell");
      drag(canvas, {0.7, 0.7}, {0.7, 0.7});
      studio.click("Delete Box");
      studio.click("Done");
    });
    studio.click("Edit Boxes…");
    studio.settle();
    const BoxedPhotos boxed =
        edited_boxes(*studio.document.task()->train.dataset, studio.document.settings().edits);
    QCOMPARE(boxed.names, std::vector<std::string>{"cell"});
    const std::vector<Box> boxes = boxed.photos.front().value_or(Boxes()).list;
    QCOMPARE(boxes.size(), 1);
    QVERIFY(iou(boxes.front(), {0.2F, 0.1F, 0.5F, 0.5F}) > 0.97);
    QCOMPARE(studio.document.task()->train.size(), 1);
    QCOMPARE(studio.rows("Samples").filter("not labelled").size(), 5);

    create_directories(home / "saved");
    studio.pick_file(home / "saved");
    studio.menu("As YOLO Text…");
    QVERIFY(eventually([&] { return exists(home / "saved/labels/0.txt"); }));
    studio.document.history().undo();
    QVERIFY(studio.document.settings().edits.empty());
  }

  void results_follow_the_threshold_and_the_graph_shows_both_losses() {
    const Home home;
    write_boxed_photos(home / "photos", {"red", "blue"}, 30);
    Driver studio;
    open_detector(studio, home);
    QCOMPARE(std::ranges::count(studio.graph().diagram()->nodes, ui::Node::Kind::Loss, &ui::Node::kind), 2);
    studio.train_head();
    QCOMPARE(studio.find<Chart>("AP").lines().front().points.size(), 3);
    studio.tab("Results");
    QCOMPARE(studio.window.size(), QSize(1280, 720));
    QCOMPARE(studio.find<Chart>("Precision by recall").lines().front().points.size(), 101);
    studio.find<QSlider>("Score threshold").setValue(99);
    const int64_t objects = sum_of(studio.review.result()->after.outputs.front().classes).count;
    HONE_CONTAINS(studio.text("At this threshold").toStdString(),
                  fmt::format("0 right, {} missed, 0 false", objects));
    studio.choose("Kind of mistake", "Missed");
    QCOMPARE(studio.rows("Scored samples").size(), studio.review.result()->after.samples);
    studio.choose("Kind of mistake", "False");
    QVERIFY(studio.find<SampleView>("Scored samples").samples().entries().empty());
  }
};

QTEST_MAIN(BoxesTest)
#include "boxes_test.moc"
