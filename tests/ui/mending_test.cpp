// Mending the data in the window: whole classes, added files, the order of samples, and the map.
#include <QAbstractItemView>
#include <QSlider>

#include "engine/format/file.h"
#include "tests/ui/stripes.h"
#include "ui/data/sample_view.h"
#include "ui/map/map_canvas.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

using Names = std::vector<std::string>;

qsizetype shown_samples(Driver& studio) {
  return std::ssize(studio.find<SampleView>("Samples").samples().entries());
}

}  // namespace

class MendingTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void files_join_a_class_which_is_renamed_merged_and_listed() {
    const Home home;
    Driver studio;
    open_stripes(studio, home);
    studio.tab("Data");
    const auto size = [&] { return studio.document.task()->train.dataset->size(); };
    write_stripes(home / "more");
    for (const char* file : {"more/down/20.png", "more/down/21.png", "more/down/21.png"}) {
      studio.drop(home / file, "Classes", 2);
      studio.settle();
    }
    QCOMPARE(size(), 32);
    HONE_CONTAINS(studio.text("Data warnings").toStdString(), "has those files already");
    QCOMPARE(studio.document.task()->train.classes().back(), 1);
    studio.menu("Undo");
    studio.settle();
    QCOMPARE(size(), 31);

    studio.click_cell("Classes", 2, 1);
    studio.give_text("=upright, tall");
    studio.menu("Rename Class");
    studio.settle();
    QCOMPARE(studio.document.task()->classes(), (Names{"=upright, tall", "across"}));
    studio.drop(home / "more");
    studio.drop(home / "stripes");
    studio.settle();
    QCOMPARE(size(), 31);

    studio.click_cell("Samples", 0, 0);
    studio.click("Exclude");
    studio.settle();
    studio.pick_file(home / "list.csv");
    studio.menu("Save Mended List");
    QVERIFY(eventually([&] { return exists(home / "list.csv"); }));
    studio.drop(home / "list.csv");
    studio.settle();
    QCOMPARE(size(), 30);
    QCOMPARE(studio.document.task()->classes(), (Names{"=upright, tall", "across"}));

    studio.click_cell("Samples", 0, 0);
    studio.click("Relabel");
    studio.give_text("third");
    studio.menu("New Class…");
    studio.settle();
    QCOMPARE(studio.document.task()->classes().size(), 3);
    studio.click_cell("Classes", 1, 1);
    studio.give_text("across");
    studio.menu("Merge Class Into");
    studio.settle();
    QCOMPARE(studio.document.task()->classes(), (Names{"across", "third"}));
  }

  void a_file_joins_the_class_that_has_taken_an_old_name() {
    const Home home;
    Driver studio;
    open_stripes(studio, home);
    studio.tab("Data");
    Settings settings = studio.document.settings();
    settings.restore(keys::rename, {"across=old", "down=across"});
    studio.document.change(settings, {});
    studio.settle();
    studio.drop(write_stripes(home / "more") / "down/20.png", "Classes", 1);
    studio.settle();
    const Task& task = *studio.document.task();
    QCOMPARE(task.train.classes().size(), 31);
    QCOMPARE(task.classes()[task.train.classes().back()], "across");
  }

  void the_wrong_label_has_the_largest_loss_and_lies_among_the_others_on_the_map() {
    const Home home;
    Driver studio;
    open_stripes(studio, home);
    studio.tab("Data");
    studio.choose("Order", "Largest loss");
    HONE_CONTAINS(studio.text("Samples").toStdString(), "Press Train");
    studio.document.set(keys::val_split, "0");
    studio.train_head();
    QVERIFY(eventually([&] { return shown_samples(studio) == 30; }));
    QVERIFY(studio.rows("Samples").first().startsWith("across/15.png"));
    QTest::keyClick(&studio.find<QSlider>("Limit"), Qt::Key_End);
    QCOMPARE(shown_samples(studio), 1);
    studio.choose("Order", "As found");

    studio.click("Map");
    auto& map = studio.find<MapCanvas>("Map of the samples");
    for (const char* model : {"Before tuning", "After tuning"}) {
      studio.choose("Features of", model);
      QVERIFY(eventually([&] { return map.dots().size() == 30; }));
    }
    QPolygonF down;
    for (const Dot& dot : map.dots()) {
      if (dot.mark == 1) down << map.to_screen(dot.place);
    }
    const QRect around = down.boundingRect().adjusted(-9, -9, 9, 9).toRect();
    QTest::mousePress(&map, Qt::LeftButton, {}, around.topLeft());
    for (const QPoint corner : {around.topRight(), around.bottomRight(), around.bottomLeft()}) {
      QMouseEvent move(QEvent::MouseMove, corner, map.mapToGlobal(corner), Qt::NoButton, Qt::LeftButton, {});
      QCoreApplication::sendEvent(&map, &move);
    }
    QTest::mouseRelease(&map, Qt::LeftButton, {}, around.bottomLeft());
    QCOMPARE(studio.rows("Samples").filter("down/").size(), 14);
    QCOMPARE(studio.rows("Samples").filter("across/").size(), 1);
    QTest::keyClick(&map, Qt::Key_Escape);
    QCOMPARE(shown_samples(studio), 30);
    studio.choose("Colour the map", "By mistake");
    QCOMPARE(std::ranges::count(map.dots(), 1, &Dot::mark), 1);
  }
};

QTEST_MAIN(MendingTest)
#include "mending_test.moc"
