// What keeps a score from flattering, and a default from harming the data.
#include <QImage>

#include "engine/format/metadata.h"
#include "engine/jobs/convert.h"
#include "engine/jobs/score.h"
#include "engine/setup/steps.h"
#include "tests/jobs/workshop.h"

using namespace hone;
using namespace hone::testing;
using Names = std::vector<std::string>;

namespace {

/// Noisy photos of 8x8 pixels, each with a bright bar on the side that its folder names.
Path write_bars(const Workshop& shop, const Names& sides) {
  Random random(1);
  remove_all(shop / "bars");
  for (const std::string& side : sides) {
    for (int index = 0; index < 12; ++index) {
      QImage image(8, 8, QImage::Format_RGB32);
      for (int at = 0; at < 64; ++at) {
        const auto [row, column] = std::div(at, 8);
        const bool bar = side == "left"    ? column < 3
                         : side == "right" ? column > 4
                         : side == "top"   ? row < 3
                                           : row > 4;
        const int level = random.integer(0, 60) + (bar ? 190 : 0);
        image.setPixel(column, row, qRgb(level, level, level));
      }
      image.save(shop.write(fmt::format("bars/{}/shot{}_{}.png", side, index / 3, index % 3), "").c_str());
    }
  }
  return shop / "bars";
}

Setup bar_task(const Workshop& shop, const Names& sides, const Flags& flags = {}) {
  Net net({1, 8, 8, 3});
  return shop.task(net.convolution(4, 3, "RELU").mean().dense(2).softmax(), write_bars(shop, sides), flags);
}

}  // namespace

class HonestyTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void no_default_transform_turns_one_class_into_another() {
    const Workshop shop;
    const Setup mirrored = bar_task(shop, {"left", "right"});
    QCOMPARE(mirrored.spec.input.augmentation, Names{"crop"});
    HONE_CONTAINS(joined(mirrored.remarks.notes), "leaves out flip");
    QCOMPARE(bar_task(shop, {"top", "bottom"}).spec.input.augmentation, (Names{"flip", "crop"}));
    QCOMPARE(bar_task(shop, {"left", "right"}, {{"augment", "flip"}}).spec.input.augmentation, Names{"flip"});
  }

  void pictures_have_an_up_unless_they_come_both_ways() {
    const Workshop shop;
    const auto no_up = [&](const Names& sides) {
      Net net({1, 8, 8, 3});
      Setup task = shop.task(net.reshape({1, 192}).dense(2).softmax(), write_bars(shop, sides),
                             {{"val-split", "0"}, {"classes", "replace"}});
      // The check wants more samples than these.
      for (int index = 0; index < 72; ++index) task.train.indices.push_back(index % 24);
      return pictures_have_no_up(task);
    };
    QVERIFY(no_up({"top", "bottom"}));
    QVERIFY(!no_up({"top", "left"}));
  }

  void samples_of_one_group_stay_on_one_side() {
    const Workshop shop;
    for (const char* seed : {"0", "1", "2"}) {
      const Setup task = bar_task(shop, {"top", "bottom"},
                                  {{"group-pattern", R"((.*)_\d)"}, {"seed", seed}, {"val-split", "0.15"}});
      std::map<std::string, int> validating;
      for (const int sample : task.validation.indices) {
        const std::string name = task.validation.dataset->name(sample);
        ++validating[name.substr(0, name.rfind('_'))];
      }
      QCOMPARE(validating.size(), 2);
      for (const auto& [shot, count] : validating) QCOMPARE(count, 3);
    }
    HONE_REFUSES(bar_task(shop, {"top", "bottom"}, {{"group-pattern", "(take)"}}), "matches no sample");
    HONE_REFUSES(bar_task(shop, {"top", "bottom"}, {{"group-pattern", "shot"}}), "a part in brackets");
  }

  void look_alikes_stay_together_and_too_few_scenes_get_a_warning() {
    const Workshop shop;
    const auto task = [&](int scenes, const Flags& flags) {
      // A scene lights two pixels of its own, and its shots differ by a little noise.
      Random random(1);
      remove_all(shop / "scenes");
      for (int shot = 0; shot < 48; ++shot) {
        const int scene = shot % scenes;
        QImage image(8, 8, QImage::Format_RGB32);
        for (int at = 0; at < 64; ++at)
          image.setPixel(at % 8, at / 8, qRgb(random.integer(0, 6), at == scene || at == scene + 8 ? 250 : 0, 0));
        image.save(
            shop.write(fmt::format("scenes/{}/{}.png", scene % 2 == 0 ? "even" : "odd", 100 + shot), "").c_str());
      }
      Net net({1, 8, 8, 3});
      return shop.task(net.reshape({1, 192}).dense(2).softmax(), shop / "scenes", flags);
    };
    const Setup repeated = task(12, {{"input-range", "0,1"}, {"classes", "replace"}, {"val-split", "0.3"}});
    std::map<int, int> validating;
    for (const int sample : repeated.validation.indices)
      ++validating[(std::stoi(Path(repeated.train.dataset->name(sample)).stem()) - 100) % 12];
    QVERIFY(validating.size() >= 2);
    for (const auto& [scene, shots] : validating) QCOMPARE(shots, 4);
    HONE_CONTAINS(joined(repeated.remarks.warnings), "only 12 independent scenes");
    HONE_CONTAINS(export_graph(repeated, repeated.model.graph(), shop / "out.tflite").caveat, "Collect each class");
    QCOMPARE(task(48, {{"input-range", "0,1"}}).spec.split.few_groups, 0);
  }

  void test_data_scores_the_written_file_and_steers_nothing() {
    const Workshop shop;
    const Path test = write_arrays(
        shop / "test.npz",
        {{"x", {{2, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 2, 0}, {2, 0, 0, 0.1F}}}, {"y", {{0}, {1}, {2}, {1}}}});
    const StoredRun stored =
        run_in_project(shop, blob_task(shop, {{"lr", "0.02"}, {"precision", "int8"}, {"test", test}}));
    QVERIFY(stored.graph == run(blob_task(shop, {{"lr", "0.02"}, {"precision", "int8"}})).graph);

    remove(shop / "blobs.npz");
    const ExportReport report = export_run(read_run(stored.folder, 1), {}, shop / "out.tflite");
    const Score found = report.test.value_or(TestResult()).evaluation.score;
    QCOMPARE(found.loss, score_model(shop.settings(shop / "out.tflite", test)).evaluation.score.loss);
    HONE_CONTAINS(joined(report.remarks.notes), "accuracy 0.750 (95% interval 0.301 to 0.954)");

    remove(test);
    HONE_CONTAINS(joined(export_run(read_run(stored.folder, 1), {}, shop / "out.tflite").remarks.warnings),
                  "no test score");
  }

  void test_data_that_cannot_give_an_honest_score_is_named_before_training() {
    const Workshop shop;
    HONE_CONTAINS(joined(blob_task(shop, {{"test", shop.blobs()}}).remarks.warnings),
                  "180 of the 180 test samples also train");
    const Path other = write_arrays(shop / "test.npz", {{"x", {{1, 2, 3, 4}}}, {"y", {{7}}}});
    HONE_REFUSES(blob_task(shop, {{"test", other}}), "a class that the model has no output for");
  }

  void the_input_range_is_found_from_a_few_drifted_classes() {
    HONE_NEEDS_SHARED();
    const Workshop shop;
    const Setup task = prepare(shop.settings(shared("data/drift/model.tflite"), shared("data/drift/field.npz")));
    QCOMPARE(task.chosen.text(keys::input_range), "0,1");
  }

  void dropping_known_classes_gets_a_warning() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    build_colour_classifier(net, {0, 1, 2});
    write_description(net.model(), {.labels = to_bytes("red\ngreen\nblue\n")});
    const Setup task = shop.task(net, shop.photos({"red", "brown"}));
    HONE_CONTAINS(joined(task.remarks.warnings), R"(no longer knows 2 of its 3 classes: "green", "blue")");
    QVERIFY(joined(shop.task(net, shop / "photos", {{"classes", "replace"}}).remarks.warnings).find("no longer") ==
            std::string::npos);
  }
};

QTEST_GUILESS_MAIN(HonestyTest)
#include "honesty_test.moc"
