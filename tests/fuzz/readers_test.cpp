// A short, seeded run of every fuzz target. HONE_SEED draws other changes.
#include <algorithm>

#include "engine/model/error.h"
#include "tests/fuzz/targets.h"

using namespace hone;
using namespace hone::fuzz;

namespace {

Bytes scramble(const Bytes& bytes, Random& random) {
  std::string text(bytes.text());
  const size_t place = random.next() % (text.size() + 1);
  switch (random.integer(0, 7)) {
    case 0: return to_bytes(text.substr(0, place));
    case 1: return to_bytes(text.erase(place, random.integer(1, 8)));
    case 2: return to_bytes(text.insert(random.next() % (text.size() + 1), text.substr(place, 12)));
    default: return to_bytes(text.replace(place, 1, 1, static_cast<char>(random.next())));
  }
}

}  // namespace

class Readers : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void take_or_refuse_changed_files_data() {
    QTest::addColumn<int>("index");
    int index = 0;
    for (const Target& target : all_targets()) QTest::newRow(target.name.c_str()) << index++;
  }

  void take_or_refuse_changed_files() {
    QFETCH(int, index);
    const Target target = all_targets()[index];
    const std::vector<Bytes> seeds = target.seeds();
    for (const Bytes& seed : seeds) QCOMPARE(testing::error_of([&] { target.run(seed); }).c_str(), "no error");

    int taken = 0;
    for (int trial = 0; trial < target.trials; ++trial) {
      Dice dice{Random(qEnvironmentVariableIntValue("HONE_SEED")).fork(trial)};
      dice.scramble = [&](const Bytes& bytes) { return scramble(bytes, dice.random); };
      try {
        Bytes input = seeds[trial % seeds.size()];
        for (int changes = 1 + dice.below(3); changes > 0; --changes) input = target.mutate(input, dice);
        taken += accepts([&] { target.run(input); });
      } catch (const std::exception& fault) {
        QFAIL(fmt::format("trial {}: {}", trial, fault.what()).c_str());
      }
    }
    // Changes that were all refused at the door, or all harmless, would show little.
    QVERIFY2(taken > target.trials / 10 && taken < target.trials, qPrintable(QString::number(taken)));
  }
};

QTEST_GUILESS_MAIN(Readers)
#include "readers_test.moc"
