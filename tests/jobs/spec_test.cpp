// A run keeps all that was decided for it, whatever happens to its data.
#include "engine/data/labels.h"
#include "engine/format/model_file.h"
#include "engine/jobs/convert.h"
#include "engine/jobs/review.h"
#include "engine/jobs/run_queue.h"
#include "engine/runs/best_run.h"
#include "engine/runs/spec_file.h"
#include "tests/jobs/workshop.h"

using namespace hone;
using namespace hone::testing;

namespace {

Setup photo_task(const Workshop& shop, const Flags& flags) {
  Net net({1, 8, 8, 3});
  net.convolution(6, 3, "RELU").mean().dense(7).softmax();
  return shop.task(net, shop.photos({"red", "green"}), flags);
}

/// A run's file at every precision, and as a C array with its self-test.
std::vector<Bytes> all_exports(const Workshop& shop, const Path& run, Flags flags = {}) {
  std::vector<Bytes> files;
  for (const std::string& precision : split_names(keys::precision.choices)) {
    flags["precision"] = precision;
    export_run(read_run(run, 1), settings_of(flags), shop / "out.cc");
    for (const char* name : {"out.cc", "out.h", "out.labels.txt"}) files.push_back(read_file(shop / name));
  }
  return files;
}

void stop_in_second_epoch(const Snapshot& snapshot, Controls& controls) {
  if (snapshot.epoch > 1) controls.stop();
}

}  // namespace

class SpecTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void a_finished_run_exports_the_same_bytes_whatever_becomes_of_its_files() {
    for (const bool quantized : {false, true}) {
      const Workshop shop;
      Setup task = photo_task(shop, {{"epochs", "4"}});
      if (quantized) {
        convert(shop.settings(shop / "model.tflite", shop / "photos"), shop / "int8.tflite", "int8");
        task = prepare(shop.settings(shop / "int8.tflite", shop / "photos", {{"epochs", "4"}}));
      }
      const Path run = run_in_project(shop, task).folder;
      // Before any export, which might store what the run lacks.
      rename(shop / "photos", shop / "moved");
      const std::vector<Bytes> without_data = all_exports(shop, run);
      export_graph(task = prepare(shop.settings(task.settings.model, shop / "moved", {{"epochs", "4"}})),
                   stored_weights(run), shop / "direct.tflite", Precision::Int8);
      export_run(read_run(run, 1), settings_of({{"precision", "int8"}}), shop / "stored.tflite");
      QVERIFY(read_file(shop / "direct.tflite") == read_file(shop / "stored.tflite"));

      QVERIFY(all_exports(shop, run, {{"data", shop / "moved"}}) == without_data);
      shop.photos({"red", "green", "blue"});
      QVERIFY(all_exports(shop, run) == without_data);
      QVERIFY(all_exports(shop, run, {{"data", shop / "photos"}}) == without_data);
      remove(task.settings.model);
      QVERIFY(all_exports(shop, run) == without_data);
    }
  }

  void changed_data_scores_only_the_samples_that_were_set_aside() {
    const Workshop shop;
    const Setup task = photo_task(shop, {{"epochs", "2"}, {"val-split", "0.15"}});
    const Run run = read_run(run_in_project(shop, task).folder, 1);
    shop.photos({"red", "green", "blue"});
    const ExportReport report = export_run(run, {}, shop / "out.tflite");
    QCOMPARE(report.samples, task.validation.size());
    HONE_NEAR(report.written.loss, run.score.loss, 1e-6);
    HONE_CONTAINS(joined(report.remarks.warnings), "The data has changed");
    HONE_REFUSES(resume(run.folder), "--start-from");
  }

  void a_run_resumes_and_scores_once_it_is_told_where_its_data_is() {
    const Workshop shop;
    const Setup task = photo_task(shop, {{"epochs", "6"}});
    const Graph unbroken = run(task).graph;
    const Path folder = run_in_project(shop, task, stop_in_second_epoch).folder;
    rename(shop / "photos", shop / "moved");
    HONE_REFUSES(resume(folder), "give its new place with --data");
    const ExportReport report = export_run(read_run(folder, 1), {}, shop / "out.tflite");
    QVERIFY(!report.written.measured());
    HONE_CONTAINS(joined(report.remarks.warnings), "--data");

    QVERIFY(resume(folder, settings_of({{"data", shop / "moved"}})).graph == unbroken);
    QVERIFY(export_run(read_run(folder, 1), {}, shop / "out.tflite").written.measured());
  }

  void a_run_keeps_its_recipe_when_the_defaults_differ() {
    const Workshop shop;
    Setup task = blob_task(shop, {{"epochs", "6"}, {"keep", "last"}});
    task.spec.recipe.stages.back().learning_rate = 0.0123F;
    task.spec.recipe.optimizer.kind = OptimizerKind::Sgd;
    const Graph unbroken = run(task).graph;
    QVERIFY(unbroken != run(prepare(task.settings)).graph);
    QVERIFY(resume(run_in_project(shop, task, stop_in_second_epoch).folder).graph == unbroken);
  }

  void samples_on_neither_side_of_the_split_stay_there() {
    const Workshop shop;
    std::string table = "v,y\n";
    for (int row = 0; row < 80; ++row) table += fmt::format("{},{}\n", row, 0.5 + row);
    Net net({1, 8, 1});
    const Setup task = shop.task(net.reshape({1, 8}).dense(1), shop.write("t.csv", table),
                                 {{"targets", "y"}, {"stride", "1"}, {"epochs", "1"}});
    QVERIFY(task.train.size() + task.validation.size() < task.train.dataset->size());
    const OpenedRun opened = open_run(read_run(run_in_project(shop, task).folder, 1));
    QVERIFY(opened.train.indices == task.train.indices && opened.validation.indices == task.validation.indices);
  }

  void names_that_are_not_utf8_are_stored_as_they_are() {
    const Workshop shop;
    RunSpec spec = blob_task(shop).spec;
    spec.outputs[0].names = {"caf\xe9", "caf\xe8", "café"};
    spec.outputs[0].class_outputs = {{"caf\xe9", 0}, {"caf\xe8", 1}};
    write_spec(shop / "", spec);
    QCOMPARE(read_spec(shop / "").spec.outputs[0].names, spec.outputs[0].names);
    QCOMPARE(read_spec(shop / "").spec.outputs[0].class_outputs, spec.outputs[0].class_outputs);
  }

  void the_headline_is_the_score_of_the_file_that_the_run_would_write() {
    const Workshop shop;
    const Setup task = blob_task(
        shop, {{"epochs", "4"}, {"precision", "int8"}, {"quantization-aware", "no"}, {"val-split", "0.15"}});
    for (const bool stopped : {false, true}) {
      const StoredRun stored = run_in_project(shop, task, stopped ? stop_in_second_epoch : nullptr);
      const double reviewed = review_run(read_run(stored.folder, 1)).after.score.loss;
      const Run run = read_run(stored.folder, 1);
      const ExportReport report = export_run(run, {}, shop / "out.tflite");
      QVERIFY(report.written.loss != report.tuned.loss);
      QCOMPARE(run.score.loss, report.written.loss);
      QCOMPARE(reviewed, report.written.loss);
    }
  }

  void the_best_run_is_among_those_scored_on_the_same_samples() {
    const Workshop shop;
    run_in_project(shop, blob_task(shop, {{"lr", "0.05"}, {"val-split", "0.15"}}));
    run_in_project(shop, blob_task(shop, {{"lr", "0.05"}, {"val-split", "0"}}));
    run_in_project(shop, blob_task(shop, {{"lr", "0.001"}, {"epochs", "2"}}));
    run_in_project(shop, blob_task(shop, {{"lr", "0"}, {"epochs", "1"}}));
    const Project project = open_project(shop / "project");
    QVERIFY(beats(project.runs[0].score, project.runs[2].score, "accuracy"));
    const BestRun best = find_best_run(project);
    QCOMPARE(best.run.number, 3);
    QCOMPARE(best.notes.size(), 2);
  }

  void the_best_run_is_judged_by_its_file_even_if_it_was_stopped() {
    // The two classes differ by less than a step of the 8-bit input.
    const Workshop shop;
    std::string table = "small,large,kind\n";
    for (int row = 0; row < 80; ++row) table += fmt::format("{},{},{}\n", row % 2 ? 0.2 : -0.2, 100 + row, row % 2);
    Net net({1, 2});
    net.then("FULLY_CONNECTED", {net.constant({2, 2}, {-9, 0, 9, 0}), net.constant({2}, {0, 0})}).softmax();
    const auto task = [&](Flags flags) {
      flags.insert({{"targets", "kind"}, {"lr", "0"}, {"epochs", "4"}});
      return shop.task(net, shop.write("t.csv", table), flags);
    };
    run_in_project(shop, task({{"precision", "float32"}, {"label-smoothing", "0.1"}}));
    run_in_project(shop, task({{"precision", "int8"}, {"ports", "int8"}}), stop_in_second_epoch);
    QCOMPARE(find_best_run(open_project(shop / "project")).run.number, 2);
    QCOMPARE(choose_best_run(open_project(shop / "project")).run.number, 1);
  }

  void an_export_obeys_new_names_and_other_data_and_refuses_the_rest() {
    const Workshop shop;
    const Run run = read_run(run_in_project(shop, blob_task(shop, {{"epochs", "2"}})).folder, 1);
    const auto bytes = [&](Flags flags) {
      flags["precision"] = "int8";
      export_run(run, settings_of(flags), shop / "out.tflite");
      return read_file(shop / "out.tflite");
    };
    const Path other = write_arrays(shop / "other.npz", {{"x", {{9, 0, 0, 0}, {0, -9, 0, 0}}}, {"y", {{0}, {1}}}});
    QVERIFY(bytes({{"data", other}}) != bytes({}));
    bytes({{"labels", shop.write("names.txt", "ant\nbee\ncow\n")}});
    QCOMPARE(read_labels(shop / "out.labels.txt"), (std::vector<std::string>{"ant", "bee", "cow"}));
    HONE_REFUSES(bytes({{"labels", shop.write("names.txt", "ant\nbee\n")}}), "2 names, but the run has 3 classes");
    HONE_REFUSES(bytes({{"val-split", "0.5"}}), "had other settings: no --val-split");
  }

  void the_queue_runs_its_jobs_in_turn_and_outlives_a_failure() {
    const Workshop shop;
    const Settings sound = blob_task(shop, {{"epochs", "2"}}).settings;
    std::vector<std::string> news;
    const auto ended = [&](const FineTune&, const FineTuned&, const std::exception_ptr& failure) {
      news.emplace_back(failure ? "failed" : "ended");
    };
    RunQueue queue(
        {.started = [&](const auto&, const Path& run) { news.push_back(run.filename()); }, .ended = ended}, {});
    queue.hold(true);
    for (const Settings& settings : {sound, shop.settings(sound.model, shop / "absent.npz"), sound, sound})
      queue.push({.settings = settings, .project = shop / "project"});
    queue.remove(2);
    QVERIFY(queue.waiting().size() == 3 && !queue.controls());
    queue.hold(false);
    queue.wait();
    QCOMPARE(news, (std::vector<std::string>{"1", "ended", "failed", "2", "ended"}));
  }
};

QTEST_GUILESS_MAIN(SpecTest)
#include "spec_test.moc"
