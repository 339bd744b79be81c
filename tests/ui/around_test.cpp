// The work around training: starting from photos, mending the data, explaining, reporting and comparing.
#include <QAbstractItemView>
#include <QApplication>
#include <QLineEdit>
#include <QPushButton>
#include <QTableView>
#include <QTimer>

#include "engine/format/file.h"
#include "engine/model/random.h"
#include "tests/support/models.h"
#include "tests/ui/driver.h"
#include "ui/export/export_dialog.h"
#include "ui/storage/storage.h"
#include "ui/style/text.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

/// Stripes across and stripes down, 15 of each. The first of those down lies among the others.
Path write_stripes(const Path& folder) {
  Random random(1);
  for (int index = 0; index < 30; ++index) {
    QImage image(28, 28, QImage::Format_Grayscale8);
    for (int y = 0; y < 28; ++y) {
      for (int x = 0; x < 28; ++x)
        image.scanLine(y)[x] = static_cast<uchar>((index < 15 ? y : x) / 4 % 2 * 190 + random.integer(0, 60));
    }
    const Path own = folder / (index <= 15 ? "across" : "down");
    create_directories(own);
    image.save(path_text(own / fmt::format("{}.png", index)));
  }
  return folder;
}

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

void open_stripes(Driver& studio, const Home& home) {
  for (const Path& path : {install_sample().model, write_stripes(home / "stripes")}) {
    studio.drop(path);
    studio.settle();
  }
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
    HONE_CONTAINS(said.toStdString(), "only for photos");

    studio.in_dialog([&] {
      studio.pick_file(write_tiny_weights(home / "model.safetensors"));
      studio.click("Use a Weights File…");
      said = studio.text("What the folder holds") + studio.text("Origin");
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
  }
};

QTEST_MAIN(AroundTest)
#include "around_test.moc"
