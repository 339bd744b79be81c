// Small detectors of every family: their losses, their heads, and what training makes of them.
#include "tests/support/detectors.h"
#include "engine/data/boxes.h"
#include "engine/format/model_file.h"
#include "engine/jobs/prepare.h"
#include "engine/jobs/score.h"
#include "engine/problems/boxes/box_problem.h"
#include "engine/problems/boxes/detection_loss.h"
#include "engine/problems/boxes/matching.h"
#include "tests/jobs/workshop.h"

using namespace hone;
using namespace hone::testing;

namespace {

Detector detector_of(const Model& model, const std::string& family) {
  return require_detector(compile(model.graph(), {}),
                          family == "raw" ? std::optional(Anchors{detector_anchors()}) : std::nullopt);
}

/// For one picture of noise.
std::vector<float> values_of(const Model& model, const Detector& detector, uint64_t seed = 1) {
  Executor executor(compile(model.graph(), {.outputs = detector.tensors()}));
  Batch batch(executor.plan(), true);
  batch.size = 1;
  Random random(seed);
  for (float& value : batch.input(0)) value = random.uniform();
  executor.forward(batch);
  return {batch.output(0).begin(), batch.output(0).end()};
}

/// Each candidate's edges, and its probabilities of the first so many classes as shares of the first.
std::vector<float> answers_of(const Model& model, const std::string& family, int classes) {
  const Detector detector = detector_of(model, family);
  const std::vector<float> values = values_of(model, detector);
  std::vector<float> answers;
  std::vector<float> scores(detector.classes);
  for (int row = 0; row < detector.rows(); ++row) {
    const Box box = detector.box(values.data(), row);
    detector.probabilities(values.data(), row, scores);
    answers.insert(answers.end(), {box.left, box.top, box.right, box.bottom});
    for (int label = 0; label < classes; ++label)
      answers.push_back(scores[label] / (family == "fomo" ? scores[0] : 1));
  }
  return answers;
}

Settings settings_for(const Workshop& shop, const std::string& family, const Path& model, const Path& data,
                      Flags flags) {
  if (family == "raw") flags["anchors"] = shop.write("anchors.csv", anchor_table()).string();
  flags["input-range"] = "0,1";
  return shop.settings(model, data, flags);
}

Setup detector_task(const Workshop& shop, const std::string& family, const Flags& flags) {
  write_file(shop / "model.tflite", serialize_model(build_detector(family, 3)));
  return prepare(settings_for(shop, family, shop / "model.tflite",
                              write_boxed_photos(shop / "photos", {"red", "blue"}, 32), flags));
}

void add_family_rows() {
  QTest::addColumn<std::string>("family");
  for (const std::string& family : kDetectorFamilies) QTest::addRow("%s", family.c_str()) << family;
}

}  // namespace

Q_DECLARE_METATYPE(std::string)

class DetectorsTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void classifiers_and_segmenters_are_no_detectors() {
    Net classifier({1, 8, 8, 3});
    QVERIFY(!find_detector(compile(classifier.convolution(4, 3).mean().dense(3).softmax().graph(), {})));
    Net segmenter({1, 8, 8, 3});
    QVERIFY(!find_detector(compile(segmenter.convolution(4, 3).softmax().graph(), {})));
    QVERIFY(!find_detector(compile(segmenter.reshape({1, 32, 8}).graph(), {})));
  }

  void the_loss_matches_finite_differences_data() { add_family_rows(); }
  void the_loss_matches_finite_differences() {
    QFETCH(std::string, family);
    const Model model = build_detector(family, 3);
    const Detector detector = detector_of(model, family);
    std::vector<float> values = values_of(model, detector);
    // Random codes would give BlazeFace boxes of no size.
    for (int row = 0; family == "blaze" && row < detector.rows(); ++row) {
      for (const int column : {2, 3}) values[detector.boxes.value_or(CandidateTable()).at(row, column)] += 9;
    }
    const Boxes truth{
        {{0.1F, 0.2F, 0.47F, 0.6F, 0}, {0.55F, 0.31F, 0.9F, 0.93F, 1}, {0, 0.7F, 0.4F, 1, 0, 1, Box::Kind::Crowd}}};
    std::vector<float> target(kBoxFloats);
    pack_boxes(truth, target);
    target.push_back(0.7F);
    std::ranges::copy(values_of(model, detector, 2), std::back_inserter(target));
    std::vector<Duty> duties;
    assign_duties(detector, values.data(), truth.list, duties);
    for (const int label : {0, 1}) QVERIFY(std::ranges::count(duties, label, &Duty::label) > 0);

    for (const std::vector<int>& unboxed : {std::vector<int>(), std::vector{2}}) {
      const DetectionLoss loss(detector, std::ssize(values), unboxed, {1, 2, 1});
      std::vector<float> claimed(values.size());
      loss.measure(values.data(), duties, target.data(), claimed.data(), 1);
      std::vector<float> found;
      const auto at = [&] { return loss.measure(values.data(), duties, target.data(), nullptr, 0); };
      for (float& value : values) {
        const float kept = value;
        const bool small = detector.scoring == Scoring::Probabilities && std::abs(kept) < 1;
        const float step = small ? 2e-3F * std::clamp(std::abs(kept), 1e-3F, 0.1F) : 2e-3F;
        std::vector<double> losses;
        for (const float moved : {kept - step, kept + step, kept}) {
          value = moved;
          losses.push_back(at());
        }
        // IoU has a kink where two edges meet. There the gradient must lie between the slopes of the two sides.
        const auto [low, high] = std::minmax({(losses[2] - losses[0]) / step, (losses[1] - losses[2]) / step});
        found.push_back(static_cast<float>(std::clamp<double>(claimed[found.size()], low, high)));
      }
      HONE_NEAR(distance(claimed, found), 0, 0.01);
    }
  }

  void more_classes_leave_the_old_answers_as_they_were_data() { add_family_rows(); }
  void more_classes_leave_the_old_answers_as_they_were() {
    QFETCH(std::string, family);
    // With one class, several axes have the size of the classes'. With four, they are as many as a box's codes.
    for (const auto& [before, after] : {std::pair(1, 4), std::pair(3, 8)}) {
      const Model model = build_detector(family, before);
      Model grown = model;
      replace_detector_classes(grown, {.outputs = after, .kept = before});
      grown = parse_model(serialize_model(grown));
      QCOMPARE(detector_of(grown, family).classes, after);
      HONE_NEAR(distance(answers_of(grown, family, before), answers_of(model, family, before)), 0, 1e-6);
    }
  }

  void each_family_learns_and_its_file_scores_the_same_data() { add_family_rows(); }
  void each_family_learns_and_its_file_scores_the_same() {
    QFETCH(std::string, family);
    const Workshop shop;
    const Setup task = detector_task(shop, family, {{"val-split", "0"}, {"epochs", "160"}, {"augment", "flip"}});
    QCOMPARE(task.classes(), (std::vector<std::string>{"blue", "red"}));
    QVERIFY(task.spec.recipe.main_stage().norm_group > 0);
    const Outcome outcome = run(task);
    const ExportReport report = export_graph(task, outcome.graph, shop / "tuned.tflite");
    const Score score =
        score_model(settings_for(shop, family, shop / "tuned.tflite", shop / "photos", {})).evaluation.score;
    QVERIFY2(score[family == "fomo" ? "f1" : "ap50"] > 0.9, describe_score(score, "", 0, true).c_str());
    QCOMPARE(score[task.headline()], report.written[task.headline()]);
    for (const int index : task.layers()->decoding) {
      for (const int tensor : outcome.graph.operations[index].inputs)
        QVERIFY(outcome.graph.tensors[tensor] == task.model.graph().tensors[tensor]);
    }
  }

  void a_class_is_added_from_photos_in_which_the_old_ones_have_no_box_data() { add_family_rows(); }
  void a_class_is_added_from_photos_in_which_the_old_ones_have_no_box() {
    QFETCH(std::string, family);
    const Workshop shop;
    const Setup first = detector_task(shop, family, {{"val-split", "0"}, {"epochs", "120"}, {"augment", "flip"}});
    const Model old = shop.tune(first);
    rename(shop / "tuned.tflite", shop / "old.tflite");
    rename(shop / "tuned.labels.txt", shop / "old.labels.txt");
    const Path field = write_boxed_photos(shop / "field", {"green", "red"}, 32, 2);
    for (int index = 0; index < 32; ++index) {
      const Path file = field / fmt::format("{}.xml", index);
      QStringList lines = QString::fromStdString(std::string(read_file(file).text())).split('\n');
      lines.removeIf([](const QString& line) { return line.contains("<name>red"); });
      write_file(file, to_bytes(lines.join('\n').toStdString()));
    }
    const auto score = [&](const char* file, const Path& data) {
      return score_model(settings_for(shop, family, shop / file, data, {}))
          .evaluation.score[family == "fomo" ? "f1" : "ap50"];
    };
    Flags flags{{"val-split", "0"}, {"epochs", "10"}};
    const Setup task = prepare(settings_for(shop, family, shop / "old.tflite", field, flags));
    QCOMPARE(task.classes(), (std::vector<std::string>{"blue", "red", "green"}));
    const Model heads = shop.tune(task);
    QVERIFY(answers_of(heads, family, 3) != answers_of(task.model, family, 3));
    if (task.layers()->separable)
      HONE_NEAR(distance(answers_of(heads, family, 2), answers_of(old, family, 2)), 0, 1e-6);

    // These small models tell only the colours that they were taught, so a third takes all layers. Plain shapes
    // also look like the clutter, which must therefore be little.
    flags = {{"val-split", "0"}, {"epochs", "120"}, {"train", "all"}, {"augment", "flip"}, {"preserve", "0.4"}};
    shop.tune(prepare(settings_for(shop, family, shop / "old.tflite", field, flags)));
    HONE_NEAR(score("tuned.tflite", field), 1, 0.4);
    HONE_NEAR(score("tuned.tflite", shop / "photos"), score("old.tflite", shop / "photos"), 0.15);
  }

  void a_stopped_run_resumes_to_the_same_bits() {
    const Workshop shop;
    const Setup task = detector_task(shop, "ssd", {{"epochs", "8"}, {"max-detections", "20"}});
    const StoredRun stopped = run_in_project(shop, task, [](const Snapshot& snapshot, Controls& controls) {
      if (snapshot.epoch >= 5) controls.stop();
    });
    QCOMPARE(stopped.ending, Ending::Stopped);
    QVERIFY(resume(stopped.folder).graph == run(task).graph);
  }

  void limits_and_missing_parts_are_named() {
    const Workshop shop;
    HONE_CONTAINS(joined(detector_task(shop, "ssd", {{"max-detections", "1"}}).remarks.warnings),
                  "hold more than the 1 objects");
    const Model raised = shop.tune(detector_task(shop, "ssd", {{"max-detections", "33"}, {"epochs", "1"}}));
    QCOMPARE(raised.graph().tensors[raised.graph().outputs[0]].shape, (Shape{1, 33, 4}));
    for (int index = 0; index < 32; ++index) remove(shop / "photos" / fmt::format("{}.xml", index));
    HONE_REFUSES(run(prepare(shop.settings(shop / "model.tflite", shop / "photos"))),
                 "no training photo has a box");
    HONE_REFUSES(score_model(shop.settings(shop / "model.tflite", shop / "photos")), "have no boxes");
    detector_task(shop, "raw", {});
    HONE_REFUSES(prepare(shop.settings(shop / "model.tflite", shop / "photos")), "--anchors");
    const Flags few{{"anchors", shop.write("few.csv", "0.5,0.5\n").string()}};
    HONE_REFUSES(prepare(shop.settings(shop / "model.tflite", shop / "photos", few)),
                 "1 anchors for the model's 160");
  }

  void mistakes_are_told_apart() {
    const Boxes truth{
        {{0, 0, 0.2F, 0.2F, 0}, {0.3F, 0, 0.5F, 0.2F, 0}, {0.6F, 0, 0.8F, 0.2F, 0}, {0, 0.5F, 0.2F, 0.7F, 0}}};
    const Boxes found{{{0, 0, 0.2F, 0.2F, 0, 0.9F},
                       {0.3F, 0, 0.5F, 0.2F, 1, 0.8F},
                       {0.7F, 0, 0.9F, 0.2F, 0, 0.7F},
                       {0.8F, 0.8F, 1, 1, 0, 0.6F},
                       {0, 0.5F, 0.2F, 0.7F, 0, 0.2F}}};
    const Verdict verdict = judge_detections(truth, found, 0.5F, false);
    QCOMPARE(verdict.right, 1);
    QVERIFY(std::ranges::equal(
        verdict.mistakes, std::array{Mistake::WrongClass, Mistake::BadlyPlaced, Mistake::False, Mistake::Missed},
        {}, &std::pair<Mistake, Box>::first));
    QCOMPARE(judge_detections(truth, found, 0.1F, false).right, 2);
  }
};

QTEST_GUILESS_MAIN(DetectorsTest)
#include "detectors_test.moc"
