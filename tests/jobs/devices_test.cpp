// Choosing a device, and what becomes of a run when it fails.
#include "engine/jobs/devices.h"

#include "engine/backends/device_cache.h"
#include "engine/runs/project.h"
#include "tests/jobs/workshop.h"
#include "tests/support/devices.h"

using namespace hone;
using namespace hone::testing;

namespace {

const Flags kFourEpochs{{"train", "all"}, {"epochs", "4"}, {"lr", "0.01"}, {"keep", "last"}, {"val-split", "0.2"}};

/// Makes the device fail when the third epoch is to be validated.
void fail_in_third_epoch(TestDevice& device, const Snapshot& now) {
  if (now.epoch == 3) device.admitting = [](const Plan&) { throw DeviceError("the device is gone"); };
}

double weights_apart(const Graph& one, const Graph& other) {
  const int filter = one.operations[0].inputs[1];
  return distance(real_values(one.tensors[filter]), real_values(other.tensors[filter]));
}

/// While it lives, the cache is empty.
class EmptyCache : public Scratch {
 public:
  EmptyCache() { qputenv("XDG_CACHE_HOME", (*this / "cache").c_str()); }
  ~EmptyCache() { before_.isEmpty() ? qunsetenv("XDG_CACHE_HOME") : qputenv("XDG_CACHE_HOME", before_); }

 private:
  QByteArray before_ = qgetenv("XDG_CACHE_HOME");
};

}  // namespace

class DevicesTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void a_stopped_run_resumes_on_its_own_device_or_on_another() {
    for (const auto& [first, second] :
         {std::pair("opencl", "cpu"), std::pair("cpu", "opencl"), std::pair("opencl", "")}) {
      const Workshop shop;
      Flags flags = kFourEpochs;
      flags["device"] = first;
      const Setup task = blob_task(shop, flags);
      const StoredRun stopped = run_in_project(shop, task, [](const Snapshot& now, Controls& controls) {
        if (now.epoch > 2) controls.stop();
      });
      QVERIFY(stopped.ending == Ending::Stopped);
      const auto recorded = [&](const char* device) {
        return read_file(stopped.folder / "run.json").text().find(std::string("\"device\": \"") + device) !=
               std::string::npos;
      };
      QVERIFY(recorded(first));
      QVERIFY(weights_apart(resume(stopped.folder, settings_of({{"device", second}})).graph, run(task).graph) <
              1e-4);
      QVERIFY(recorded(*second ? second : first));
    }
  }

  void a_device_that_hone_chose_may_fail() {
    const Workshop shop;
    const Setup task = blob_task(shop, kFourEpochs);
    TestDevice device;
    Training training = task.training();
    training.machine.backend = &device;
    Controls controls;
    Curves seen;
    const Observer observer = [&](const Snapshot& now) {
      fail_in_third_epoch(device, now);
      std::ranges::copy(now.added.steps, std::back_inserter(seen.steps));
      std::ranges::copy(now.added.epochs, std::back_inserter(seen.epochs));
      std::ranges::copy(now.added.marks, std::back_inserter(seen.marks));
    };
    const Outcome outcome = train_surviving(training, controls, observer, {}, {});
    QVERIFY(outcome.ending == Ending::Finished && !outcome.backend);
    QVERIFY(weights_apart(outcome.graph, run(task).graph) < 1e-4);
    QCOMPARE(seen.epochs.size(), 5);
    QCOMPARE(seen.steps.size(), outcome.curves.steps.size());
    QCOMPARE(seen.marks.size(), 1);
    QCOMPARE(seen.marks[0].step, seen.epochs[2].step);
    QCOMPARE(seen.marks[0].text, "the device is gone. Carrying on with the processor");
  }

  void a_device_that_the_user_chose_loses_one_epoch_even_without_a_project() {
    const Workshop shop;
    qputenv("TMPDIR", (shop / "").c_str());
    Setup task = blob_task(shop, kFourEpochs);
    const Graph unbroken = run(task).graph;
    TestDevice device;
    task.machine = {.backend = &device};
    const std::string message = error_of([&] {
      Controls controls;
      fine_tune({.settings = task.settings, .ready = std::make_shared<const Setup>(task)}, controls,
                {.observer = [&](const Snapshot& now) { fail_in_third_epoch(device, now); }});
    });
    qunsetenv("TMPDIR");
    const std::string lead =
        "the device is gone. --device cpu does without it. The training is kept. It can be resumed from the "
        "project ";
    QVERIFY2(message.starts_with(lead), message.c_str());
    const Path folder = Path(message.substr(lead.size())) / "runs/1";
    QCOMPARE(read_curves(folder).epochs.back().epoch, 2);
    QVERIFY(weights_apart(resume(folder).graph, unbroken) < 1e-4);
  }

  void only_a_long_run_is_worth_a_device() {
    const Workshop shop;
    Training training = blob_task(shop, kFourEpochs).training();
    QVERIFY(!is_worth_a_device(training));
    training.machine.threads = 1;
    training.recipe.stages.back().epochs = 1'000'000'000;
    QVERIFY(is_worth_a_device(training));
  }

  void devices_are_timed_once_and_one_that_fails_is_not_chosen() {
    const Workshop shop;
    const Training training = blob_task(shop, kFourEpochs).training();
    TestDevice device;
    const Backend* const candidates[]{&device};
    const EmptyCache cache;
    int trials = 0;
    device.admitting = [&](const Plan&) {
      if (++trials == 1) throw DeviceError("it is busy");
    };
    const DeviceChoice refused = fastest_backend(training, candidates);
    QVERIFY(!refused.backend);
    QCOMPARE(refused.failure, "it is busy, so it is not used");
    const Backend* chosen = fastest_backend(training, candidates).backend;
    QCOMPARE(fastest_backend(training, candidates).backend, chosen);
    QCOMPARE(trials, 2);
  }

  void a_compiled_program_is_cached_and_used_again() {
    const EmptyCache cache;
    Net net({1, 1});
    const Graph graph = net.then("NEG").graph();
    std::vector<std::filesystem::file_time_type> written;
    for (int round = 0; round < 2; ++round) {
      const TestDevice device({.caches_programs = true});
      Executor executor(compile(graph, {.backend = &device}));
      Batch batch(executor.plan(), true);
      batch.size = 1;
      batch.input(0)[0] = 3;
      executor.forward(batch);
      QCOMPARE(batch.output(0)[0], -3);
      written.push_back(last_write_time(cache / "cache/hone/devices"));
    }
    QVERIFY(written[0] == written[1]);
  }

  void the_cache_tells_drivers_apart_and_ignores_damage() {
    const EmptyCache cache;
    const DeviceFacts facts{.name = "A", .driver = "1"};
    remember(facts, "key", to_bytes("value"));
    QCOMPARE(recall(facts, "key")->text(), "value");
    QVERIFY(!recall({.name = "A", .driver = "2"}, "key"));
    const Path entry = *std::filesystem::directory_iterator(cache / "cache/hone/devices");
    resize_file(entry, file_size(entry) - 1);
    QVERIFY(!recall(facts, "key"));
  }
};

QTEST_GUILESS_MAIN(DevicesTest)
#include "devices_test.moc"
