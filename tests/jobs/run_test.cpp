#include <algorithm>
#include <utility>

#include "engine/data/readers/arrays/npy.h"
#include "engine/format/model_file.h"
#include "engine/format/zip.h"
#include "engine/jobs/probe.h"
#include "engine/runs/checkpoint_files.h"
#include "engine/runs/project.h"
#include "engine/settings/command_line.h"
#include "tests/jobs/workshop.h"

using namespace hone;
using namespace hone::testing;

namespace {

/// Single-steps a run, calling `at(step, controls)` once after each.
StoredRun steer(const Workshop& shop, const Setup& task,
                const std::function<void(const Snapshot&, Controls&)>& at) {
  int64_t seen = -1;
  const auto observe = [&](const Snapshot& snapshot, Controls& controls) {
    if (!snapshot.paused || std::exchange(seen, snapshot.step) == snapshot.step) return;
    controls.step();
    at(snapshot, controls);
  };
  return run_in_project(shop, task, observe, true);
}

}  // namespace

class RunTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void every_sample_counts_once() {
    const Workshop shop;
    const Setup task =
        blob_task(shop, {{"train", "all"}, {"lr", "0"}, {"epochs", "1"}, {"batch", "50"}, {"val-split", "0"}});
    const Curves curves = run(task).curves;
    QCOMPARE(curves.steps.size(), 4);
    HONE_NEAR(curves.epochs.back().train.loss, evaluate(task, task.model.graph(), task.train).score.loss, 1e-6);
  }

  void the_default_recipe_trains_the_head_first_and_keeps_the_best() {
    const Workshop shop;
    const Setup task = blob_task(shop, {{"val-split", "0.15"}, {"preserve", "0"}});
    QCOMPARE(task.spec.recipe.stages[0].trainable, std::vector{1});
    QVERIFY(task.spec.recipe.stages[1].trainable == (std::vector{0, 1}) &&
            task.spec.recipe.stages[1].warmup_epochs > 0);
    Setup ruined = task;
    ruined.spec.recipe.stages[0].learning_rate = 0.1F;
    ruined.spec.recipe.stages[1].learning_rate = -0.1F;
    const Outcome outcome = run(ruined);
    QVERIFY(outcome.kept_epoch > 0 && outcome.curves.epochs.back().validation.accuracy() < 0.7);
    QVERIFY(evaluate(task, outcome.graph, task.validation).score.accuracy() > 0.95);
  }

  void a_deep_network_of_small_weights_takes_small_steps() {
    const Workshop shop;
    const auto rate = [&](int layers, float size) {
      Net net({1, 4});
      for (int layer = 0; layer < layers; ++layer) {
        net.then("FULLY_CONNECTED", {net.constant({4, 4}, std::vector(16, layer % 2 ? 0.5F : -size))},
                 make_options("FullyConnectedOptions"));
      }
      return shop.task(net.dense(3).softmax(), shop.blobs()).spec.recipe.stages.back().learning_rate;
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
    const Setup task = shop.task(net, shop.photos({"red", "green"}),
                                 {{"classes", "replace"}, {"train", "head"}, {"val-split", "0.15"}});
    QVERIFY(task.spec.recipe.kept_by == "loss" && blob_task(shop).spec.recipe.kept_by == "accuracy");
  }

  void the_least_loss_is_not_always_the_best_accuracy() {
    // The model starts right but unsure. Blank samples teach it only that nine in ten are of class 0.
    const Workshop shop;
    Net net({1, 2});
    net.then("FULLY_CONNECTED", {net.constant({2, 2}, {1e-3F, 0, 0, 1e-3F}), net.constant({2}, {0, 0})}).softmax();
    std::vector<uint8_t> classes(20);
    classes[0] = classes[1] = 1;
    write_file(shop / "blank.npz", write_zip({{"x.npy", encode_npy({20, 2}, std::vector<float>(40))},
                                              {"y.npy", encode_npy({20}, classes)}}));
    Setup task = shop.task(net, shop / "blank.npz",
                           {{"val", write_blobs(shop / "val.npz", {18, 2}, 2).string()},
                            {"train", "all"},
                            {"lr", "0.1"},
                            {"epochs", "3"},
                            {"class-weights", "none"}});
    QCOMPARE(run(task).kept_epoch, 0);
    task.spec.recipe.kept_by = "loss";
    QCOMPARE(run(task).kept_epoch, 3);
  }

  void the_warm_up_is_as_many_steps_for_few_samples() {
    const Workshop shop;
    QCOMPARE(blob_task(shop, {{"batch", "45"}}).spec.recipe.main_stage().warmup_epochs, 6);
    QCOMPARE(blob_task(shop, {{"batch", "6"}}).spec.recipe.main_stage().warmup_epochs, 1);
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
    const Setup task =
        blob_task(shop, {{"train", "all"}, {"optimizer", "sgd"}, {"lr", "1e30"}, {"val-split", "0"}});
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
    const Setup task = blob_task(shop, {{"epochs", "8"}, {"augment", "noise"}});
    const Outcome unbroken = run(task);
    for (const int last : {0, 3, 5, 10, 23, 39}) {
      const StoredRun stopped = steer(shop, task, [&](const Snapshot& snapshot, Controls& controls) {
        if (snapshot.step == last) controls.stop();
      });
      QVERIFY(stopped.ending == Ending::Stopped && std::ssize(stopped.curves.steps) == last);
      const Path& folder = stopped.folder;
      const Outcome resumed = resume(folder);
      QVERIFY(resumed.graph == unbroken.graph);
      QCOMPARE(resumed.curves.epochs.back().train.loss, unbroken.curves.epochs.back().train.loss);
      QCOMPARE(read_curves(folder).steps.size(), unbroken.curves.steps.size());
    }
  }

  void steering_is_obeyed_and_recorded() {
    const Workshop shop;
    const Setup task = blob_task(shop, {{"train", "head"}, {"epochs", "2"}});
    Snapshot last;
    const StoredRun outcome = steer(shop, task, [&](const Snapshot& snapshot, Controls& controls) {
      if (snapshot.step == 2) controls.set_learning_rate(0.25F);
      if (snapshot.step == 4) controls.set_trainable({0});
      if (snapshot.step == 7) last = snapshot;
    });
    QCOMPARE(outcome.curves.steps[2].learning_rate, 0.25F);
    QCOMPARE(read_curves(outcome.folder).marks.at(1).text, "Train 0");
    QVERIFY(last.statistics.at(0).gradient_norm > 0 && last.statistics.at(0).update_ratio > 0 &&
            last.statistics.at(1).gradient_norm == 0);
    QCOMPARE(last.inspection->tensors.back().gradient.size(), 16);
  }

  void a_bad_checkpoint_is_refused_and_the_one_before_offered() {
    const Workshop shop;
    const Flags flags{{"train", "all"}, {"epochs", "3"}};
    const Setup task = blob_task(shop, flags);
    const StoredRun unbroken = run_in_project(shop, task);
    const Path& folder = unbroken.folder;
    HONE_REFUSES(resume(folder, blob_task(shop, flags, 2).settings), "tuned another model");
    HONE_REFUSES(resume(folder, settings_of({{"seed", "5"}})), "had other settings: --seed 0");
    const Path other =
        run_in_project(shop, blob_task(shop, {{"train", "all"}, {"epochs", "3"}, {"seed", "5"}})).folder;
    copy(folder / "step-000000018.checkpoint", other / "step-000000020.checkpoint");
    HONE_REFUSES(resume(other), "it belongs to another run");
    copy(folder / "step-000000012.checkpoint", folder / "step-best.checkpoint");
    std::string bytes(read_file(folder / "step-000000018.checkpoint").text());
    bytes[bytes.size() / 2] ^= 1;
    write_file(folder / "step-000000018.checkpoint", to_bytes(bytes));
    HONE_REFUSES(resume(folder),
                 "it is damaged. The one before it, step-000000012.checkpoint, from epoch 2, is sound");
    discard_checkpoint(folder);
    QVERIFY(resume(folder).graph == unbroken.graph);
  }

  void a_checkpoint_with_impossible_counts_is_refused() {
    const Workshop shop;
    const Graph graph = blob_task(shop).model.graph();
    const auto reopen = [&](TrainState state) {
      state.current = state.kept = graph;
      return decode_checkpoint(encode_checkpoint(state, graph, {graph_hash(graph)}), graph).state;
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

  void the_probe_suggests_a_rate_that_learns() {
    const Workshop shop;
    const float rate = probe_learning_rate(blob_task(shop)).suggested;
    QVERIFY(run(blob_task(shop, {{"train", "all"}, {"epochs", "8"}, {"lr", std::to_string(rate)}}))
                .curves.epochs.back()
                .validation.accuracy() > 0.9);
  }

  void only_the_users_own_names_keep_their_letter_case() {
    Settings settings;
    settings.set(keys::augment, "Flip, CROP");
    settings.set(keys::class_map, "Cat=0,DOG=1");
    QCOMPARE(settings.text(keys::augment), "flip,crop");
    QCOMPARE(settings.text(keys::class_map), "Cat=0,DOG=1");
    HONE_REFUSES(settings.set(keys::train, "Tail"), "--train cannot be \"tail\"");
  }

  void a_command_is_quoted_for_the_shell() {
    Settings settings;
    settings.model = "it's $HOME.tflite";
    settings.set(keys::input_range, "-1,1");
    QCOMPARE(as_command(settings, "out.tflite"),
             "hone train 'it'\\''s $HOME.tflite' --input-range=-1,1 -o out.tflite");
    settings.edits["a\x03\n"] = "";
    HONE_CONTAINS(as_command(settings, "out.tflite"), R"(--exclude='a'$'\003'''$'\012''' -o)");
    HONE_REFUSES(settings.set(keys::epochs, "2.5"), "--epochs takes a whole number");
  }
};

QTEST_GUILESS_MAIN(RunTest)
#include "run_test.moc"
