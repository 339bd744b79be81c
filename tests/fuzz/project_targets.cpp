// What Hone stores: checkpoints, and the JSON and CSV files of projects and runs.
#include "engine/project/run_folder.h"
#include "engine/train/trainer.h"
#include "tests/fuzz/targets.h"
#include "tests/project/workshop.h"

namespace hone::fuzz {
namespace {

/// A small task, and a project in which it was trained.
struct Trained : testing::Workshop {
  Trained() {
    testing::Net net({1, 4});
    net.dense(3, "RELU").dense(3).softmax();
    fitted = task(net, blobs({4, 4, 4}), {{"epochs", "2"}, {"batch", "4"}, {"threads", "1"}, {"lr", "0.01"}});
    save_project(*this / "project", fitted.settings);
    testing::run(fitted, add_run(*this / "project"));
  }
  Task fitted;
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
    const Bytes file = encode_checkpoint(state, training.graph, identify(training, training.graph, 0));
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

/// Trains for one step with the stored settings, but on the task's own files.
void try_settings(const Settings& stored) {
  Settings settings = stored;
  const Settings& own = trained().fitted.settings;
  settings.model = own.model;
  for (const Setting& setting : all_settings()) {
    if (setting.type == Setting::Type::Path || setting.name.ends_with("targets") || setting.name == "threads")
      settings.set(setting.name, own.text(setting.name));
  }
  Controls controls;
  train(prepare_task(settings, {}, &trained().fitted), controls, [&](const Snapshot& snapshot) {
    if (snapshot.step > 0) controls.stop();
  });
}

void run_project(const Bytes& file) {
  const Path folder = scratch_file("project/project.json", file).parent_path();
  if (!file.text().starts_with('{')) {
    for (const char* name : {"steps.csv", "epochs.csv", "marks.csv"}) scratch_file(Path("curves") / name, file);
    return void(read_curves(folder.parent_path() / "curves"));
  }
  const Path run = scratch_file("project/runs/1/run.json", file).parent_path();
  Task task = trained().fitted;
  task.train.normalization = task.target_scaling = {{1}, {0}};
  accepts([&] { adopt_standardization(run, task); });
  accepts([&] { check_meaning(run, trained().fitted); });
  const Settings settings = open_project(folder).settings;
  as_command(settings, "tuned.tflite");
  accepts([&] { try_settings(settings); });
}

std::vector<Bytes> project_seeds() {
  const Path run = trained() / "project/runs/1";
  return {read_file(run / "run.json"), read_file(run / "steps.csv"), read_file(run / "epochs.csv"),
          to_bytes("step,text\n3,\"Train 1,2\"\n"), to_bytes(R"({"version": 1, "model": "m", "name": "n",
    "state": "running", "chosen": {}, "features": ["a"], "standardization": {"scale": [2], "offset": [0.5]},
    "edits": {"sample 1": "", "sample 2": "0"}, "settings": {"val-split": 0.25,
    "train": "0-1", "seed": 1, "warmup": 1, "input-range": "0,1", "class-axis": 1, "label-smoothing": 0.1}})")};
}

Bytes mutate_project(const Bytes& file, Dice& dice) {
  if (dice.one_in(3)) return dice.scramble(file);
  constexpr std::string_view kKey = "\"settings\": {";
  const size_t place = file.text().find(kKey);
  if (place == std::string::npos || dice.one_in(2))
    return dice.insert(file, {"null", "[]", "{}", "\"\"", "1e999", "1e30", "-", "\\u0000", "../", "\"", ",", "\n"});
  const Setting& setting = all_settings()[dice.below(all_settings().size())];
  const std::string value = !setting.choices.empty() ? setting.choices[dice.below(setting.choices.size())]
                            : setting.high > 0
                                ? fmt::format("{}", dice.one_of({setting.low, setting.high, 1.0}))
                                : fmt::format("{}{}", dice.one_of({"", "last:", "0,", "0-"}), dice.edge());
  return to_bytes(
      std::string(file.text()).insert(place + kKey.size(), fmt::format(R"("{}": "{}", )", setting.name, value)));
}

}  // namespace

Target checkpoint_target() { return {"checkpoint", run_checkpoint, checkpoint_seeds, mutate_checkpoint, 2000}; }
Target project_target() { return {"project", run_project, project_seeds, mutate_project, 1500}; }

}  // namespace hone::fuzz
