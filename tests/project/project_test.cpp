// Projects and their runs, as they are stored.
#include <sys/resource.h>

#include <QStringEncoder>
#include <csignal>
#include <thread>

#include "engine/edit/new_model.h"
#include "engine/format/c_array.h"
#include "engine/format/model_file.h"
#include "engine/project/best_run.h"
#include "engine/project/run_folder.h"
#include "tests/project/workshop.h"

using namespace hone;
using namespace hone::testing;

class ProjectTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void files_that_people_edit_open_however_they_were_saved() {
    const Workshop shop;
    const Bytes model = read_file(Net({1, 4}).dense(2).save(shop / "model.tflite"));
    const auto utf16 = [](QString text) {
      return QByteArray(QStringEncoder(QStringEncoder::Utf16LE,
                                       QStringEncoder::Flag::WriteBom)(text.replace('\n', "\r\n")))
          .toStdString();
    };
    const auto returns = [](QString text) { return text.replace('\n', '\r').toStdString(); };
    for (const auto saved : {+utf16, +returns}) {
      const std::string source = "// The model.\nconst char model[] = {" + c_bytes(model) + "};\n";
      QVERIFY(read_model(shop.write("model.cc", saved(source.c_str()))).source == model);
      shop.write("metadata/MANIFEST", saved("{\n\"models\": [\"model.tflite\"]}"));
      QVERIFY(read_model(shop / "").source == model);
      shop.write("project.json",
                 saved(R"({"version": 1, "model": "m", "settings": {"group": "Größe", "targets": null}})"));
      const Settings settings = open_project(shop / "").settings;
      QVERIFY(settings.text("group") == "Größe" && !settings.has("targets"));
    }
    shop.write("project.json", R"({"version": "1"})");
    HONE_REFUSES(open_project(shop / ""), "its \"version\" is not a number");
  }

  void a_project_file_may_be_nested_to_its_limit() {
    const Workshop shop;
    const auto open_nested = [&](size_t depth) {
      shop.write("project.json", R"({"version": 1, "model": "m.tflite", "settings": {}, "notes": )" +
                                     std::string(depth, '[') + std::string(depth, ']') + "}");
      return open_project(shop / "");
    };
    QCOMPARE(open_nested(32).settings.model.filename(), "m.tflite");
    for (const size_t depth : {33, 1'000'000})
      HONE_REFUSES(open_nested(depth), "nested deeper than the limit of 32");
  }

  void a_project_moves_with_its_files() {
    const Workshop shop;
    const Task task = blob_task(shop, {{"epochs", "2"}});
    const Path first = new_run(shop, task);
    run(task, first);
    rename_run(first, "First try");
    const Task next = blob_task(shop, {{"train", "head"}, {"epochs", "1"}, {"start-from", first}});
    const Graph trained = run(next, new_run(shop, next)).graph;
    copy_project(open_project(shop / "project"), shop / "deeper/copy");
    remove_all(shop / "project");

    const Scratch other;
    rename(shop / "", other / "moved");
    const Project project = open_project(other / "moved/deeper/copy");
    QCOMPARE(project.runs[0].name, "First try");
    QCOMPARE(project.runs[1].state, Run::State::Finished);
    QVERIFY(load_weights(prepare_task(project.runs[1].settings), project.runs[1].folder) == trained);
  }

  void a_run_outlives_the_one_that_it_started_from() {
    const Workshop shop;
    const Task task = blob_task(shop, {{"train", "all"}, {"epochs", "4"}, {"keep", "last"}});
    const Path first = new_run(shop, task);
    Controls controls;
    const auto stop_after_an_epoch = [&](const Snapshot& snapshot) {
      if (snapshot.epoch > 1) controls.stop();
    };
    QCOMPARE(train(task, controls, stop_after_an_epoch, first).kept_epoch, 1);
    const Task next = blob_task(shop, {{"train", "head"}, {"epochs", "1"}, {"start-from", first}});
    const Graph trained = run(next, new_run(shop, next)).graph;
    const auto reopened = [&] {
      const Run last = open_project(shop / "project").runs.back();
      return load_weights(prepare_task(last.settings), last.folder);
    };
    QCOMPARE(run(task, first, true).kept_epoch, 4);
    QVERIFY(reopened() == trained);
    delete_run(first);
    QVERIFY(reopened() == trained);
  }

  void a_damaged_run_hides_no_other() {
    const Workshop shop;
    const Task task = blob_task(shop, {{"epochs", "1"}});
    for (int count = 0; count < 2; ++count) run(task, new_run(shop, task));
    shop.write("project/runs/2/run.json", "{");
    copy_project(open_project(shop / "project"), shop / "copy");
    const Project project = open_project(shop / "copy");
    QCOMPARE(project.runs.at(1).state, Run::State::Damaged);
    const BestRun best = find_best_run(project);
    QCOMPARE(best.run.number, 1);
    HONE_CONTAINS(joined(best.notes), "runs/2/run.json");
    delete_run(project.runs[1].folder);
    QCOMPARE(open_project(shop / "copy").runs.size(), 1);
  }

  void the_best_run_is_chosen_among_scores_of_one_kind() {
    const auto scored = [](int number, const char* loss, double score, const char* data = "a") {
      Run run{.number = number, .score = {score}, .data_hash = data};
      run.chosen.set("loss", loss);
      return run;
    };
    const BestRun best = find_best_run(
        {.runs = {scored(1, "mae", 1), scored(2, "mse", 2, "b"), scored(3, "mse", 3), scored(4, "mse", 4)}});
    QCOMPARE(best.run.number, 3);
    HONE_CONTAINS(best.notes.at(0), "another loss");
    HONE_CONTAINS(best.notes.at(1), "other data");
  }

  void a_table_may_gain_rows_after_its_run() {
    const Workshop shop;
    std::string rows;
    for (int row = 0; row < 40; ++row) rows += fmt::format("{},{},{}\n", row, 100 * (row % 7), 3 * row);
    write_model(new_model({.input = {2}, .outputs = 1, .ending = Blueprint::Ending::None}), shop / "new.tflite");
    Settings settings = shop.settings(shop / "new.tflite", shop.write("table.csv", "a,b,y\n" + rows),
                                      {{"targets", "y"}, {"epochs", "2"}});
    const Task task = prepare_task(settings);
    const Path folder = new_run(shop, task);
    export_trained(task, run(task, folder).graph, shop / "then.tflite");
    QVERIFY(task.is_current());

    shop.write("table.csv", "a,b,y\n500,1,1500\n" + rows);
    QVERIFY(!task.is_current());
    const Task later = prepare_task(settings, {}, &task, folder);
    QCOMPARE(later.train.dataset->size(), 41);
    export_trained(later, load_weights(later, folder), shop / "now.tflite");
    QVERIFY(read_file(shop / "now.tflite") == read_file(shop / "then.tflite"));
    settings.set("start-from", folder);
    QVERIFY(prepare_task(settings).model.graph() == load_weights(task, folder));
    shop.write("table.csv", "b,a,y\n" + rows);
    HONE_REFUSES(prepare_task(settings), "had other columns");
  }

  void starting_from_a_run_with_another_split_comes_with_a_warning() {
    const Workshop shop;
    const Task first = blob_task(shop, {{"epochs", "1"}});
    const Path folder = new_run(shop, first);
    run(first, folder);
    const auto warnings = [&](const Path& data, Flags flags) {
      flags["start-from"] = folder;
      return joined(prepare_task(shop.settings(first.settings.model, data, flags)).warnings);
    };
    QCOMPARE(warnings(shop.blobs(), {}), "");
    HONE_CONTAINS(warnings(shop.blobs(), {{"seed", "1"}}), "The split is not that of the run");
    HONE_CONTAINS(warnings(shop.blobs({60, 60, 61}), {}), "The data is split anew");
    QCOMPARE(warnings(shop.blobs({60, 60, 61}), {{"val-split", "0"}}), "");
  }

  void two_programs_cannot_train_one_run() {
    const Workshop shop;
    const Task task = blob_task(shop);
    const Path folder = new_run(shop, task);
    RunFolder held(folder, task);
    held.start();
    QCOMPARE(open_project(shop / "project").runs[0].state, Run::State::Running);
    HONE_REFUSES(run(task, folder), "another program is training");
  }

  void a_lock_that_nobody_holds_is_no_obstacle() {
    const Workshop shop;
    const Task task = blob_task(shop, {{"epochs", "1"}});
    const Path folder = new_run(shop, task);
    RunFolder(folder, task).start();
    for (const char* left : {"", "1\nhone\nanother-machine\n"}) {
      write_file(folder / "lock", to_bytes(left));
      QCOMPARE(open_project(shop / "project").runs[0].state, Run::State::Interrupted);
    }
    QCOMPARE(run(task, folder, true).ending, Ending::Finished);
  }

  void a_name_given_in_mid_run_and_the_runs_own_record_both_last() {
    const Workshop shop;
    const Task task = blob_task(shop, {{"epochs", "1"}});
    const Path folder = new_run(shop, task);
    RunFolder held(folder, task);
    held.start();
    const std::jthread other([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) held.finish({.ending = Ending::Stopped});
    });
    for (int round = 0; round < 30; ++round) {
      rename_run(folder, std::to_string(round));
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      QCOMPARE(open_project(shop / "project").runs[0].name, std::to_string(round));
    }
  }

  void a_write_that_is_cut_short_leaves_the_old_file() {
    const Workshop shop;
    const Path file = shop.write("file", "old");
    std::signal(SIGXFSZ, SIG_IGN);
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    for (const size_t size : {11, 1'000'000}) {
      const rlimit tight{10, usual.rlim_max};
      setrlimit(RLIMIT_FSIZE, &tight);
      const std::string message = error_of([&] { write_file(file, to_bytes(std::string(size, 'x'))); });
      setrlimit(RLIMIT_FSIZE, &usual);
      QVERIFY2(message.find("File too large") != std::string::npos, message.c_str());
      QCOMPARE(read_file(file).text(), "old");
    }
  }

  /// Never write these files anew: they stand for the projects that users have. Add a folder for a new format.
  void the_project_of_version_1_opens_resumes_and_exports() {
    const Workshop shop;
    copy("tests/project/stored/1", shop / "", std::filesystem::copy_options::recursive);
    const Project project = open_project(shop / "project");
    QCOMPARE(project.runs.size(), 2);
    const Run& first = project.runs[0];
    const Run& second = project.runs[1];
    QVERIFY(first.name == "First try" && first.state == Run::State::Finished &&
            second.state == Run::State::Stopped);
    QCOMPARE(second.settings.edits.at("sample 3"), "");
    QCOMPARE(read_curves(second.folder).marks.at(0).text, "Learning rate 0.005");
    for (const Run& stored : project.runs) {
      const Task task = prepare_task(stored.settings);
      QCOMPARE(describe_changed_data(stored.folder, task), "");
      HONE_NEAR(export_trained(task, load_weights(task, stored.folder), shop / "best.tflite").written.loss,
                stored.score.loss, 1e-5);
    }

    const Task task = prepare_task(second.settings);
    QCOMPARE(read_checkpoint(second.folder, task.untrained)->state.step, 7);
    export_trained(task, run(task, second.folder, true).graph, shop / "resumed.tflite");
    const Graph resumed = read_model(shop / "resumed.tflite").graph();
    const Graph wanted = read_model(shop / "resumed-by-version-1.tflite").graph();
    for (const Operation& layer : std::span(wanted.operations).first(2)) {
      for (const int weights : {layer.inputs[1], layer.inputs[2]})
        HONE_NEAR(distance(real_values(resumed.tensors[weights]), real_values(wanted.tensors[weights])), 0, 1e-4);
    }
  }
};

QTEST_GUILESS_MAIN(ProjectTest)
#include "project_test.moc"
