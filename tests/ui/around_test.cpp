// The work around training: starting from photos, mending the data, explaining, reporting and comparing.
#include <QAbstractItemView>
#include <QAbstractSpinBox>
#include <QApplication>
#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>
#include <QTableView>
#include <QTimer>

#include "engine/format/file.h"
#include "tests/support/models.h"
#include "tests/support/sounds.h"
#include "tests/ui/stripes.h"
#include "ui/export/export_dialog.h"
#include "ui/storage/storage.h"
#include "ui/style/text.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

/// The names of MobileNetV4 small, with two channels and one tap in each layer.
Path write_tiny_weights(const Path& file) {
  std::string header = "{";
  std::vector<float> values;
  const auto add = [&](const std::string& name, const Shape& shape, float value) {
    const size_t start = values.size() * sizeof(float);
    values.resize(values.size() + elements(shape), value);
    header += fmt::format(R"("{}":{{"dtype":"F32","shape":[{}],"data_offsets":[{},{}]}},)", name,
                          fmt::join(shape, ","), start, values.size() * sizeof(float));
  };
  const auto layer = [&](const std::string& name, const std::string& norm, int depth) {
    add(name + ".weight", {2, depth, 1, 1}, 0.3F);
    for (const char* part : {".weight", ".bias", ".running_mean", ".running_var"}) add(norm + part, {2}, 0.5F);
  };
  layer("conv_stem", "bn1", 3);
  for (int block = 0; block < 30; ++block) {
    const std::string at = fmt::format("blocks.{}.{}.", block / 6, block % 6);
    layer(at + "conv", at + "bn1", 2);
  }
  layer("conv_head", "norm_head", 2);
  add("classifier.weight", {5, 2}, 1);
  add("classifier.bias", {5}, 0);
  header.back() = '}';
  const uint64_t length = header.size();
  write_file(file,
             to_bytes(std::string(reinterpret_cast<const char*>(&length), sizeof length) + header +
                      std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float))));
  return file;
}

}  // namespace

class AroundTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void a_folder_of_photos_becomes_a_project() {
    const Home home;
    Driver studio;
    QString said;
    studio.in_dialog([&] {
      if (eventually([&] { return studio.shows("New project problem"); }))
        said = studio.text("New project problem");
      studio.click("Cancel");
    });
    studio.drop(home.write("notes/a/1.txt", "text").parent_path().parent_path());
    HONE_CONTAINS(said.toStdString(), "no photos, no sounds and no tables");

    studio.in_dialog([&] {
      studio.pick_file(write_tiny_weights(home / "model.safetensors"));
      studio.click("Use a Weights File…");
      said = studio.text("What the data is") + studio.text("Origin");
    });
    studio.drop(write_stripes(home / "stripes"));
    studio.settle();
    HONE_CONTAINS(said.toStdString(), "30 photos in 2 classes");
    HONE_CONTAINS(said.toStdString(), "Apache License");
    studio.train_head();
    QCOMPARE(studio.review.result()->task.classes(), (std::vector<std::string>{"across", "down"}));
    QCOMPARE(suggested_output(studio.document.settings().model).parent_path(), (home / "stripes").parent_path());
    QCOMPARE(suggested_output(home / "models/a.tflite"), home / "models/a-tuned.tflite");
  }

  void a_table_becomes_a_project_with_the_columns_that_are_picked() {
    const Home home;
    Driver studio;
    std::string table = "id;who;size;kind;weight\n";
    for (int line = 0; line < 60; ++line)
      table += fmt::format("{};p{};{},5;{};{}\n", line, line / 3, line % 2 * 9 + line % 5,
                           line % 2 ? "big" : "small", line % 7 + 20);
    QStringList said;
    studio.in_dialog([&] {
      const auto proposed = [&] { return studio.find<QPushButton>("Create").isEnabled(); };
      if (eventually(proposed))
        said << studio.text("What the data is") << studio.find<QComboBox>("Role of id").currentText();
      studio.choose("Role of kind", "Target");
      studio.choose("Role of who", "Group");
      if (eventually(proposed)) said << studio.text("What the data is");
      studio.click("Create");
    });
    studio.drop(home.write("things.csv", table));
    studio.settle();
    HONE_CONTAINS(said.value(0).toStdString(), "estimate \"weight\"");
    QCOMPARE(said.value(1), "Unused");
    HONE_CONTAINS(said.value(2).toStdString(), "\"kind\", which has 2 classes, from 1 column");
    QCOMPARE(studio.document.settings().text(keys::group), "who");
    studio.train();
    QCOMPARE(studio.review.result()->after.score.accuracy(), 1);
  }

  void a_folder_of_sounds_becomes_a_project() {
    const Home home;
    Driver studio;
    studio.answer("Create");
    studio.drop(write_whistles(home / "clips", {"up", "down"}, 3, 3));
    studio.settle();
    QVERIFY(studio.document.task() && studio.document.task()->train.dataset->sounds);
    QCOMPARE(studio.document.task()->train.dataset->size(), 18);
  }

  void a_field_has_its_control_and_shows_only_where_it_applies() {
    const Home home;
    Driver studio;
    open_stripes(studio, home);
    studio.click("Advanced");
    QVERIFY(studio.shows("Resize") && !studio.shows("Window length") && !studio.shows("Float layers"));
    QVERIFY(!studio.find<QComboBox>("Precision").isEditable());
    studio.choose("Precision", "int8");
    studio.settle();
    QVERIFY(studio.shows("Float layers"));
    const int batch = studio.document.task()->chosen[keys::batch].value_or(0);
    QTest::keyClick(&studio.find<QAbstractSpinBox>("Batch"), Qt::Key_Up);
    QCOMPARE(studio.document.settings()[keys::batch], batch + 1);
    studio.type("Learning rate", "0.003");
    for (const double rate : {0.002, 0.001, 0.0005}) {
      QTest::keyClick(&studio.find<QAbstractSpinBox>("Learning rate"), Qt::Key_Down);
      QCOMPARE(studio.document.settings()[keys::peak_lr], rate);
    }
    studio.type("Augmentation", "flip");
    studio.find<QLineEdit>("Augmentation").actions().first()->trigger();
    studio.menu("rotate");
    QCOMPARE(studio.document.settings().text(keys::augment), "flip,rotate");
  }

  void a_suspect_is_enlarged_and_relabelled_by_key_and_stays_so() {
    const Home home;
    Driver studio;
    open_stripes(studio, home);
    studio.tab("Data");
    studio.choose("Show", "Suspects");
    QVERIFY(eventually([&] { return studio.text("Samples").isEmpty(); }));
    QCOMPARE(studio.rows("Samples").first(), "across/15.png|across|down?");
    studio.click_cell("Samples", 0, 0);
    auto& grid = studio.find<QAbstractItemView>("Samples");
    QVERIFY(eventually([&] { return grid.hasFocus(); }));
    QTest::keyClick(&grid, Qt::Key_Space);
    QVERIFY(studio.shows("Enlarged sample"));
    QTest::keyClick(&grid, Qt::Key_1);
    studio.settle();
    const Edits mended{{"across/15.png", "down"}};
    QCOMPARE(studio.document.settings().edits, mended);

    studio.drop(write_stripes(home / "others"));
    QVERIFY(studio.document.settings().edits.empty());
    studio.drop(home / "stripes");
    QCOMPARE(studio.document.settings().edits, mended);
  }

  void a_typed_rate_changes_only_that() {
    const Home home;
    Driver studio;
    studio.open_sample();
    const Recipe before = studio.document.task()->spec.recipe;
    studio.type("Learning rate", "0.0007");
    studio.settle();
    const Recipe& after = studio.document.task()->spec.recipe;
    QVERIFY(before.stages.size() > 1);
    QCOMPARE(after.stages.size(), before.stages.size());
    QCOMPARE(after.main_stage().learning_rate, 0.0007F);
    QCOMPARE(after.main_stage().schedule, before.main_stage().schedule);
  }

  void a_run_is_explained_reported_and_compared() {
    const Home home;
    Driver studio;
    studio.open_sample();
    studio.train_head();
    studio.tab("Results");
    QCOMPARE(studio.find<QTableView>("Confusion matrix").model()->headerData(0, Qt::Horizontal).toString(),
             qt(studio.review.result()->task.classes()[0]));
    QStringList rows;
    studio.in_dialog([&] {
      if (eventually([&] { return studio.shows("Heat map"); })) rows = studio.rows("Nearest training samples");
      studio.click("Close");
    });
    studio.click("Why…");
    QCOMPARE(rows.size(), 6);

    studio.pick_file(home / "report.html");
    studio.menu("Save Report");
    QVERIFY(eventually([&] { return exists(home / "report.html"); }));
    HONE_CONTAINS(std::string(read_file(home / "report.html").text()), "hone train");

    rows.clear();
    studio.pick_file(studio.document.settings().model);
    QTimer watch;
    watch.callOnTimeout([&] {
      if (!studio.shows("Compared layers") || studio.text("Differences").startsWith("Comparing")) return;
      rows << studio.text("Differences") << studio.rows("Compared layers");
      QApplication::activeModalWidget()->close();
    });
    watch.start(10);
    studio.menu("Compare With");
    watch.stop();
    HONE_CONTAINS(rows.value(0).toStdString(), "same answer for 100.0%");
    QCOMPARE(rows.size(), studio.document.model().graph().operations.size() + 1);

    rows.clear();
    watch.start(10);
    studio.menu("Compare Its Layers");
    watch.stop();
    // Only the head has trained.
    HONE_CONTAINS(rows.value(1).toStdString(), "|0.0%|0.0%");
    QVERIFY(!rows.filter("FULLY_CONNECTED").last().contains("|0.0%"));
  }
};

QTEST_MAIN(AroundTest)
#include "around_test.moc"
