#include <sys/resource.h>

#include <QStringEncoder>
#include <algorithm>
#include <csignal>
#include <thread>

#include "engine/data/npy.h"
#include "engine/format/c_array.h"
#include "engine/format/model_file.h"
#include "engine/project/probe.h"
#include "engine/project/run_folder.h"
#include "tests/project/workshop.h"

using namespace hone;
using namespace hone::testing;

namespace {

Task blob_task(const Workshop& shop, const Flags& flags = {}, uint64_t seed = 1) {
  Net net({1, 4}, seed);
  return shop.task(net.dense(16, "RELU").dense(3).softmax(), shop.blobs(), flags);
}

Path new_run(const Workshop& shop, const Task& task) {
  save_project(shop / "project", task.settings);
  return add_run(shop / "project");
}

/// Single-steps a run, calling `at(step, controls)` once after each.
Outcome steer(const Task& task, const Path& folder, const std::function<void(const Snapshot&, Controls&)>& at) {
  Controls controls;
  controls.pause();
  controls.watch(0, 0);
  int64_t seen = -1;
  return train(
      task, controls,
      [&](const Snapshot& snapshot) {
        if (!snapshot.paused || std::exchange(seen, snapshot.step) == snapshot.step) return;
        controls.step();
        at(snapshot, controls);
      },
      folder);
}

}  // namespace

class RunTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void every_sample_counts_once() {
    const Workshop shop;
    const Task task =
        blob_task(shop, {{"train", "all"}, {"lr", "0"}, {"epochs", "1"}, {"batch", "50"}, {"val-split", "0"}});
    const Curves curves = run(task).curves;
    QCOMPARE(curves.steps.size(), 4);
    HONE_NEAR(curves.epochs.back().train.loss, evaluate(task, task.model.graph(), task.train).score.loss, 1e-6);
  }

  void the_default_recipe_trains_the_head_first_and_keeps_the_best() {
    const Workshop shop;
    const Task task = blob_task(shop);
    QCOMPARE(task.recipe.stages[0].trainable, std::vector{1});
    QVERIFY(task.recipe.stages[1].trainable == (std::vector{0, 1}) && task.recipe.stages[1].warmup_epochs > 0);
    Task ruined = task;
    ruined.recipe.stages[0].learning_rate = 0.1F;
    ruined.recipe.stages[1].learning_rate = -0.1F;
    const Outcome outcome = run(ruined);
    QVERIFY(outcome.kept_epoch > 0 && outcome.curves.epochs.back().validation.accuracy < 0.7);
    QVERIFY(evaluate(task, outcome.graph, task.validation).score.accuracy > 0.95);
  }

  void a_deep_network_of_small_weights_takes_small_steps() {
    const Workshop shop;
    const auto rate = [&](int layers, float size) {
      Net net({1, 4});
      for (int layer = 0; layer < layers; ++layer) {
        net.then("FULLY_CONNECTED", {net.constant({4, 4}, std::vector(16, layer % 2 ? 0.5F : -size))},
                 make_options("FullyConnectedOptions"));
      }
      return shop.task(net.dense(3).softmax(), shop.blobs()).recipe.stages.back().learning_rate;
    };
    QCOMPARE(rate(20, 0.031F), 3e-4F);
    QCOMPARE(rate(20, 1e-5F), 1e-4F);
    QCOMPARE(rate(20, 0.4F), 1e-3F);
    QCOMPARE(rate(10, 0.031F), 1e-3F);
  }

  void a_new_head_on_photos_keeps_the_epoch_of_least_loss() {
    const Workshop shop;
    Net net({1, 8, 8, 3});
    build_colour_classifier(net, {0, 1, 2});
    const Task task = shop.task(net, shop.photos({"red", "green"}), {{"classes", "replace"}, {"train", "head"}});
    const Outcome outcome = run(task);
    QVERIFY(task.recipe.by_loss && !blob_task(shop).recipe.by_loss);
    const auto loss = [](const EpochPoint& point) { return point.validation.loss; };
    QCOMPARE(outcome.kept_epoch, std::ranges::min(outcome.curves.epochs, {}, loss).epoch);
  }

  void a_cached_front_changes_nothing() {
    const Workshop shop;
    const Graph cached = run(blob_task(shop, {{"train", "head"}, {"epochs", "2"}})).graph;
    QVERIFY(cached == run(blob_task(shop, {{"train", "head"}, {"epochs", "2"}, {"cache-mb", "0"}})).graph);
  }

  void patience_ends_a_stage() {
    const Workshop shop;
    QCOMPARE(run(blob_task(shop, {{"train", "all"}, {"lr", "0"}, {"epochs", "50"}, {"patience", "3"}}))
                 .curves.epochs.back()
                 .epoch,
             4);
  }

  void a_loss_that_is_no_number_names_the_operator() {
    const Workshop shop;
    const Task task = blob_task(shop, {{"train", "all"}, {"optimizer", "sgd"}, {"lr", "1e30"}, {"val-split", "0"}});
    const Outcome outcome = run(task);
    QCOMPARE(outcome.ending, Ending::Diverged);
    HONE_CONTAINS(outcome.message, "FULLY_CONNECTED #1 was the first");
    QVERIFY(std::isfinite(evaluate(task, outcome.graph, task.train).score.loss));

    Net net({1, 1});
    write_file(shop / "x.npy", encode_npy({3, 1}, std::vector<float>{1, NAN, 2}));
    write_file(shop / "y.npy", encode_npy({3, 1}, std::vector<float>{0.5F, 1, 2}));
    HONE_CONTAINS(
        run(shop.task(net.dense(4, "RELU6").dense(1), shop / "x.npy", {{"targets", shop / "y.npy"}})).message,
        "FULLY_CONNECTED #0 was the first to give NaN or infinity, because sample 1 holds");
  }

  void a_stopped_run_resumes_to_the_same_bits() {
    const Workshop shop;
    const Task task = blob_task(shop, {{"epochs", "8"}, {"augment", "noise"}});
    const Outcome unbroken = run(task);
    for (const int last : {0, 3, 5, 10, 23, 39}) {
      const Path folder = new_run(shop, task);
      const Outcome stopped = steer(task, folder, [&](const Snapshot& snapshot, Controls& controls) {
        if (snapshot.step == last) controls.stop();
      });
      QVERIFY(stopped.ending == Ending::Stopped && std::ssize(stopped.curves.steps) == last);
      const Outcome resumed = run(task, folder, true);
      QVERIFY(resumed.graph == unbroken.graph);
      QCOMPARE(resumed.curves.epochs.back().train.loss, unbroken.curves.epochs.back().train.loss);
      QCOMPARE(read_curves(folder).steps.size(), unbroken.curves.steps.size());
    }
  }

  void steering_is_obeyed_and_recorded() {
    const Workshop shop;
    const Task task = blob_task(shop, {{"train", "head"}, {"epochs", "2"}});
    const Path folder = new_run(shop, task);
    Snapshot last;
    const Outcome outcome = steer(task, folder, [&](const Snapshot& snapshot, Controls& controls) {
      if (snapshot.step == 2) controls.set_learning_rate(0.25F);
      if (snapshot.step == 4) controls.set_trainable({0});
      if (snapshot.step == 7) last = snapshot;
    });
    QCOMPARE(outcome.curves.steps[2].learning_rate, 0.25F);
    QCOMPARE(read_curves(folder).marks.at(1).text, "Train 0");
    QVERIFY(last.statistics.at(0).gradient_norm > 0 && last.statistics.at(0).update_ratio > 0 &&
            last.statistics.at(1).gradient_norm == 0);
    QCOMPARE(last.inspection->tensors.back().gradient.size(), 16);
  }

  void a_bad_checkpoint_is_refused_and_the_one_before_offered() {
    const Workshop shop;
    const Flags flags{{"train", "all"}, {"epochs", "3"}};
    const Task task = blob_task(shop, flags);
    const Path folder = new_run(shop, task);
    const Graph unbroken = run(task, folder).graph;
    HONE_REFUSES(run(blob_task(shop, flags, 2), folder, true), "it belongs to another model");
    HONE_REFUSES(run(blob_task(shop, {{"train", "all"}, {"epochs", "3"}, {"seed", "5"}}), folder, true),
                 "other data or settings");
    std::string bytes(read_file(folder / "step-000000015.checkpoint").text());
    bytes[bytes.size() / 2] ^= 1;
    write_file(folder / "step-000000015.checkpoint", to_bytes(bytes));
    HONE_REFUSES(run(task, folder, true),
                 "it is damaged. The one before it, step-000000010.checkpoint, from epoch 2, is sound");
    discard_checkpoint(folder);
    QVERIFY(run(task, folder, true).graph == unbroken);
  }

  void a_checkpoint_with_impossible_counts_is_refused() {
    const Workshop shop;
    const Graph graph = blob_task(shop).model.graph();
    const auto reopen = [&](TrainState state) {
      state.current = state.kept = graph;
      return decode_checkpoint(encode_checkpoint(state, graph, identify({graph}, 0)), graph).state;
    };
    for (const auto count : {&TrainState::stage, &TrainState::stage_epoch, &TrainState::epoch,
                             &TrainState::kept_epoch, &TrainState::stale_epochs}) {
      TrainState state;
      state.*count = 7;
      QCOMPARE(reopen(state).*count, 7);
      for (const int value : {-1, INT_MAX}) {
        state.*count = value;
        HONE_REFUSES(reopen(state), "it is damaged");
      }
    }
    for (const int64_t value : {int64_t{-1}, INT64_MAX}) {
      for (const TrainState& state : std::vector<TrainState>{{.epoch_step = value},
                                                             {.step = value},
                                                             {.tally = {value}},
                                                             {.moments = {value}},
                                                             {.moments = {.epoch_steps = value}}})
        HONE_REFUSES(reopen(state), "it is damaged");
    }
    HONE_REFUSES(reopen({.steered_trainable = std::vector{3}}), "it is damaged");
  }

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
    HONE_REFUSES(delete_run(first), "needs its weights");
    copy_project(open_project(shop / "project"), shop / "deeper/copy");
    remove_all(shop / "project");

    const Scratch other;
    rename(shop / "", other / "moved");
    const Project project = open_project(other / "moved/deeper/copy");
    QCOMPARE(project.runs[0].name, "First try");
    QCOMPARE(project.runs[1].state, Run::State::Finished);
    QVERIFY(load_weights(prepare_task(project.runs[1].settings), project.runs[1].folder) == trained);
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
    QCOMPARE(read_checkpoint(second.folder, task.model.graph())->state.step, 7);
    export_trained(task, run(task, second.folder, true).graph, shop / "resumed.tflite");
    const Graph resumed = read_model(shop / "resumed.tflite").graph();
    const Graph wanted = read_model(shop / "resumed-by-version-1.tflite").graph();
    for (const Operation& layer : std::span(wanted.operations).first(2)) {
      for (const int weights : {layer.inputs[1], layer.inputs[2]})
        HONE_NEAR(distance(real_values(resumed.tensors[weights]), real_values(wanted.tensors[weights])), 0, 1e-4);
    }
  }

  void the_probe_suggests_a_rate_that_learns() {
    const Workshop shop;
    const float rate = probe_learning_rate(blob_task(shop)).suggested;
    QVERIFY(run(blob_task(shop, {{"train", "all"}, {"epochs", "8"}, {"lr", std::to_string(rate)}}))
                .curves.epochs.back()
                .validation.accuracy > 0.9);
  }

  void only_the_users_own_names_keep_their_letter_case() {
    Settings settings;
    settings.set("augment", "Flip, CROP");
    settings.set("class-map", "Cat=0,DOG=1");
    QCOMPARE(settings.text("augment"), "flip, crop");
    QCOMPARE(settings.text("class-map"), "Cat=0,DOG=1");
    HONE_REFUSES(settings.set("train", "Tail"), "--train cannot be \"Tail\"");
  }

  void a_command_is_quoted_for_the_shell() {
    Settings settings;
    settings.model = "it's $HOME.tflite";
    settings.set("input-range", "-1,1");
    QCOMPARE(as_command(settings, "out.tflite"),
             "hone train 'it'\\''s $HOME.tflite' --input-range=-1,1 -o out.tflite");
    settings.edits["a\x03\n"] = "";
    HONE_CONTAINS(as_command(settings, "out.tflite"), R"(--exclude='a'$'\003'''$'\012''' -o)");
    HONE_REFUSES(settings.set("epochs", "2.5"), "--epochs takes a whole number");
  }
};

QTEST_GUILESS_MAIN(RunTest)
#include "engine/format/c_array.h"
#include "run_test.moc"
