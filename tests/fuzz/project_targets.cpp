// What Hone stores: checkpoints, calibrations, and the JSON and CSV files of projects and runs.
#include "engine/export/finish_model.h"
#include "engine/runs/calibration_file.h"
#include "engine/runs/open_run.h"
#include "engine/settings/command_line.h"
#include "engine/train/checkpoint.h"
#include "engine/train/trainer.h"
#include "tests/fuzz/targets.h"
#include "tests/jobs/workshop.h"

namespace hone::fuzz {
namespace {

/// A small task, and a project in which it was trained.
struct Trained : testing::Workshop {
  Trained() {
    testing::Net net({1, 4});
    net.dense(3, "RELU").dense(3).softmax();
    fitted = task(net, blobs({4, 4, 4}), {{"epochs", "2"}, {"batch", "4"}, {"threads", "1"}, {"lr", "0.01"}});
    testing::run_in_project(*this, fitted);
  }
  Setup fitted;
};

const Trained& trained() {
  static const Trained one;
  return one;
}

/// A fuzzer cannot guess the hash at the end of a checkpoint, so its inputs go without.
Checkpoint decode(const Bytes& body) {
  const uint64_t hash = content_hash(body.span());
  return decode_checkpoint(
      to_bytes(std::string(body.text()).append(reinterpret_cast<const char*>(&hash), sizeof hash)),
      trained().fitted.model.graph());
}

Training two_stages() {
  Training training = trained().fitted.training();
  training.recipe.stages.resize(2, training.recipe.stages.back());
  training.recipe.stages.back().averaged = true;
  return training;
}

void run_checkpoint(const Bytes& body) {
  Controls controls;
  controls.watch();
  const Training training = two_stages();
  run_training(
      training, controls, [](const Snapshot&) {},
      [&](const TrainState& state) {
        encode_checkpoint(state, training.graph, {});
        controls.stop();
      },
      decode(body).state);
}

std::vector<Bytes> checkpoint_seeds() {
  std::vector<Bytes> bodies;
  const Training training = two_stages();
  const auto keep = [&](const TrainState& state) {
    const Bytes file = encode_checkpoint(state, training.graph, {graph_hash(training.graph)});
    bodies.push_back(file.slice(0, file.size() - sizeof(uint64_t)));
  };
  Controls controls;
  run_training(training, controls, {}, [&](TrainState state) {
    keep(state);
    // A field that has its default is not in the file, where no mutation would find it.
    state.epoch_step = state.stale_epochs = 1;
    state.tally = {4, 1, 1};
    state.steered_rate = 0.1F;
    state.steered_trainable = {0, 1};
    keep(state);
  });
  return bodies;
}

Bytes mutate_checkpoint(const Bytes& body, Dice& dice) {
  return dice.one_in(8) ? dice.scramble(body) : dice.overwrite(body, decode);
}

void take_a_step(const Task& task) {
  Controls controls;
  run_training(task.training(), controls, [&](const Snapshot& snapshot) {
    if (snapshot.step > 0) controls.stop();
  });
}

/// Trains for one step with the stored settings, but on the task's own files.
void try_settings(const Settings& stored) {
  Settings settings = stored;
  const Settings& own = trained().fitted.settings;
  settings.model = own.model;
  for (const Setting* setting : kFileSettings) settings.set(*setting, own.text(*setting));
  settings.set(keys::threads, "1");
  take_a_step(prepare(settings, {}, &trained().fitted));
}

/// Opens a copy of a run, one of whose files is replaced. The run of version 1 is migrated.
void try_run(const Path& source, const Path& name, const Bytes& file) {
  const Path folder = scratch_file(Path("run") / name, file).parent_path();
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().filename() != name) remove(entry.path());
  }
  copy(source, folder, std::filesystem::copy_options::skip_existing | std::filesystem::copy_options::recursive);
  Run run = read_run(folder, 1);
  const Run sound = read_run(source, 1);
  run.settings.model = sound.settings.model;
  for (const Setting* setting : kFileSettings) run.settings.set(*setting, sound.settings.text(*setting));
  run.settings.set(keys::threads, "1");
  const OpenedRun opened = open_run(run);
  // Not its checkpoint's weights, which would refuse a changed spec before it is used.
  Calibration calibration = read_calibration(folder, opened.model.graph()).value_or(Calibration());
  accepts([&] { finish_model(opened, opened.model.graph(), Precision::Int8, calibration, {}); });
  if (opened.data == FoundData::Same) take_a_step(opened);
}

void run_project(const Bytes& file) {
  const Path folder = scratch_file("project/project.json", file).parent_path();
  if (file.text().starts_with("PK")) return try_run(trained() / "project/runs/1", "calibration.npz", file);
  if (!file.text().starts_with('{')) {
    for (const char* name : {"steps.csv", "epochs.csv", "marks.csv"}) scratch_file(Path("curves") / name, file);
    return void(read_curves(folder.parent_path() / "curves"));
  }
  scratch_file("project/runs/1/run.json", file);
  if (file.text().find("\"focus\"") != std::string::npos)
    return try_run(trained() / "project/runs/1", "spec.json", file);
  accepts([&] { try_run("tests/jobs/stored/1/project/runs/2", "run.json", file); });
  const Settings settings = open_project(folder).settings;
  as_command(settings, "tuned.tflite");
  accepts([&] { try_settings(settings); });
}

std::vector<Bytes> project_seeds() {
  const Path run = trained() / "project/runs/1";
  Calibration calibration;
  const Graph& graph = trained().fitted.model.graph();
  complete_calibration(trained().fitted, graph, calibration, {});
  write_calibration(trained() / "", calibration, graph);
  return {read_file(run / "run.json"),
          read_file(run / "spec.json"),
          read_file(trained() / "calibration.npz"),
          read_file("tests/jobs/stored/1/project/runs/2/run.json"),
          read_file(run / "steps.csv"),
          read_file(run / "epochs.csv"),
          to_bytes("step,text\n3,\"Train 1,2\"\n"),
          to_bytes(R"({"version": 1, "model": "m", "name": "n",
    "state": "running", "chosen": {}, "features": ["a"], "standardization": {"scale": [2], "offset": [0.5]},
    "edits": {"sample 1": "", "sample 2": "0"}, "settings": {"val-split": 0.25,
    "train": "0-1", "seed": 1, "warmup": 1, "input-range": "0,1", "class-axis": 1, "label-smoothing": 0.1}})")};
}

Bytes mutate_project(const Bytes& file, Dice& dice) {
  if (file.empty() || dice.one_in(4)) return dice.scramble(file);
  if (const std::string text(file.text()); dice.one_in(2)) {
    // Another number in place of one, which leaves the file sound.
    const size_t first = text.find_first_of("0123456789", dice.below(text.size()));
    const size_t end = text.find_first_not_of("0123456789.", first);
    if (end != std::string::npos)
      return to_bytes(fmt::format("{}{}{}", text.substr(0, first), dice.edge(), text.substr(end)));
  }
  constexpr std::string_view kKey = "\"settings\": {";
  const size_t place = file.text().find(kKey);
  if (place == std::string::npos || dice.one_in(2))
    return dice.insert(file, {"null", "[]", "{}", "\"\"", "1e999", "1e30", "-", "\\u0000", "../", "\"", ",", "\n"});
  const Setting& setting = *all_settings()[dice.below(all_settings().size())];
  const std::vector<std::string> choices = split_names(setting.choices);
  const std::string value = !setting.choices.empty() ? choices[dice.below(choices.size())]
                            : setting.high < 1e38
                                ? fmt::format("{}", dice.one_of({setting.low, setting.high, 1.0}))
                                : fmt::format("{}{}", dice.one_of({"", "last:", "0,", "0-"}), dice.edge());
  return to_bytes(
      std::string(file.text()).insert(place + kKey.size(), fmt::format(R"("{}": "{}", )", setting.name, value)));
}

}  // namespace

Target checkpoint_target() { return {"checkpoint", run_checkpoint, checkpoint_seeds, mutate_checkpoint, 2000}; }
Target project_target() { return {"project", run_project, project_seeds, mutate_project, 1500}; }

}  // namespace hone::fuzz
