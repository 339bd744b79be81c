// Projects and their runs, as they are stored.
#include <sys/resource.h>

#include <QStringEncoder>
#include <chrono>
#include <csignal>
#include <thread>

#include "engine/edit/new_model.h"
#include "engine/format/c_array.h"
#include "engine/format/model_file.h"
#include "engine/jobs/convert.h"
#include "engine/runs/best_run.h"
#include "engine/runs/run_folder.h"
#include "tests/jobs/workshop.h"

using namespace hone;
using namespace hone::testing;

namespace {

/// The folder for the project's next run.
Path new_run(const Workshop& shop, const Setup& task) {
  save_project(shop / "project", task.settings);
  return add_run(shop / "project");
}

}  // namespace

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
      QVERIFY(settings.text(keys::group) == "Größe" && !settings.has(keys::targets));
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
    const Setup task = blob_task(shop, {{"epochs", "2"}});
    const Path first = run_in_project(shop, task).folder;
    rename_run(first, "First try");
    const Setup next = blob_task(shop, {{"train", "head"}, {"epochs", "1"}, {"start-from", first}});
    const Graph trained = run_in_project(shop, next).graph;
    copy_project(open_project(shop / "project"), shop / "deeper/copy");
    remove_all(shop / "project");

    const Scratch other;
    rename(shop / "", other / "moved");
    const Project project = open_project(other / "moved/deeper/copy");
    QCOMPARE(project.runs[0].name, "First try");
    QCOMPARE(project.runs[1].state, Run::State::Finished);
    QVERIFY(stored_weights(project.runs[1].folder) == trained);
  }

  void a_copy_has_its_own_lists_of_added_samples() {
    const Workshop shop;
    Settings settings = blob_task(shop, {}).settings;
    create_directories(added_path(shop / "project"));
    settings.add(keys::data, shop.write("project/added/hone-1.csv", "path,label\n"));
    save_project(shop / "project", settings);
    copy_project(open_project(shop / "project"), shop / "copy");
    remove_all(shop / "project");
    const Settings copied = open_project(shop / "copy").settings;
    QCOMPARE(copied.texts(keys::data).front(), settings.texts(keys::data).front());
    QCOMPARE(read_file(copied.texts(keys::data).back()).text(), "path,label\n");
  }

  void a_run_outlives_the_one_that_it_started_from() {
    const Workshop shop;
    const Setup task = blob_task(shop, {{"train", "all"}, {"epochs", "4"}, {"keep", "last"}});
    const auto stop_after_an_epoch = [](const Snapshot& snapshot, Controls& controls) {
      if (snapshot.epoch > 1) controls.stop();
    };
    const StoredRun stopped = run_in_project(shop, task, stop_after_an_epoch);
    const Path& first = stopped.folder;
    QCOMPARE(stopped.kept_epoch, 1);
    const Setup next = blob_task(shop, {{"train", "head"}, {"epochs", "1"}, {"start-from", first}});
    const Graph trained = run_in_project(shop, next).graph;
    const auto reopened = [&] { return stored_weights(shop / "project/runs/2"); };
    QCOMPARE(resume(first).kept_epoch, 4);
    QVERIFY(reopened() == trained);
    delete_run(first);
    QVERIFY(reopened() == trained);
  }

  void a_damaged_run_hides_no_other() {
    const Workshop shop;
    const Setup task = blob_task(shop, {{"epochs", "1"}});
    for (int count = 0; count < 2; ++count) run_in_project(shop, task);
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
      Run run{.number = number, .score = {score}, .headline = "loss", .data_and_split = data};
      run.chosen.set(keys::loss, loss);
      return run;
    };
    const BestRun best = find_best_run(
        {.runs = {scored(1, "mae", 1), scored(2, "mse", 2, "b"), scored(3, "mse", 3), scored(4, "mse", 4)}});
    QCOMPARE(best.run.number, 3);
    HONE_CONTAINS(best.notes.at(0), "another loss");
    HONE_CONTAINS(best.notes.at(1), "other samples");
  }

  void a_table_may_gain_rows_after_its_run() {
    const Workshop shop;
    std::string rows;
    for (int row = 0; row < 40; ++row) rows += fmt::format("{},{},{}\n", row, 100 * (row % 7), 3 * row);
    write_model(new_model({.input = {2}, .outputs = 1, .ending = Blueprint::Ending::None}), shop / "new.tflite");
    Settings settings = shop.settings(shop / "new.tflite", shop.write("table.csv", "a,b,y\n" + rows),
                                      {{"targets", "y"}, {"epochs", "2"}});
    const Setup task = prepare(settings);
    const StoredRun stored = run_in_project(shop, task);
    const Path& folder = stored.folder;
    export_graph(task, stored.graph, shop / "then.tflite");
    QVERIFY(task.is_current());

    shop.write("table.csv", "a,b,y\n500,1,1500\n" + rows);
    QVERIFY(!task.is_current());
    QCOMPARE(export_run(read_run(folder, 1), {}, shop / "now.tflite", {}, &task).samples, task.validation.size());
    QVERIFY(read_file(shop / "now.tflite") == read_file(shop / "then.tflite"));
    settings.set(keys::start_from, folder);
    QVERIFY(prepare(settings).start == stored.graph);
    shop.write("table.csv", "b,a,y\n" + rows);
    QCOMPARE(prepare(settings).spec.data.features, (std::vector<std::string>{"a", "b"}));
    shop.write("table.csv", "c,a,y\n" + rows);
    HONE_REFUSES(prepare(settings), "is in another place");
    shop.write("table.csv", "a,c,y\n" + rows);
    HONE_REFUSES(prepare(settings), "had other columns");
  }

  void starting_from_a_run_with_another_split_comes_with_a_warning() {
    const Workshop shop;
    const Setup first = blob_task(shop, {{"epochs", "1"}, {"val-split", "0.15"}});
    const Path folder = run_in_project(shop, first).folder;
    const auto warnings = [&](const Path& data, Flags flags) {
      flags["start-from"] = folder;
      return joined(prepare(shop.settings(first.settings.model, data, flags)).remarks.warnings);
    };
    QCOMPARE(warnings(shop.blobs(), {}), "");
    HONE_CONTAINS(warnings(shop.blobs(), {{"seed", "1"}}), "trained on may now validate");
    HONE_CONTAINS(warnings(shop.blobs({60, 60, 61}), {}), "trained on may now validate");
    QCOMPARE(warnings(shop.blobs({60, 60, 61}), {{"val-split", "0"}}), "");
  }

  void two_programs_cannot_train_one_run() {
    const Workshop shop;
    const Setup task = blob_task(shop);
    const Path folder = new_run(shop, task);
    RunFolder held(folder, task);
    held.start();
    QCOMPARE(open_project(shop / "project").runs[0].state, Run::State::Running);
    HONE_REFUSES(resume(folder), "another program is training");
  }

  void a_lock_that_nobody_holds_is_no_obstacle() {
    const Workshop shop;
    const Setup task = blob_task(shop, {{"epochs", "1"}});
    const Path folder = new_run(shop, task);
    RunFolder(folder, task).start();
    for (const char* left : {"", "1\nhone\nanother-machine\n"}) {
      write_file(folder / "lock", to_bytes(left));
      QCOMPARE(open_project(shop / "project").runs[0].state, Run::State::Interrupted);
    }
    QCOMPARE(resume(folder).ending, Ending::Finished);
  }

  void a_name_given_in_mid_run_and_the_runs_own_record_both_last() {
    const Workshop shop;
    const Setup task = blob_task(shop, {{"epochs", "1"}});
    const Path folder = new_run(shop, task);
    RunFolder held(folder, task);
    held.start();
    const std::jthread other([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) held.finish(Ending::Stopped);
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
};

QTEST_GUILESS_MAIN(ProjectTest)
#include "project_test.moc"
