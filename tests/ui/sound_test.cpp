// Sound in the window: clips, recording, and a wake word's cutoff.
#include <QAudioDevice>
#include <QLabel>
#include <QMediaDevices>
#include <QSlider>

#include "engine/format/file.h"
#include "engine/format/model_file.h"
#include "tests/support/sounds.h"
#include "tests/ui/driver.h"
#include "ui/charts/chart.h"
#include "ui/data/sample_view.h"
#include "ui/sound/record_dialog.h"
#include "ui/sound/spectrogram.h"
#include "ui/style/widgets.h"

using namespace hone;
using namespace hone::testing;
using namespace hone::ui;

namespace {

void open_wake_word(Driver& studio, const Home& home) {
  write_file(home / "model.tflite", serialize_model(build_streaming_model()));
  for (const Path& path : {home / "model.tflite", write_whistles(home / "clips", {"up", "other"}, 3, 4)}) {
    studio.drop(path);
    studio.settle();
  }
}

}  // namespace

class SoundTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void a_rising_whistle_rises_in_its_spectrogram() {
    const QImage image = spectrogram(whistle("up"), kSoundRate);
    const auto height_at = [&](int x) {
      int best = 0;
      for (int y = 0; y < image.height(); ++y)
        best = qGray(image.pixel(x, y)) > qGray(image.pixel(x, best)) ? y : best;
      return image.height() - best;
    };
    QVERIFY(height_at(image.width() * 3 / 4) > height_at(image.width() / 4) + 15);
  }

  void clips_play_and_are_recorded_or_the_window_says_why_not() {
    const Home home;
    Driver studio;
    open_wake_word(studio, home);
    studio.tab("Data");
    studio.click("Play Augmented");
    QCOMPARE(studio.shows("Sound problem"), QMediaDevices::defaultAudioOutput().isNull());
    studio.in_dialog([&] {
      if (QMediaDevices::defaultAudioInput().isNull()) {
        studio.click("Record");
        QCOMPARE(studio.text("Recording"), "This computer has no microphone.");
      }
      auto* dialog = studio.window.findChild<RecordDialog*>();
      studio.choose("Class of the clip", "up");
      dialog->save(whistle("up", 5, 0, 48000), 48000);
      dialog->save(whistle("up", 5, 1, 48000), 48000);
      studio.click("Discard Clip");
      studio.click("Done");
    });
    studio.click("Record…");
    QVERIFY(eventually([&] { return studio.document.task()->train.dataset->size() == 25; }));
    QVERIFY(exists(home / "clips/up/me_nohash_0.wav"));
  }

  void a_cutoff_is_chosen_on_its_curve() {
    const Home home;
    Driver studio;
    open_wake_word(studio, home);
    studio.document.set(keys::epochs, "6");
    studio.settle();
    studio.train();
    studio.tab("Results");
    const OutputResult& result = studio.review.result()->after.outputs.front();
    auto& slider = studio.find<QSlider>("Cutoff");
    QCOMPARE(result.cutoffs[slider.value()].cutoff, result.score["cutoff"]);
    slider.setValue(0);
    HONE_CONTAINS(studio.text("At this cutoff").toStdString(),
                  "Above 0.01, " + describe_cutoff(result.cutoffs.front()));
    QCOMPARE(studio.find<SampleView>("Scored samples").samples().rowCount(),
             std::lround(12 * (1 - result.cutoffs.front().recall + result.cutoffs.front().false_accept_rate)));
    QCOMPARE(studio.find<Chart>("Recall by false accepts per hour").lines().front().points.size(), 99);
    studio.click("Listen Live");
    QVERIFY(studio.shows("Prediction"));
    studio.click("Listen Live");
    const Notice& answer = studio.find<Notice>("Prediction");
    const QString before = answer.text();
    studio.drop(write_sound(home / "new.wav", whistle("up")));
    QVERIFY(eventually([&] { return answer.text() != before; }));
    HONE_CONTAINS(answer.text().toStdString(), "new.wav: ");
  }
};

QTEST_MAIN(SoundTest)
#include "sound_test.moc"
