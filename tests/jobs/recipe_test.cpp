// The default recipes: the solved head, cross-validation, restored batch norm, and keeping what the model knew.
#include <algorithm>

#include "engine/jobs/convert.h"
#include "engine/jobs/review.h"
#include "engine/train/lbfgs.h"
#include "engine/train/rehearsal.h"
#include "tests/jobs/workshop.h"

using namespace hone;
using namespace hone::testing;
using Rows = std::vector<std::vector<float>>;

namespace {

/// Class c lies around `distance` on feature c, with noise of deviation 1.
Path write_clouds(const Path& path, const std::vector<int>& counts, float distance, float shift = 0) {
  Random random(counts.front());
  Rows inputs;
  Rows classes;
  for (size_t number = 0; number < counts.size(); ++number) {
    for (int index = 0; index < counts[number]; ++index) {
      inputs.push_back({random.normal(), random.normal(), shift + random.normal(), random.normal()});
      inputs.back()[number] += distance;
      classes.push_back({static_cast<float>(number)});
    }
  }
  return write_arrays(path, {{"x", inputs}, {"y", classes}});
}

/// Answers class c for a large feature c, of the first `classes`.
Path write_knowing_model(const Workshop& shop, int classes) {
  Net net({1, 4});
  std::vector<float> identity(16);
  for (size_t index = 0; index < 4; ++index) identity[5 * index] = 1;
  const auto layer = [&](int rows) {
    net.then("FULLY_CONNECTED",
             {net.constant({rows, 4}, {identity.begin(), identity.begin() + ptrdiff_t{4} * rows}),
              net.constant({rows}, std::vector<float>(rows))},
             make_options("FullyConnectedOptions"));
  };
  layer(4);
  layer(classes);
  return net.softmax().save(shop / "knowing.tflite");
}

Setup new_head_task(const Workshop& shop, const Path& data, Flags flags = {}) {
  flags["classes"] = "replace";
  flags.try_emplace("recipe", "quick");
  return prepare(shop.settings(write_knowing_model(shop, 4), data, flags));
}

Setup deep_task(const Workshop& shop, Flags flags = {}) {
  Net net({1, 8, 8, 3});
  for (int layer = 0; layer < 14; ++layer) net.convolution(6, 1, layer % 2 == 1 ? "RELU" : "NONE");
  Random random(1);
  Rows inputs(70, std::vector<float>(size_t{8} * 8 * 3));
  Rows classes;
  for (std::vector<float>& input : inputs) {
    classes.push_back({static_cast<float>(classes.size() % 2)});
    for (float& value : input) value = random.normal() * (1 + classes.back()[0]);
  }
  flags.try_emplace("epochs", "4");
  flags["classes"] = "replace";
  return shop.task(net.mean().dense(3).softmax(), write_arrays(shop / "deep.npz", {{"x", inputs}, {"y", classes}}),
                   flags);
}

double recall_of(const Task& task, const Graph& graph, int output) {
  return evaluate(task, graph, task.test).outputs[0].classes[output].recall();
}

}  // namespace

class RecipeTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void lbfgs_finds_the_minimum_of_an_ill_conditioned_bowl() {
    const Eigen::VectorXf steepness = Eigen::VectorXf::LinSpaced(8, 0, 6).array().exp();
    const Eigen::VectorXf lowest = Eigen::VectorXf::LinSpaced(8, -2, 5);
    Eigen::VectorXf point = Eigen::VectorXf::Zero(8);
    const auto bowl = [&](const Eigen::VectorXf& at, Eigen::VectorXf& gradient) {
      gradient = steepness.cwiseProduct(at - lowest);
      return gradient.dot(at - lowest) / 2;
    };
    minimize(bowl, point, 100);
    QVERIFY((point - lowest).norm() < 1e-3);
  }

  void the_solved_head_is_the_bayes_classifier_of_two_clouds() {
    const Workshop shop;
    const Setup task = new_head_task(shop, write_clouds(shop / "d.npz", {3000, 3000}, 1.5));
    QCOMPARE(task.spec.recipe.stages.size(), 1);
    const Graph graph = run(task).graph;
    const std::vector<float> weights = real_values(graph.tensors[graph.operations[1].inputs[1]]);
    // The log-odds of two unit Gaussians are the difference of their means, times the input.
    const std::vector<float> odds{1.5, -1.5, 0, 0};
    for (size_t index = 0; index < 4; ++index) HONE_NEAR(weights[index] - weights[4 + index], odds[index], 0.12);
  }

  void released_flags_turn_the_new_defaults_off() {
    const Workshop shop;
    const Path data = write_clouds(shop / "d.npz", {30, 30}, 2);
    const auto recipe = [&](const Flags& flags) { return new_head_task(shop, data, flags).spec.recipe; };
    QCOMPARE(recipe({}).stages[0].method, Method::Solve);
    QCOMPARE(recipe({{"lr", "0.01"}}).stages[0].method, Method::Steps);
    QCOMPARE(recipe({{"optimizer", "adam"}}).stages[0].method, Method::Steps);
    QCOMPARE(recipe({{"epochs", "7"}}).stages[0].epochs, 7);
    QCOMPARE(recipe({}).folds, 3);
    QCOMPARE(recipe({{"val-split", "0.2"}}).folds, 0);
    QCOMPARE(recipe({{"val", data}}).folds, 0);
    QCOMPARE(recipe({{"patience", "2"}}).folds, 0);
    QVERIFY(deep_task(shop).spec.recipe.main_stage().norm_group > 0);
    QCOMPARE(deep_task(shop, {{"lr", "0.001"}}).spec.recipe.main_stage().norm_group, 0);
  }

  void the_out_of_fold_score_of_noise_is_chance_everywhere() {
    const Workshop shop;
    Random random(2);
    Rows inputs(120, std::vector<float>(200));
    Rows classes;
    for (std::vector<float>& input : inputs) {
      classes.push_back({static_cast<float>(classes.size() % 2)});
      for (float& value : input) value = random.normal();
    }
    Net net({1, 200});
    const Path data = write_arrays(shop / "d.npz", {{"x", inputs}, {"y", classes}});
    const Setup task = shop.task(net.dense(2).softmax(), data, {{"lr", "0.05"}, {"epochs", "8"}, {"keep", "last"}});
    const StoredRun stored = run_in_project(shop, task);
    QCOMPARE(task.train.size(), 120);
    QVERIFY(evaluate(task, stored.graph, task.train).score.accuracy() > 0.95);

    const Run run = read_run(stored.folder, 1);
    QCOMPARE(run.basis, Basis::OutOfFold);
    HONE_NEAR(run.score.accuracy(), 0.5, 0.15);
    const ExportReport report = export_run(run, {}, shop / "out.tflite");
    QCOMPARE(report.basis, Basis::OutOfFold);
    QCOMPARE(report.samples, 120);
    QCOMPARE(report.written.accuracy(), run.score.accuracy());
    QCOMPARE(review_run(run).after.score.accuracy(), run.score.accuracy());
  }

  void a_run_that_starts_from_its_own_samples_has_only_a_training_score() {
    const Workshop shop;
    const Path data = write_clouds(shop / "d.npz", {30, 30}, 2);
    const Path first = run_in_project(shop, new_head_task(shop, data)).folder;
    const Setup next = new_head_task(shop, data, {{"start-from", first}});
    QCOMPARE(next.spec.basis(), Basis::Training);
    HONE_CONTAINS(joined(next.remarks.warnings), "none of them can validate");
    QCOMPARE(new_head_task(shop, write_clouds(shop / "e.npz", {31, 30}, 2), {{"start-from", first}}).spec.basis(),
             Basis::OutOfFold);
  }

  void a_steered_run_loses_the_score_of_its_folds() {
    const Workshop shop;
    const Setup task = new_head_task(shop, write_clouds(shop / "d.npz", {30, 30}, 2), {{"lr", "0.01"}});
    const StoredRun stored = run_in_project(shop, task, [](const Snapshot& snapshot, Controls& controls) {
      if (snapshot.step == 2 && !snapshot.added.epochs.empty()) controls.set_learning_rate(0.1F);
    });
    QCOMPARE(read_run(stored.folder, 1).basis, Basis::Training);
    QCOMPARE(export_run(read_run(stored.folder, 1), {}, shop / "out.tflite").basis, Basis::Training);
  }

  void uneven_classes_are_balanced_where_that_raises_the_mean_recall() {
    const Workshop shop;
    const Path overlapping = write_clouds(shop / "d.npz", {300, 30}, 1);
    QCOMPARE(new_head_task(shop, overlapping).chosen.text(keys::class_weights), "balanced");
    QVERIFY(new_head_task(shop, overlapping, {{"class-weights", "none"}}).spec.outputs[0].class_weights.empty());
    QVERIFY(new_head_task(shop, write_clouds(shop / "e.npz", {300, 30}, 20)).spec.outputs[0].class_weights.empty());
  }

  void a_run_with_batch_norm_resumes_to_the_same_bits() {
    const Workshop shop;
    const Setup task = deep_task(shop, {{"keep", "last"}});
    const Outcome whole = run(task);
    QVERIFY(whole.graph.operations == task.model.graph().operations);
    const auto stop_in_mid_epoch = [](const Snapshot& snapshot, Controls& controls) {
      if (snapshot.paused) snapshot.step < 5 ? controls.step() : controls.stop();
    };
    const StoredRun stopped = run_in_project(shop, task, stop_in_mid_epoch, true);
    QCOMPARE(stopped.ending, Ending::Stopped);
    const Outcome resumed = resume(stopped.folder);
    QVERIFY(resumed.graph == whole.graph);
    QCOMPARE(resumed.out_of_fold.size(), 70);
  }

  void an_integer_file_is_rounded_only_after_folding() {
    const Workshop shop;
    const std::vector<Stage> stages = deep_task(shop, {{"precision", "int8"}}).spec.recipe.stages;
    QCOMPARE(stages.size(), 3);
    QVERIFY(stages[1].norm_group > 0 && !stages[1].rounded);
    QVERIFY(stages[2].norm_group == 0 && stages[2].rounded);
  }

  void absent_classes_are_protected_by_default() {
    const Workshop shop;
    const Path test = write_clouds(shop / "test.npz", {101, 100, 100}, 3);
    const auto kept = [&](Flags flags) {
      flags.insert({{"test", test}, {"lr", "0.02"}});
      const Setup task = prepare(
          shop.settings(write_knowing_model(shop, 3), write_clouds(shop / "d.npz", {40, 40}, 3, 1.5), flags));
      return recall_of(task, run(task).graph, 2);
    };
    QVERIFY(kept({{"preserve", "0"}}) < 0.2);
    QVERIFY(kept({}) > 0.7);
    QVERIFY(kept({{"preserve", "0.005"}}) < kept({}));
    QVERIFY(kept({{"preserve", "0.02"}, {"keep-data", write_clouds(shop / "old.npz", {1, 1, 30}, 3)}}) >
            kept({{"preserve", "0.02"}}));
  }

  void one_new_class_extends_the_model_and_the_report_names_each_class() {
    const Workshop shop;
    const Flags flags{{"test", write_clouds(shop / "test.npz", {101, 100, 0, 100}, 5)}, {"lr", "0.02"}};
    const Setup task =
        prepare(shop.settings(write_knowing_model(shop, 3), write_clouds(shop / "d.npz", {0, 0, 0, 40}, 5), flags));
    QCOMPARE(task.classes().size(), 4);
    const StoredRun stored = run_in_project(shop, task);
    const Retention kept =
        export_run(read_run(stored.folder, 1), {}, shop / "out.tflite").retention.value_or(Retention());
    std::vector<std::string> rows;
    for (const ClassChange& one : kept.classes) {
      rows.push_back(one.name + " " + name_of(one.evidence));
      if (one.evidence != Evidence::Agreement)
        QVERIFY2(one.after > 0.8, fmt::format("{}: {}", rows.back(), one.after).c_str());
      if (one.name == "3") QCOMPARE(one.before, 0);
    }
    QCOMPARE(rows, (std::vector<std::string>{"0 test", "1 test", "2 agreement", "3 field", "3 test"}));
  }

  void the_untouched_model_agrees_with_itself_and_unseen_classes_are_named() {
    const Workshop shop;
    Net net({1, 4});
    net.then("FULLY_CONNECTED", {net.weights({3, 4}), net.constant({3}, {0, 0, -1000})},
             make_options("FullyConnectedOptions"));
    const Setup task = shop.task(net.softmax(), write_clouds(shop / "d.npz", {40, 40}, 3));
    QCOMPARE(measure_agreement(task.training(), task.model.graph(), Arithmetic::Float), 1);
    const Retention kept =
        export_graph(task, task.model.graph(), shop / "out.tflite").retention.value_or(Retention());
    QCOMPARE(kept.agreement, 1);
    QCOMPARE(kept.unmeasured, std::vector<std::string>{"2"});
    Remarks remarks;
    warn_of_retention(
        {.classes = {{"coat", Evidence::Agreement, 9, NAN, 0.2}, {"hat", Evidence::Field, 9, 0, 0.1}}}, remarks);
    HONE_CONTAINS(joined(remarks.warnings), R"(lost much of these classes: "coat")");
    HONE_CONTAINS(joined(remarks.warnings), R"(misses most samples of these classes: "hat")");
  }

  void with_all_classes_present_protection_costs_no_validation_score() {
    const Workshop shop;
    const Path data = write_clouds(shop / "d.npz", {150, 150, 150}, 3, 1.5);
    const Setup task = prepare(shop.settings(write_knowing_model(shop, 3), data));
    QCOMPARE(task.spec.recipe.stages.back().method, Method::Blend);
    const Outcome blended = run(task);
    const Outcome plain = run(prepare(shop.settings(task.model_path, data, {{"preserve", "0"}})));
    QVERIFY(blended.curves.epochs[blended.kept_epoch].validation.accuracy() >=
            plain.curves.epochs[plain.kept_epoch].validation.accuracy());
    QVERIFY(blended.curves.epochs.back().validation["agreement"] >
            plain.curves.epochs.back().validation["agreement"]);
    const Recipe anew = prepare(shop.settings(task.model_path, data, {{"class-map", "0=1,1=2,2=0"}})).spec.recipe;
    QVERIFY(anew.stages.back().method == Method::Steps && anew.stages.back().preserve == 0);
  }

  void old_data_must_be_there_to_resume_but_not_to_export() {
    const Workshop shop;
    const Path old = write_clouds(shop / "old.npz", {30, 30, 30}, 3);
    const Setup task = prepare(shop.settings(write_knowing_model(shop, 3),
                                             write_clouds(shop / "d.npz", {40, 40}, 3), {{"keep-data", old}}));
    QCOMPARE(task.old.size() + task.old_validation.size(), 90);
    HONE_CONTAINS(
        joined(prepare(shop.settings(task.model_path, shop / "d.npz", {{"keep-data", old}, {"test", old}}))
                   .remarks.warnings),
        "test samples also train");
    const StoredRun stopped = run_in_project(shop, task, [](const Snapshot& snapshot, Controls& controls) {
      if (snapshot.step >= 6) controls.stop();
    });
    write_clouds(old, {31, 30, 30}, 3);
    HONE_REFUSES(resume(stopped.folder), "the old data has changed");
    HONE_CONTAINS(joined(export_run(read_run(stopped.folder, 1), {}, shop / "out.tflite").remarks.warnings),
                  "no score on old samples");
    write_clouds(old, {30, 30, 30}, 3);
    QVERIFY(resume(stopped.folder).graph == run(task).graph);
  }
};

QTEST_GUILESS_MAIN(RecipeTest)
#include "recipe_test.moc"
