#include "engine/data/split.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "engine/data/groups.h"
#include "engine/model/random.h"
#include "tests/data/helpers.h"

using namespace hone;
using namespace hone::testing;

namespace {

using Indices = std::vector<int>;

Indices first(size_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

Dataset distinct(size_t count) {
  Dataset dataset{.inputs = samples_in_memory({1}, Floats(count))};
  for (size_t index = 0; index < count; ++index) dataset.hashes.push_back(index);
  return dataset;
}

/// Recordings of 20 windows of 8 rows, at a stride of 2.
Dataset recordings(int count) {
  Dataset dataset = distinct(size_t{20} * count);
  for (const int window : first(dataset.size())) {
    const int start = window / 20 * 100 + window % 20 * 2;
    dataset.groups.push_back(window / 20);
    dataset.rows.emplace_back(start, start + 8);
  }
  return dataset;
}

}  // namespace

class SplitTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void a_sample_keeps_its_side_as_others_come_and_go() {
    for (const int seed : first(20)) {
      Dataset all = distinct(300);
      Random(seed).shuffle(all.hashes);
      Dataset fewer = distinct(200);
      fewer.hashes.assign(all.hashes.begin() + 100, all.hashes.end());
      Indices wanted;
      for (const int sample : split_dataset(all, first(300), {}, 0.2, seed).validation) {
        if (sample >= 100) wanted.push_back(sample - 100);
      }
      QCOMPARE(split_dataset(fewer, first(200), {}, 0.2, seed).validation, wanted);
      std::erase(wanted, 199);
      QCOMPARE(split_dataset(fewer, first(199), {}, 0.2, seed).validation, wanted);
    }
  }

  void every_class_gives_about_its_share_and_the_seed_decides() {
    Indices classes(100, 0);
    classes.resize(120, 1);
    classes.resize(122, 2);
    const auto split = [&](uint64_t seed) { return split_dataset(distinct(122), first(122), classes, 0.15, seed); };
    double large = 0;
    for (const int seed : first(200)) {
      std::map<int, int> counts = count_classes(split(seed).validation, classes);
      QVERIFY(counts[1] >= 1 && counts[1] <= 7 && counts[2] == 1);
      large += counts[0];
    }
    HONE_NEAR(large / 200, 15, 0.75);
    QCOMPARE(split(1).warnings, Names{});
    QCOMPARE(split(1).validation, split(1).validation);
    QVERIFY(split(1).validation != split(2).validation);
  }

  void folds_keep_groups_whole_and_share_out_each_class() {
    Indices classes(30, 0);
    classes.resize(42, 1);
    const Dataset dataset = join_groups(distinct(42), {{0, 1}, {2, 1}, {30, 31}});
    const Indices turns = deal_turns(dataset, first(42), classes, 1);
    QVERIFY(turns[0] == turns[1] && turns[1] == turns[2] && turns[30] == turns[31]);
    Indices counts(6);
    for (const int sample : first(42)) ++counts[3 * classes[sample] + turns[sample] % 3];
    QCOMPARE(counts, (Indices{12, 9, 9, 3, 5, 4}));
    HONE_NEAR(effective_count(find_groups(dataset, first(42))), 42.0 * 42 / (9 + 4 + 37), 1e-9);
  }

  void duplicates_stay_together_and_no_sample_is_lost() {
    for (const int seed : first(50)) {
      Random random(seed);
      Dataset dataset = distinct(80);
      for (uint64_t& hash : dataset.hashes) hash = random.integer(0, 40);
      const Split split = split_dataset(dataset, first(70), {}, 0.3, seed);
      Indices all;
      std::ranges::merge(split.train, split.validation, std::back_inserter(all));
      QCOMPARE(all, first(70));
      QVERIFY(!split.validation.empty() && split.validation.size() <= 42);
      std::set<uint64_t> trained;
      for (const int sample : split.train) trained.insert(dataset.hashes[sample]);
      for (const int sample : split.validation) QVERIFY(!trained.contains(dataset.hashes[sample]));
    }
  }

  void duplicates_conflicts_and_small_classes_are_named() {
    Dataset dataset = distinct(7);
    dataset.hashes = {0, 0, 1, 1, 2, 3, 4};
    const Names warnings = split_dataset(dataset, first(7), {0, 0, 0, 1, 1, 1, 9}, 0.3, 1).warnings;
    HONE_CONTAINS(joined(warnings), R"(1 duplicate, such as "sample 0" and "sample 1")");
    HONE_CONTAINS(joined(warnings), R"(conflicting labels, such as "sample 2" and "sample 3")");
    HONE_CONTAINS(joined(warnings), R"(to validate: "9")");
  }

  void recordings_stay_whole() {
    const Split split = split_dataset(recordings(3), first(60), {}, 0.15, 1);
    QCOMPARE(split.train.size(), 40U);
    QCOMPARE(split.validation.size(), 20U);
    QCOMPARE(split.validation.front() / 20, split.validation.back() / 20);
  }

  void a_lone_recording_is_split_in_time_with_a_gap() {
    const Split split = split_dataset(recordings(1), first(20), {}, 0.2, 1);
    QCOMPARE(split.train, first(13));
    QCOMPARE(split.validation, (Indices{16, 17, 18, 19}));

    Indices classes(20, 0);
    classes.resize(40, 1);
    QCOMPARE(split_dataset(recordings(2), first(40), classes, 0.1, 1).validation, (Indices{18, 19, 38, 39}));
  }

  void a_recording_too_short_to_split_is_all_for_training() {
    const Split split = split_dataset(recordings(1), first(4), {}, 0.2, 1);
    QCOMPARE(split.train, first(4));
    HONE_CONTAINS(joined(split.warnings), "too few independent samples");
  }

  void a_share_of_zero_sets_nothing_aside() {
    QCOMPARE(split_dataset(distinct(9), first(9), {}, 0, 1).train, first(9));
    HONE_REFUSES(split_dataset(distinct(9), first(9), {}, 1, 1), "below 1");
  }

  void separate_validation_data_is_checked_for_repeats() {
    Dataset validation = distinct(3);
    validation.hashes = {50, 4, 60};
    HONE_CONTAINS(joined(check_overlap(distinct(5), validation)), "1 of the 3 samples");
    QCOMPARE(check_overlap(distinct(4), validation), Names{});
  }
};

QTEST_GUILESS_MAIN(SplitTest)
#include "split_test.moc"
