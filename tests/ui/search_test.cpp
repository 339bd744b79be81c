// The Search page, and watching a project that another program writes.
#include <QHeaderView>
#include <QProcess>
#include <QSpinBox>

#include "tests/support/models.h"
#include "tests/ui/driver.h"
#include "ui/charts/chart.h"
#include "ui/search/parallel_axes.h"
#include "ui/search/trial_table.h"
#include "ui/style/text.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

void open_blobs(Driver& studio, const Home& home) {
  Net net({1, 4});
  for (const Path& path : {net.dense(8, "RELU").dense(3).softmax().save(home / "model.tflite"),
                           write_blobs(home / "blobs.npz", {100, 100, 100}, 4)}) {
    studio.drop(path);
    studio.settle();
  }
  studio.tab("Search");
}

bool has_ended(const Searching& searching) { return searching.state() && !searching.under_way(); }

}  // namespace

class SearchPageTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void trials_are_shown_sorted_and_adopted() {
    const Home home;
    Driver studio;
    open_blobs(studio, home);
    const Searching& searching = studio.window.session().searching;
    studio.find<QSpinBox>("Budget").setValue(4);
    studio.type("Bounds", "length=oops");
    studio.click("Start Search");
    QVERIFY(eventually([&] { return studio.shows("Search problem"); }));
    studio.type("Bounds", "length=0.2..0.5");
    studio.click("Start Search");
    QVERIFY(eventually([&] { return has_ended(searching) && searching.state()->finished; }));
    QCOMPARE(studio.rows("Trials").size(), 4);
    QCOMPARE(studio.document.project().runs.size(), 5);
    HONE_CONTAINS(studio.text("Verdict").toStdString(), "95% interval");

    auto& table = studio.find<TrialTable>("Trials");
    QTest::mouseClick(table.horizontalHeader()->viewport(), Qt::LeftButton, {}, {8, 8});
    QVERIFY(studio.rows("Trials").first().startsWith("4|"));
    studio.choose("View of the trials", "Settings against scores");
    auto& axes = studio.find<ParallelAxes>("Settings against scores");
    QTest::mouseClick(&axes, Qt::LeftButton, {}, axes.line_of(2).first().toPoint());
    QCOMPARE(table.trial(), 2);
    studio.click("Adopt Its Settings");
    QCOMPARE(studio.document.settings().text(keys::length),
             searching.state()->trials[2].settings.text(keys::length));
    studio.choose("View of the trials", "Curves");
    const std::vector<Line>& lines = studio.find<Chart>("Validation of the trials").lines();
    QCOMPARE(lines.size(), 4);
    QCOMPARE(lines[0].points.size(), read_curves(studio.document.project().runs[0].folder).epochs.size());
    QCOMPARE(studio.window.size(), QSize(1280, 720));
  }

  void a_stopped_search_resumes() {
    const Home home;
    Driver studio;
    open_blobs(studio, home);
    const Searching& searching = studio.window.session().searching;
    studio.find<QSpinBox>("Budget").setValue(10'000);
    studio.click("Start Search");
    QVERIFY(eventually([&] { return searching.state() && searching.state()->trials.size() > 1; }));
    studio.click("Stop Search");
    QVERIFY(eventually([&] { return has_ended(searching); }));
    const SearchState stopped = *searching.state();
    QVERIFY(!stopped.finished);
    studio.click("Resume Search");
    QVERIFY(eventually([&] { return searching.state()->trials.size() > stopped.trials.size(); }));
    QCOMPARE(searching.state()->trials[0].results.at(0).seconds, stopped.trials[0].results.at(0).seconds);
  }

  void a_run_of_another_program_appears_and_grows() {
    const Home home;
    Driver studio;
    open_blobs(studio, home);
    studio.document.save();
    QProcess other;
    other.start(QCoreApplication::applicationDirPath() + "/../bin/hone",
                {"train", path_text(studio.document.project().folder), "--epochs", "1000000", "--threads", "1",
                 "-o", path_text(home / "out.tflite")});
    QVERIFY(eventually([&] { return studio.review.curves(1) && !studio.review.curves(1)->epochs.empty(); }));
    HONE_CONTAINS(studio.rows("Runs").first().toStdString(), "running");
    const size_t seen = studio.review.curves(1)->epochs.size();
    QVERIFY(eventually([&] { return studio.review.curves(1)->epochs.size() > seen; }));
    other.kill();
    other.waitForFinished();
    QVERIFY(eventually([&] { return studio.rows("Runs").first().contains("interrupted"); }));
  }
};

QTEST_MAIN(SearchPageTest)
#include "search_test.moc"
