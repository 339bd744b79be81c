// Projects as earlier releases stored them. Never write the files in stored/ anew: they stand for what users have.
// Add a folder for a new format.
#include "engine/format/model_file.h"
#include "engine/jobs/convert.h"
#include "engine/runs/checkpoint_files.h"
#include "engine/runs/spec_file.h"
#include "tests/jobs/workshop.h"

using namespace hone;
using namespace hone::testing;

namespace {

/// The largest distance between the weights of two files' layers.
double weight_distance(const Path& one, const Path& other) {
  const Graph found = read_model(one).graph();
  const Graph wanted = read_model(other).graph();
  double largest = 0;
  for (const Operation& layer : wanted.operations) {
    if (layer.type != "FULLY_CONNECTED") continue;
    for (const int weights : {layer.inputs[1], layer.inputs[2]})
      largest =
          std::max(largest, distance(real_values(found.tensors.at(weights)), real_values(wanted.tensors[weights])));
  }
  return largest;
}

Project copy_stored(const Workshop& shop, const char* version) {
  copy(Path("tests/jobs/stored") / version, shop / "", std::filesystem::copy_options::recursive);
  return open_project(shop / "project");
}

}  // namespace

class StoredTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void the_project_of_version_1_opens_resumes_and_exports() {
    const Workshop shop;
    const Project project = copy_stored(shop, "1");
    QCOMPARE(project.runs.size(), 2);
    const Run& first = project.runs[0];
    const Run& second = project.runs[1];
    QVERIFY(first.name == "First try" && first.state == Run::State::Finished &&
            second.state == Run::State::Stopped);
    QCOMPARE(second.settings.edits.at("sample 3"), "");
    QCOMPARE(read_curves(second.folder).marks.at(0).text, "Learning rate 0.005");
    for (const Run& stored : project.runs) {
      HONE_NEAR(export_run(stored, {}, shop / "best.tflite").written.loss, stored.score.loss, 1e-5);
      QVERIFY(has_spec(stored.folder));
    }
    const OpenedRun opened = open_run(second);
    QCOMPARE(opened.data, FoundData::Same);
    QCOMPARE(read_checkpoint(second.folder, opened.model.graph(), opened.spec_hash).value_or(TrainState()).step, 7);
    export_graph(opened, resume(second.folder).graph, shop / "resumed.tflite");
    HONE_NEAR(weight_distance(shop / "resumed.tflite", shop / "resumed-by-version-1.tflite"), 0, 1e-4);
  }

  void a_run_of_version_1_exports_without_its_data_and_is_migrated_once_it_has_it() {
    const Workshop shop;
    const Run run = copy_stored(shop, "1").runs.front();
    rename(shop / "data.npz", shop / "moved.npz");
    QVERIFY(!export_run(run, {}, shop / "without.tflite").written.measured());
    QVERIFY(!has_spec(run.folder));
    HONE_REFUSES(export_run(run, settings_of({{"precision", "int8"}}), shop / "int8.tflite"), "--data");

    export_run(run, settings_of({{"data", shop / "moved.npz"}}), shop / "with.tflite");
    QVERIFY(read_file(shop / "with.tflite") == read_file(shop / "without.tflite"));
    remove(shop / "moved.npz");
    remove(shop / "model.tflite");
    QCOMPARE(export_run(run, settings_of({{"precision", "int8"}}), shop / "int8.tflite").files.front(),
             shop / "int8.tflite");
  }

  void the_project_of_version_2_opens_resumes_and_exports() {
    const Workshop shop;
    const Project project = copy_stored(shop, "2");
    QCOMPARE(project.runs.size(), 2);
    QVERIFY(project.runs[0].final && project.runs[1].state == Run::State::Stopped);
    const Graph resumed = resume(project.runs[1].folder).graph;
    export_graph(open_run(project.runs[1]), resumed, shop / "resumed.tflite");
    HONE_NEAR(weight_distance(shop / "resumed.tflite", shop / "resumed-by-version-2.tflite"), 0, 1e-4);
    HONE_NEAR(export_run(project.runs[0], {}, shop / "best.tflite").written.loss, project.runs[0].score.loss, 1e-4);

    remove(shop / "table.csv");
    export_run(project.runs[0], {}, shop / "again.tflite");
    QVERIFY(read_file(shop / "again.tflite") == read_file(shop / "exported-by-version-2.tflite"));
  }
};

QTEST_GUILESS_MAIN(StoredTest)
#include "stored_test.moc"
