// Training and scoring on sound, and models that stream.
#include <set>
#include "engine/data/sound/sounds.h"
#include "engine/format/file.h"
#include "engine/format/front_end_entry.h"
#include "engine/format/model_file.h"
#include "engine/jobs/convert.h"
#include "engine/jobs/listen.h"
#include "engine/jobs/prepare.h"
#include "engine/jobs/score.h"
#include "engine/plan/selection.h"
#include "tests/jobs/workshop.h"
#include "tests/support/sounds.h"

using namespace hone;
using namespace hone::testing;

namespace {

using Words = std::vector<std::string>;

Path save(const Workshop& shop, const Model& model) {
  write_file(shop / "model.tflite", serialize_model(model));
  return shop / "model.tflite";
}

Setup keyword_task(const Workshop& shop, const Flags& flags) {
  return prepare(shop.settings(save(shop, build_keyword_model(49, 10, 5)),
                               write_whistles(shop / "clips", {"up", "down", "level"}, 3, 6), flags));
}

Setup wake_task(const Workshop& shop, Flags flags) {
  flags["positive"] = "Up";
  return prepare(shop.settings(save(shop, build_streaming_model()),
                               write_whistles(shop / "clips", {"up", "down", "level"}, 3, 6), flags));
}

const Flags kQuick{{"epochs", "60"}, {"lr", "0.02"}, {"train", "all"}, {"val-split", "0"}};

}  // namespace

class SoundTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void a_new_head_learns_words_and_silence_and_records_its_front_end() {
    const Workshop shop;
    Flags flags = kQuick;
    flags["band-range"] = "100,3500";
    flags["input-mean"] = "-5";
    const Setup task = keyword_task(shop, flags);
    QCOMPARE(task.classes(), (Words{"down", "level", "up", "silence"}));
    QCOMPARE(read_front_end_entry(shop.tune(task)).text(keys::band_range), "100,3500");
    write_sound(shop / "clips/silence/zeros.wav", std::vector<float>(kSoundRate));
    const Scored scored = score_model(shop.settings(shop / "tuned.tflite", shop / "clips"));
    HONE_CONTAINS(joined(scored.setup.remarks.notes),
                  "from 100 to 3500 Hz, as ln(band + 1e-06). The model's metadata says so");
    QVERIFY(scored.setup.train.normalization == task.train.normalization);
    HONE_NEAR(scored.evaluation.score["mean_recall"], 1, 0.05);
    QCOMPARE(std::get<OneClass>(predict_sound(scored.setup, whistle("up", 1, 0, 48000), 48000)).index, 2);
  }

  void known_silence_and_unknown_stay_and_speakers_are_held_out_whole() {
    const Workshop shop;
    const Setup task =
        keyword_task(shop, {{"labels", shop.write("old.txt", "_silence_\n_unknown_\na\nb\nc\n").string()}});
    QCOMPARE(task.classes(), (Words{"down", "level", "up", "_silence_", "_unknown_"}));
    QCOMPARE(task.spec.recipe.folds, 3);
    const Examples train = task.training().train;
    std::map<std::string, std::set<int>> turns;
    for (const int clip : train.indices) {
      const std::string name = train.dataset->name(clip);
      turns[name.starts_with("made-up") ? name.substr(0, 9) : name.substr(name.find("voice"), 6)].insert(
          train.turns[clip]);
    }
    QCOMPARE(turns.size(), 5);
    QCOMPARE(turns["made-up s"], std::set{-1});
    QCOMPARE(turns["made-up w"], (std::set{-4, -3, -2, -1}));
    for (const char* speaker : {"voice0", "voice1", "voice2"}) QCOMPARE(turns[speaker].size(), 1);
  }

  void a_wrong_guess_of_the_front_end_is_mended_where_the_classes_are_known() {
    const Workshop shop;
    Flags flags = kQuick;
    flags["front-end"] = "micro";
    Model model = shop.tune(keyword_task(shop, flags));
    std::erase_if(model.metadata, [](const NamedBytes& entry) { return entry.name == "HONE_FRONT_END"; });
    const Setup mended = prepare(shop.settings(save(shop, model), shop / "clips"));
    QCOMPARE(mended.chosen.text(keys::front_end), "micro");
    HONE_NEAR(evaluate(mended, mended.model.graph(), mended.train).score.accuracy(), 1, 0.1);
    const Scored told = score_model(shop.settings(shop / "model.tflite", shop / "clips"));
    HONE_CONTAINS(joined(told.setup.remarks.warnings), "% with --front-end micro");
    QVERIFY(told.evaluation.score.accuracy() < 0.7);
  }

  void a_long_clip_gets_the_mean_of_its_windows() {
    const Workshop shop;
    std::vector<float> samples(size_t{3} * kSoundRate);
    std::ranges::copy(whistle("up"), samples.begin() + 20000);
    write_sound(shop / "long/1/a.wav", samples);
    const Scored scored = score_model(shop.settings(save(shop, build_keyword_model(49, 10, 2)), shop / "long"));
    const Setup& task = scored.setup;
    const std::vector<float> windows = predict(task, task.model.graph().outputs, task.train.by_window());
    QCOMPARE(windows.size(), 2 * 6);
    double mean = 0;
    for (size_t window = 0; window < 6; ++window) mean += windows[2 * window + 1] / 6;
    QCOMPARE(scored.evaluation.samples, 1);
    HONE_NEAR(scored.evaluation.score.loss, -std::log(mean), 1e-4);
    HONE_NEAR(predict(task, task.model.graph().outputs, task.train)[1], mean, 1e-5);
  }

  void the_window_of_a_streaming_model_gives_what_its_last_call_does() {
    const Workshop shop;
    const Path model = save(shop, build_streaming_model(3));
    constexpr int kCalls = 25;
    constexpr int kWindow = 75;
    std::vector<std::vector<float>> calls(kCalls, std::vector<float>(160));
    std::vector<float> all;
    Random random(1);
    for (std::vector<float>& call : calls) {
      for (float& value : call) all.push_back(value = random.uniform(0, 26));
    }
    const auto outputs = [&](const std::vector<std::vector<float>>& rows) {
      const Setup task =
          set_up_scoring(shop.settings(model, write_arrays(shop / "x.npz", {{"x", rows}})), TargetUse::Ignored);
      return predict(task, task.model.graph().outputs, task.train);
    };
    const std::vector<float> streamed = outputs(calls);
    HONE_NEAR(distance(std::span(streamed).last(3), outputs({{all.end() - kWindow * 40L, all.end()}})), 0, 1e-5);
    QVERIFY(distance(std::span(streamed).last(3), std::span(streamed).first(3)) > 1e-2);
  }

  void a_streaming_model_learns_a_word_and_keeps_its_graph() {
    const Workshop shop;
    const Setup task = wake_task(shop, kQuick);
    const Model tuned = shop.tune(task);
    QVERIFY(tuned.graph().operations == task.file.graph().operations && tuned.graphs[1] == task.file.graphs[1]);
    // Three of the word in a recording that should have none, of half a minute.
    std::vector<float> samples(size_t{30} * kSoundRate);
    for (const int second : {5, 15, 25})
      std::ranges::copy(whistle("up", 1), samples.begin() + long{second} * kSoundRate);
    const Score clean = score_model(shop.settings(shop / "tuned.tflite", shop / "clips")).evaluation.score;
    HONE_NEAR(clean["average_precision"], 1, 0.02);
    write_sound(shop / "day/radio/a.wav", samples);
    const OutputResult day =
        score_model(shop.settings(shop / "tuned.tflite", shop / "day")).evaluation.outputs.front();
    const AtCutoff& at = *std::ranges::find(day.cutoffs, clean["cutoff"], &AtCutoff::cutoff);
    HONE_NEAR(at.false_accepts_per_hour, 360, 0.01);
  }

  void a_stopped_run_on_a_stream_resumes_to_the_same_bits_and_cutoff() {
    const Workshop shop;
    Setup task = wake_task(shop, {{"epochs", "9"}});
    QCOMPARE(task.spec.recipe.folds, 3);
    task.spec.recipe.stages.back().echoes = 4;
    const StoredRun stopped = run_in_project(shop, task, [](const Snapshot& snapshot, Controls& controls) {
      if (snapshot.epoch >= 5) controls.stop();
    });
    QCOMPARE(stopped.ending, Ending::Stopped);
    const Outcome resumed = resume(stopped.folder);
    const Outcome whole = run(task);
    QVERIFY(resumed.graph == whole.graph);
    for (const char* metric : {"cutoff", "false_accepts_per_hour"})
      QCOMPARE(resumed.curves.epochs.back().validation[metric], whole.curves.epochs.back().validation[metric]);
    // The file alone knows its word and its cutoff.
    export_run(read_run(stopped.folder, 0), {}, shop / "tuned.tflite");
    QCOMPARE(read_file(shop / "tuned.labels.txt").text(), "up\n");
    remove(shop / "tuned.labels.txt");
    QCOMPARE(score_model(shop.settings(shop / "tuned.tflite", shop / "clips")).evaluation.score["cutoff"],
             whole.kept_score["cutoff"]);
  }

  void what_a_streaming_model_cannot_do_is_named() {
    const Workshop shop;
    HONE_REFUSES(wake_task(shop, {{"precision", "int8"}}), "keeps its precision");
    HONE_REFUSES(prepare(shop.settings(shop / "model.tflite", shop / "clips")), "--positive");
    HONE_REFUSES(prepare(shop.settings(shop / "model.tflite", shop / "clips", {{"positive", "left"}})),
                 "none of the data's");
    // Its first variable keeps the oldest rows, and not the newest.
    Model stuck = build_streaming_model();
    const auto slice = std::ranges::find(stuck.graph().operations, "STRIDED_SLICE", &Operation::type);
    slice->inputs[1] = stuck.graph().add(int_constant("", {4}, {0, 0, 0, 0}));
    slice->inputs[2] = stuck.graph().add(int_constant("", {4}, {1, 3, 1, 40}));
    slice->options.set("end_mask", 0);
    const Settings settings = shop.settings(save(shop, stuck), shop / "clips", {{"positive", "up"}});
    HONE_REFUSES(prepare(settings), "equals no network over a window");
    QCOMPARE(score_model(settings).evaluation.samples, 54);
  }

  void a_filter_bank_of_convolutions_never_trains() {
    Net net({1, 4000});
    net.reshape({1, 40, 1, 100}).convolution(16, 1).then("SQUARE").convolution(8, 1).then("LOG");
    net.convolution(4, 1, "RELU").mean().dense(2);
    QCOMPARE(select_operators(compile(net.graph(), {}), "all"), (std::vector{5, 7}));
  }

  void a_recording_is_cut_to_its_loudest_second_and_replaces_nothing() {
    const Workshop shop;
    std::vector<float> samples(size_t{3} * kSoundRate);
    std::ranges::copy(whistle("up"), samples.begin() + 30000);
    const Path first = save_clip(shop / "own", "up", "Ann", samples, kSoundRate, 1);
    QVERIFY(save_clip(shop / "own", "up", "Ann", samples, kSoundRate, 1) != first);
    const std::vector<float> wanted(samples.begin() + 32400 - 8000, samples.begin() + 32400 + 8000);
    const auto saved =
        std::make_shared<const Recording>(first, kSoundRate, std::make_shared<std::atomic<int64_t>>(0));
    const Clip clip = Clip::of(saved, 0, saved->length());
    QCOMPARE(clip.length, kSoundRate);
    HONE_NEAR(static_cast<double>(clip.loud_until), static_cast<double>(Clip::of(wanted).loud_until), 20);
    HONE_REFUSES(save_clip(shop / "own", "../up", "Ann", samples, kSoundRate, 1), "without slashes");
    HONE_REFUSES(save_clip(shop / "own", "up", "Ann", std::vector<float>(9), kSoundRate, 1), "muted");
  }
};

QTEST_GUILESS_MAIN(SoundTest)
#include "sound_test.moc"
