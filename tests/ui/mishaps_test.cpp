// The window, when files change or fail under it.
#include <fmt/core.h>

#include <QApplication>

#include "engine/format/model_file.h"
#include "tests/ui/driver.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

Path write_table(const Home& home, int rows) {
  std::string table = "a,b,c,d,w,x,y,z\n";
  for (int row = 0; row < rows; ++row) table += fmt::format("0.{0},1,0,0.5,0.{0},1,1,0\n", row + 10);
  return home.write("table.csv", table);
}

void open_table(Driver& studio, const Home& home) {
  write_file(home / "chain.tflite", serialize_model(residual_chain(1)));
  studio.drop(home / "chain.tflite");
  studio.settle();
  studio.drop(write_table(home, 40));
  studio.settle();
  HONE_CONTAINS(studio.text("Setup problem").toStdString(), "inputs with “Feature columns”");
  studio.type("Targets", "w,x,y,z");
  studio.type("Epochs", "2");
  studio.settle();
}

}  // namespace

class MishapsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void changed_data_is_read_again_for_a_run_and_on_coming_back() {
    const Home home;
    Driver studio;
    open_table(studio, home);
    write_table(home, 60);
    studio.train();
    QCOMPARE(studio.review.result()->task.train.dataset->size(), 60);
    QCOMPARE(studio.review.result()->task.data, FoundData::Same);
    QCOMPARE(studio.document.task()->train.dataset->size(), 60);

    QWidget other;
    other.show();
    other.activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(&other));
    write_table(home, 80);
    studio.window.activateWindow();
    QVERIFY(eventually([&] { return studio.document.task()->train.dataset->size() == 80; }));
  }

  void a_deleted_run_is_no_longer_started_from() {
    const Home home;
    Driver studio;
    open_table(studio, home);
    studio.train();
    studio.menu("Start Next Run from Its Weights");
    studio.settle();
    QVERIFY(studio.document.task()->settings.has(keys::start_from));
    studio.answer("Delete");
    studio.click("Delete Run");
    studio.train();
    QVERIFY(!studio.review.current()->settings.has(keys::start_from));
  }

  void a_damaged_run_is_explained_and_can_be_deleted() {
    const Home home;
    Driver studio;
    open_table(studio, home);
    studio.train();
    write_file(studio.review.current()->folder / "run.json", to_bytes("{"));
    studio.drop(home / "chain.tflite");
    QVERIFY(eventually([&] { return studio.review.problem().contains("run.json"); }));
    QVERIFY(studio.rows("Runs").first().contains("damaged"));
    studio.answer("Delete");
    studio.click("Delete Run");
    QVERIFY(studio.document.project().runs.empty());
  }

  void a_run_is_scored_although_the_next_one_fails() {
    const Home home;
    Driver studio;
    open_table(studio, home);
    Settings wrong = studio.document.settings();
    wrong.set(keys::targets, "absent");
    studio.training.enqueue({studio.document.settings()});
    studio.training.enqueue({wrong});
    QVERIFY(eventually([&] { return studio.review.result() != nullptr; }));
    HONE_CONTAINS(studio.text("Problem").toStdString(), "absent");
  }

  void the_window_stays_if_the_last_checkpoint_cannot_be_written() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.train_and_pause();
    rename(studio.training.folder(), home / "elsewhere");
    studio.answer("Stop Training");
    QVERIFY(!studio.window.close());
    HONE_CONTAINS(studio.text("Problem").toStdString(), "cannot write");
    QVERIFY(!studio.training.active());
  }
};

QTEST_MAIN(MishapsTest)
#include "mishaps_test.moc"
