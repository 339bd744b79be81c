// Reading sounds, and what the model then receives.
#include "engine/data/sound/sounds.h"

#include <cmath>

#include "engine/data/sound/speakers.h"
#include "engine/data/transforms/transform.h"
#include "engine/format/file.h"
#include "tests/data/helpers.h"
#include "tests/support/sounds.h"

using namespace hone;
using namespace hone::testing;

namespace {

const Ports kWaveform{.input = {1, kSoundRate}, .output = {1, 3}};

Floats tone(double hertz, double seconds, int rate) {
  Floats samples(std::lround(seconds * rate));
  for (size_t at = 0; at < samples.size(); ++at)
    samples[at] = static_cast<float>(0.5 * std::sin(2 * std::numbers::pi * hertz * static_cast<double>(at) / rate));
  return samples;
}

std::vector<std::pair<int64_t, int64_t>> stretches(const Dataset& dataset) {
  std::vector<std::pair<int64_t, int64_t>> found;
  for (const Clip& clip : dataset.sounds->clips()) found.emplace_back(clip.start, clip.length);
  return found;
}

}  // namespace

class SoundsTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void a_short_clip_is_centred_unless_the_user_says_otherwise() {
    const Path file = write_sound(scratch_ / "short.wav", Floats(5, 0.5F));
    Floats wanted(kSoundRate);
    std::fill_n(wanted.begin() + 7997, 5, 0.5F);
    QCOMPARE(open_data({file}, kWaveform).inputs->at(0), wanted);
    std::rotate(wanted.begin(), wanted.begin() + 7997, wanted.end());
    QCOMPARE(open_data({.path = file, .flags = {{"clip-place", "start"}}}, kWaveform).inputs->at(0), wanted);
  }

  void a_long_file_is_resampled_without_seams_and_is_not_kept() {
    const Dataset dataset = open_data({write_sound(scratch_ / "long.wav", tone(440, 70, 22050), 22050)}, kWaveform);
    QCOMPARE(dataset.cached_bytes, 0);
    QCOMPARE(dataset.size(), 1);
    QCOMPARE(dataset.sounds->window_count(0), 145);
    const Floats wanted = tone(440, 70, kSoundRate);
    for (const int first : {8 * kSoundRate - 500, 60 * kSoundRate, 16 * kSoundRate - 500}) {
      Floats found(1000);
      dataset.sounds->clips().front().read(first, found);
      HONE_NEAR(distance(found, std::span(wanted).subspan(first, 1000)), 0, 1e-3);
    }
  }

  void sound_above_half_the_rate_does_not_fold_back() {
    const Dataset dataset =
        open_data({write_sound(scratch_ / "high.wav", tone(12000, 1, 48000), 48000)}, kWaveform);
    HONE_NEAR(dataset.sounds->clips().front().level, 0, 0.005);
  }

  void the_cache_changes_no_value() {
    const Path file = write_sound(scratch_ / "nine.wav", tone(300, 9, 44100), 44100);
    QCOMPARE(all_values(windows_of(open_data({file}, kWaveform)).inputs),
             all_values(windows_of(open_data({.path = file, .cache_bytes = 0}, kWaveform)).inputs));
  }

  void a_damaged_clip_is_skipped_and_named() {
    const Path folder = write_whistles(scratch_ / "damaged", {"up", "down"}, 1, 2);
    scratch_.write("damaged/up/text.FLAC", "no sound");
    write_sound(folder / "up/empty.wav", {});
    write_sound(folder / "up/slow.wav", Floats(10), 10);
    const Dataset dataset = open_data({folder}, kWaveform);
    QCOMPARE(classes_of(dataset), (Names{"down", "down", "up", "up"}));
    HONE_CONTAINS(skipped_of(dataset), "up/text.FLAC: it is damaged");
    HONE_CONTAINS(skipped_of(dataset), "up/empty.wav: it holds no sound");
    HONE_CONTAINS(skipped_of(dataset), "up/slow.wav: its rate of 10 Hz is past the limit");
    QVERIFY(count_refused_mutants({write_sound(scratch_ / "mutant.wav", Floats(20, 0.1F))}, kWaveform) > 20);
  }

  void label_files_are_read_as_people_save_them_data() {
    QTest::addColumn<std::string>("text");
    QTest::newRow("Audacity") << std::string("0.500000\t1.000000\tyes please\n2.000000\t2.250000\tno\n");
    QTest::newRow("decimal commas") << std::string("0,5\t1,0\tyes please\r\n2,0\t2,25\tno\r\n");
    QTest::newRow("frequencies") << std::string("0.5\t1\tyes please\n\\\t100.0\t4000.0\n2\t2.25\tno\n");
    QTest::newRow("typed") << std::string("My labels\nstart end label\n\n2  2.25  no \n0.5 1 yes please");
    QTest::newRow("spreadsheet") << std::string("start,end,label\n0.5,1,yes please\n,,\n2,2.25,no\n");
  }
  void label_files_are_read_as_people_save_them() {
    QFETCH(std::string, text);
    write_sound(scratch_ / "track/Day.wav", tone(440, 4, kSoundRate));
    scratch_.write("track/day.TXT", text);
    const Dataset dataset = open_data({scratch_ / "track"}, kWaveform);
    QCOMPARE(classes_of(dataset), (Names{"yes please", "no"}));
    QCOMPARE(dataset.names.front(), "Day.wav at 0.500 s");
    QVERIFY(stretches(dataset) == (std::vector<std::pair<int64_t, int64_t>>{{8000, 8000}, {32000, 4000}}));
  }

  void bad_labels_are_named_and_gaps_serve_a_trigger() {
    const Path file = write_sound(scratch_ / "bad/day.wav", tone(440, 6, kSoundRate));
    scratch_.write("bad/day.txt", "2\t2\tgo\n9\t10\tgo\n3\t2.5\tgo\n");
    HONE_CONTAINS(skipped_of(open_data({file}, kWaveform)),
                  "line 3 of day.txt: it ends before it starts\nline 2 of day.txt: it lies outside the recording");
    scratch_.write("bad/day.txt", "2\t2\tgo\n");
    const Dataset trigger = open_data({file}, {{1, kSoundRate}});
    QCOMPARE(classes_of(trigger), (Names{"unlabelled", "go", "unlabelled"}));
    QVERIFY(stretches(trigger) ==
            (std::vector<std::pair<int64_t, int64_t>>{{0, 22400}, {24000, 16000}, {41600, 54400}}));
    scratch_.write("bad/day.txt", "1\t2\tgo\n3\tsoon\tgo\n");
    HONE_REFUSES(open_data({file}, kWaveform), "day.txt: line 2 is not a start and an end");
    scratch_.write("bad/day.txt", "# Notes\n2e0\t20E-1\tgo\n");
    QVERIFY(stretches(open_data({file}, {{1, kSoundRate}})) == stretches(trigger));
    scratch_.write("bad/day.txt", "#REF!\t2\tgo\n3\t4\tgo\n");
    HONE_REFUSES(open_data({file}, kWaveform), "day.txt: line 1 is not");
    scratch_.write("bad/day.txt", "n/a\t2\tgo\n3\t4\tgo\n");
    HONE_REFUSES(open_data({file}, kWaveform), "day.txt: line 1 is not");
  }

  void a_list_gives_labels_and_speakers() {
    write_whistles(scratch_ / "listed", {"up"}, 1, 3);
    const Path list = scratch_.write(
        "listed/all.csv",
        "Speaker;File;Word\nAnn;up\\up_voice0_0.wav;b\nBo;up/up_voice0_1.wav;a\nann;up/up_voice0_2.wav;b\n");
    const Dataset dataset = open_data({list}, kWaveform);
    QCOMPARE(classes_of(dataset), (Names{"b", "a", "b"}));
    QCOMPARE(dataset.groups, (std::vector{0, 1, 0}));
    scratch_.write("listed/all.csv", "path,start,end,label\nup/up_voice0_0.wav,0,1,a\nup/up_voice0_0.wav,1,2,b\n");
    HONE_REFUSES(open_data({list}, kWaveform), "line 3 lists another stretch");
  }

  void speakers_are_found_in_the_usual_names() {
    const auto speakers = [&](const Names& names) {
      const Scratch own;
      for (size_t index = 0; index < names.size(); ++index)
        write_sound(own / fmt::format("{}/{}.wav", index / 3, names[index]), Floats(1 + index, 0.1F));
      return find_speakers(open_data({own / ""}, kWaveform).sounds->clips(), std::vector{0, 0, 0, 1, 1, 1});
    };
    const std::vector wanted{0, 0, 1, 0, 1, 1};
    QCOMPARE(speakers({"a1_nohash_0", "a1_nohash_1", "b2_nohash_0", "a1_nohash_0", "b2_nohash_0", "b2_nohash_1"}),
             wanted);
    QCOMPARE(speakers({"0_al_0", "0_al_1", "0_bo_0", "1_al_0", "1_bo_0", "1_bo_1"}), wanted);
    QCOMPARE(speakers({"al_no_0", "al_no_1", "bo_no_0", "al_yes_0", "bo_yes_0", "bo_yes_1"}), wanted);
    QCOMPARE(speakers({"1-7-A", "1-7-B", "1-8-A", "2-5-A", "2-6-A-3", "2-6-B-3"}), (std::vector{0, 0, 1, 2, 3, 3}));
    QCOMPARE(speakers({"a_al_0", "al_nohash_0", "bo_nohash_0", "al_nohash_0", "b_bo_0", "bo_nohash_0"}), wanted);
    QVERIFY(speakers({"no_1", "no_2", "no_3", "yes_1", "yes_2", "yes_3"}).empty());
  }

  void the_front_end_follows_from_the_input_or_is_refused() {
    const Path file = write_sound(scratch_ / "one.wav", whistle("up"));
    const auto chosen = [&](const Shape& input, const Flags& flags = {}) {
      const Settings reading = open_data({.path = file, .flags = flags}, {input}).reading;
      return fmt::format("{} {} {}", reading.text(keys::front_end), reading.text(keys::hop_ms),
                         reading.text(keys::layout));
    };
    QCOMPARE(chosen({1, 49, 10, 1}), "mfcc 20 channels-last");
    QCOMPARE(chosen({1, 13, 99}), "mfcc 10 channels-first");
    QCOMPARE(chosen({1, 1960}), "micro 20 ");
    QCOMPARE(chosen({1, 96, 64, 1}), "log-mel 10 channels-last");
    HONE_REFUSES(chosen({1, 96, 96, 3}), "no waveform and no frames");
    HONE_REFUSES(chosen({1, 49, 10}, {{"coefficients", "13"}}), "do not fill");
    HONE_REFUSES(chosen({1, 49, 10}, {{"band-range", "20,9000"}}), "half the --sample-rate");
  }

  void each_transform_changes_sound_and_follows_from_its_stream() {
    const Dataset dataset = open_data({write_sound(scratch_ / "word.wav", whistle("wobble"))}, {{1, 96, 64}});
    for (const char* name : {"shift", "speed", "gain", "noise", "mask"}) {
      const Augmentation augmentation({name}, dataset);
      const auto changed = [&](uint64_t seed, const std::optional<Random>& lasting = {}) {
        Floats input(size_t{96} * 64);
        augmentation.apply({.input = input, .lasting = lasting}, Random(seed));
        return input;
      };
      QCOMPARE(changed(1), changed(1));
      QVERIFY2(changed(1) != dataset.inputs->at(0) || changed(2) != dataset.inputs->at(0), name);
      // What an echo keeps is what the stream gives afresh.
      const Floats fresh = changed(3, Random(7));
      QCOMPARE(changed(3, Random(7)), fresh);
      changed(3, Random(8));
      QCOMPARE(changed(3, Random(7)), fresh);
    }
    HONE_REFUSES(Augmentation({"flip"}, dataset), "for sound");
  }

 private:
  Scratch scratch_;
};

QTEST_GUILESS_MAIN(SoundsTest)
#include "sounds_test.moc"
