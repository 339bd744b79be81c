#include "engine/jobs/search/search.h"

#include <algorithm>

#include "engine/runs/project.h"
#include "engine/runs/spec_file.h"
#include "engine/search/scheduler.h"
#include "engine/search/space.h"
#include "engine/search/standings.h"
#include "tests/jobs/workshop.h"

using namespace hone;
using namespace hone::testing;

namespace {

/// A pile for each sample, of which the first `right` are right.
FoldResult result_of(int right, int samples = 100) {
  FoldResult result{.score = 1.0 * right / samples,
                    .loss = 1,
                    .merits = std::vector<double>(FoldResult::kPiles),
                    .counts = std::vector<int64_t>(FoldResult::kPiles)};
  std::fill_n(result.merits.begin(), right, 1);
  std::fill_n(result.counts.begin(), samples, 1);
  return result;
}

SearchState empty_search(int trials, int folds) {
  return {.most_trials = trials, .folds = folds, .headline = "accuracy", .space = {{"length", 1, 2}}};
}

Search blob_search(const Workshop& shop, const Flags& flags, int outputs = 3) {
  Net net({1, 4});
  net.dense(64, "RELU").dense(64, "RELU").dense(outputs);
  if (outputs > 1) net.softmax();
  return {.settings = shop.settings(net.save(shop / "model.tflite"), shop.blobs({100, 100, 100}), flags),
          .project = shop / "project",
          .output = shop / "tuned.tflite",
          .trials = 4};
}

Searched searched(const Search& job) {
  Controls controls;
  return search(job, controls);
}

}  // namespace

class SearchTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void only_the_better_half_gets_further_folds() {
    SearchState search = empty_search(8, 4);
    int runs = 0;
    Scheduler scheduler(search, [&] { return ++runs; });
    const std::array right{50, 40, 90, 30, 20, 80, 10, 15};
    while (const std::optional<Work> work = scheduler.next())
      scheduler.finish(*work, result_of(right[work->trial]));
    scheduler.close();
    std::vector<size_t> folds;
    for (const Trial& trial : search.trials) folds.push_back(trial.results.size());
    QCOMPARE(folds, (std::vector<size_t>{4, 2, 4, 1, 1, 4, 1, 1}));
    QCOMPARE(best_trial(search), 2);
    QCOMPARE(search.trials[3].state, TrialState::Stopped);
  }

  void workers_get_different_folds_and_a_weak_training_stops() {
    SearchState folded = empty_search(1, 3);
    Scheduler dealer(folded, [] { return 1; });
    for (int fold = 0; fold < 3; ++fold) QCOMPARE(dealer.next().value_or(Work{.fold = kNone}).fold, fold);
    QVERIFY(!dealer.next() && dealer.busy());

    SearchState search = empty_search(4, 1);
    Scheduler scheduler(search, [] { return 1; });
    while (scheduler.next()) continue;
    QVERIFY(scheduler.passes(1, 0, 0.8) && scheduler.passes(2, 0, 0.7));
    QVERIFY(!scheduler.passes(3, 0, 0.6));
    QVERIFY(scheduler.passes(0, 0, 0.1));
  }

  void the_paired_test_agrees_with_the_binomial() {
    SearchState search = empty_search(2, 1);
    search.trials = {{.state = TrialState::Finished, .results = {result_of(80)}},
                     {.state = TrialState::Finished, .results = {result_of(83)}}};
    // Three samples differ, all one way: one in eight.
    HONE_NEAR(lead_of(search, 1).p_value, 0.125, 0.01);
    HONE_CONTAINS(describe_verdict(search).at(1), "may be noise");
    search.trials[1].results = {result_of(86)};
    QVERIFY(lead_of(search, 1).is_real());
    search.trials.resize(9);
    HONE_NEAR(lead_of(search, 1).p_value, 8.0 / 64, 0.03);
    // Wilson's interval for 80 of 100 is 0.711 to 0.867.
    const Standing standing = standing_of(search, search.trials[0]);
    QVERIFY(standing.low <= 0.7112 && standing.low > 0.70 && standing.high >= 0.8666 && standing.high < 0.885);
  }

  void bounds_are_read_as_people_type_them() {
    for (const char* text : {"peak-lr=1e-4..1e-2", " --Peak-LR = 0.01 .. 0.0001 "}) {
      const Dimension bound = parse_bound(text);
      QVERIFY(bound.setting == "peak-lr" && bound.low == 1e-4 && bound.high == 1e-2);
    }
    QCOMPARE(parse_bound("precision=Int8 | float16").choices, (std::vector<std::string>{"int8", "float16"}));
    HONE_REFUSES(parse_bound("length"), "length=1..3");
    HONE_REFUSES(parse_bound("depth=0..2"), "depth");
    HONE_REFUSES(parse_bound("val-split=0.1..0.3"), "cannot vary");
    HONE_REFUSES(parse_bound("precision=int8..same"), "no range");
  }

  void a_variation_changes_only_its_own_part_of_the_recipe() {
    const Workshop shop;
    const Recipe usual = blob_task(shop).spec.recipe;
    const Recipe varied = blob_task(shop, {{"peak-lr", "0.02"}, {"length", "2"}}).spec.recipe;
    QCOMPARE(varied.stages.size(), usual.stages.size());
    QCOMPARE(varied.main_stage().learning_rate, 0.02F);
    QCOMPARE(varied.main_stage().epochs, 2 * usual.main_stage().epochs);
    QCOMPARE(varied.main_stage().schedule, usual.main_stage().schedule);
    QCOMPARE(blob_task(shop, {{"depth", "0.5"}}).spec.recipe.main_stage().trainable, std::vector{1});
    HONE_REFUSES(blob_task(shop, {{"peak-lr", "0.02"}, {"lr", "0.1"}}), "peak-lr");
  }

  void folds_part_the_samples_and_keep_groups_together() {
    const Workshop shop;
    std::string table = "who,a,b,kind\n";
    for (int row = 0; row < 90; ++row)
      table += fmt::format("p{},{},{},{}\n", row / 5, row, row % 7, row % 2 ? "x" : "y");
    Net net({1, 2});
    net.dense(2).softmax();
    Flags flags{{"targets", "kind"}, {"group", "who"}, {"folds", "6"}};
    QCOMPARE(shop.task(net, shop.write("table.csv", table), flags).spec.recipe.folds, 6);
    std::vector<int> held_out;
    for (int fold = 1; fold <= 6; ++fold) {
      flags["fold"] = std::to_string(fold);
      const Setup task = shop.task(net, shop / "table.csv", flags);
      for (const int sample : task.validation.indices) {
        held_out.push_back(sample);
        QVERIFY(std::ranges::none_of(task.train.indices, [&](int other) { return other / 5 == sample / 5; }));
      }
    }
    QCOMPARE(held_out.size(), 90);
    QCOMPARE(std::set(held_out.begin(), held_out.end()).size(), 90);
    flags["folds"] = "19";
    HONE_REFUSES(shop.task(net, shop / "table.csv", flags), "only 18 groups");
  }

  void the_winner_trains_on_all_and_the_test_data_steers_nothing() {
    const Workshop shop;
    Search job = blob_search(shop, {{"folds", "3"}, {"epochs", "4"}, {"threads", "1"}});
    const Searched plain = searched(job);
    QVERIFY(plain.state.finished && plain.state.trials[0].settings.given().empty());
    QCOMPARE(plain.last.setup->train.size(), 300);
    QCOMPARE(plain.last.report.samples, 300);
    QCOMPARE(plain.last.report.basis, Basis::OutOfFold);
    for (const Trial& trial : plain.state.trials) QVERIFY(!trial.settings.has(keys::length));
    QCOMPARE(open_project(job.project).runs.size(), 5);

    const Bytes file = read_file(job.output);
    job.settings.set(keys::test, write_blobs(shop / "test.npz", {9, 9, 9}, 4));
    const Searched tested = searched(job);
    QCOMPARE(tested.last.report.test.value().evaluation.samples, 27);
    QVERIFY(read_file(job.output) == file);
    QVERIFY(!read_run(run_path(job.project, tested.state.trials[0].run), 0).settings.has(keys::test));
  }

  void the_winner_blends_as_far_as_its_trial_did() {
    const Workshop shop;
    Search job = blob_search(shop, {});
    // A model that knows the data loses nothing by going back.
    shop.tune(prepare(job.settings));
    std::filesystem::rename(shop / "tuned.tflite", job.settings.model);
    job.trials = 1;
    const Searched found = searched(job);
    QVERIFY(found.state.trials[0].results.at(0).blended > 0);
    QCOMPARE(found.last.setup->train.size(), 300);
    QCOMPARE(read_spec(run_path(job.project, 2)).spec.recipe.stages.back().blend,
             found.state.trials[0].results[0].blended);
  }

  void a_regression_is_searched_by_its_loss() {
    const Workshop shop;
    Search job = blob_search(shop, {{"folds", "2"}, {"epochs", "3"}}, 1);
    std::string table = "a,b,c,d,y\n";
    for (int row = 0; row < 80; ++row)
      table += fmt::format("{},{},{},1,{}\n", row / 80.0, row % 3, row % 5, row / 40.0);
    job.settings.set(keys::data, shop.write("table.csv", table));
    job.settings.set(keys::targets, "y");
    const SearchState search = searched(job).state;
    QCOMPARE(search.headline, "loss");
    for (const Trial& trial : search.trials) {
      if (trial.state == TrialState::Finished)
        QVERIFY(shown_score(search, search.trials[search.winner]) <= shown_score(search, trial));
    }
  }

  void the_file_keeps_within_its_limit() {
    const Workshop shop;
    Search job = blob_search(shop, {{"epochs", "3"}});
    job.most_bytes = 100;
    HONE_REFUSES(searched(job), "may have 100 bytes");
    job.most_bytes = static_cast<int64_t>(file_size(job.settings.model)) * 2 / 3;
    const SearchState search = searched(job).state;
    QVERIFY(search.winner > 0 && search.trials[0].state == TrialState::Finished);
    QVERIFY(static_cast<int64_t>(file_size(job.output)) <= job.most_bytes);
    QVERIFY(search.bytes_of(search.trials[size_front(search).front()]) <= job.most_bytes);
  }

  void a_stopped_search_carries_on_and_another_is_refused() {
    const Workshop shop;
    Search job = blob_search(shop, {{"epochs", "3"}});
    Controls controls;
    const SearchState stopped = search(job, controls,
                                       {.trained =
                                            [&](const SearchState&, int trial) {
                                              if (trial == 1) controls.stop();
                                            }})
                                    .state;
    QVERIFY(!stopped.finished && !exists(job.output));
    Search other = job;
    other.resume = true;
    other.settings.set(keys::batch, "7");
    HONE_REFUSES(searched(other), "other settings");
    std::vector<int> trained;
    Controls fresh;
    QVERIFY(search(job, fresh, {.trained = [&](const SearchState&, int trial) { trained.push_back(trial); }})
                .state.finished);
    QCOMPARE(trained, (std::vector{2, 3}));
    shop.write("project/search.json", R"({"version": 2, "folds": 0})");
    HONE_REFUSES(searched(job), "search.json");
  }
};

QTEST_GUILESS_MAIN(SearchTest)
#include "engine/runs/project.h"
#include "search_test.moc"
