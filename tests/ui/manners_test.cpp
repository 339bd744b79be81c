// How the window behaves towards its user: on leaving, undoing, bad input and a small screen.
#include <QApplication>
#include <QClipboard>
#include <QLabel>

#include "engine/format/model_file.h"
#include "engine/plan/selection.h"
#include "tests/ui/driver.h"
#include "ui/storage/storage.h"
#include "ui/style/text.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

class MannersTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void leaving_in_mid_run_asks_and_keeps_the_finished_epochs_data() {
    QTest::addColumn<bool>("closing");
    QTest::newRow("closing") << true;
    QTest::newRow("opening another model") << false;
  }

  void leaving_in_mid_run_asks_and_keeps_the_finished_epochs() {
    QFETCH(bool, closing);
    const Home home;
    write_file(home / "other.tflite", serialize_model(residual_chain(1)));
    Path run;
    size_t epochs = 0;
    {
      Driver studio;
      studio.open_sample();
      studio.choose("Layers", "last:2");
      studio.type("Epochs", "1000");
      studio.click_operator(6);
      studio.click("Train");
      QVERIFY(eventually([&] { return studio.training.curves().epochs.size() > 2; }));
      run = studio.training.folder();
      studio.answer("Cancel");
      QVERIFY(!studio.window.close());
      QVERIFY(studio.training.active());

      epochs = studio.training.curves().epochs.size();
      studio.answer("Stop Training");
      if (closing) {
        QVERIFY(studio.window.close());
      } else {
        studio.drop(home / "other.tflite");
        QVERIFY(eventually([&] { return studio.document.plan() && studio.document.plan()->steps.size() == 4; }));
        QVERIFY(!studio.shows("Runs") && !studio.shows("Loss"));
      }
    }
    QVERIFY(read_curves(run).epochs.size() >= epochs);
    Driver studio;
    studio.open_sample();
    QVERIFY(eventually([&] { return studio.review.result() != nullptr; }));
    QCOMPARE(studio.review.current()->state, Run::State::Stopped);
    QVERIFY(studio.review.result()->after.score.accuracy() > studio.review.result()->before.score.accuracy());
  }

  void leaving_while_loading_drops_the_late_results() {
    const Home home;
    write_file(home / "other.tflite", serialize_model(residual_chain(1)));
    for (const int delay : {0, 5, 20, 60, 200}) {
      Driver closed;
      closed.window.open_sample();
      QTest::qWait(delay);
      QVERIFY(closed.window.close());
    }
    Driver studio;
    for (const int delay : {0, 5, 20, 60, 200}) {
      studio.window.open_sample();
      QTest::qWait(delay);
      studio.window.open(home / "other.tflite");
      studio.settle();
      QCOMPARE(studio.graph().diagram()->node_of.size(), 4U);
      QVERIFY(!studio.document.task());
    }
  }

  void edits_are_undone_copied_and_asked_about() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.click_operator(weighted_operators(*studio.document.plan()).front(), true);
    QVERIFY(studio.document.settings().has(keys::train));
    QTest::keySequence(&studio.graph(), QKeySequence::Undo);
    QVERIFY(!studio.document.settings().has(keys::train));

    studio.type("Epochs", "7");
    studio.menu("Copy as Command");
    QVERIFY(QApplication::clipboard()->text().contains(QRegularExpression("^hone train .*--epochs[ =]7")));
    studio.answer("Cancel");
    QVERIFY(!studio.window.close());
    studio.answer("Save");
    QVERIFY(studio.window.close());
    QCOMPARE(open_project(studio.document.project().folder).settings.text(keys::epochs), "7");
  }

  void bad_input_is_explained_in_place_and_loses_nothing() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.type("Epochs", "many");
    HONE_CONTAINS(studio.text("Setup problem").toStdString(), "“Epochs” takes a whole number");
    QVERIFY(!studio.document.settings().has(keys::epochs));

    studio.drop(home.write("<b>broken.tflite", "no model"));
    QVERIFY(eventually([&] { return studio.shows("Problem"); }));
    HONE_CONTAINS(studio.text("Problem").toStdString(), "<b>broken.tflite");
    QVERIFY(studio.document.task() && studio.graph().diagram());

    studio.drop(home.write("table.csv", "a,b\n1,2\n"));
    studio.settle();
    QVERIFY(studio.shows("Setup problem") && !studio.document.task());
    studio.menu("Undo");
    studio.settle();
    QVERIFY(!studio.shows("Setup problem") && studio.document.task());
  }

  void everything_fits_a_small_screen_has_a_name_and_is_plain_text() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.click("Advanced");
    studio.choose("Layers", "head");
    studio.type("Epochs", "1");
    studio.train();
    studio.menu("Dark");
    QVERIFY(studio.graph().grab().toImage().pixelColor(1, 1).lightness() < 60);
    for (const char* tab : {"Graph", "Operators", "Data", "Results", "Search"}) {
      studio.tab(tab);
      QCoreApplication::processEvents();
      // What a desktop leaves of 2560x1440 at 200%.
      QCOMPARE(studio.window.minimumSizeHint().expandedTo({1280, 620}), QSize(1280, 620));
      QCOMPARE(studio.window.size(), QSize(1280, 720));
      for (const QWidget* widget : studio.window.findChildren<QWidget*>()) {
        if (!widget->isVisible()) continue;
        if (const auto* text = qobject_cast<const QLabel*>(widget)) QCOMPARE(text->textFormat(), Qt::PlainText);
        const bool control = (widget->focusPolicy() & Qt::TabFocus) && !widget->focusProxy();
        if (control && !widget->inherits("QTabBar")) {
          QVERIFY2(!widget->accessibleName().isEmpty(), widget->metaObject()->className());
        }
      }
    }
    QVERIFY(!studio.shows(qt(keys::bands.title)) && !studio.shows(qt(keys::anchors.title)));
    studio.document.set(keys::data, "");
    studio.settle();
    for (const Setting* setting : all_settings())
      QVERIFY(setting == &keys::data || studio.shows(qt(setting->title)));
  }
};

QTEST_MAIN(MannersTest)
#include "manners_test.moc"
