#include "engine/setup/setup.h"

#include <thread>
#include "engine/backends/group.h"
#include "engine/backends/registry.h"
#include "engine/data/text.h"
#include "engine/format/bundle.h"
#include "engine/format/model_file.h"
#include "engine/format/package.h"
#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/setup/delivery.h"
#include "engine/setup/further_data.h"
#include "engine/setup/load_data.h"
#include "engine/setup/names.h"
#include "engine/setup/quantization.h"
#include "engine/setup/steps.h"
#include "engine/train/clips.h"

namespace hone {
namespace {

void choose_member(Draft& draft) {
  const Bundle& bundle = draft.file.bundle;
  draft.spec.delivery.member = bundle.member;
  if (bundle.member.empty() || !is_bundle(draft.model_path)) return;
  const std::vector<std::string> models = bundled_models(bundle.archive);
  if (models.size() > 1)
    draft.decisions.note("The bundle holds {}. Hone takes the first, which is the largest. For another, open {}.",
                         list_of(models), (draft.model_path / models[1]).string());
}

Draft begin_draft(const Settings& settings) {
  settings.check();
  Draft draft(settings);
  draft.settings = settings;
  draft.machine = machine_for(settings);
  for (const Setting* setting :
       std::initializer_list<const Setting*>{&keys::threads, &keys::cache_mb, &keys::device})
    draft.decisions.mark_obeyed(*setting);
  draft.model_path = settings.model;
  draft.inputs = input_files(settings);
  draft.file = read_model(settings.model);
  draft.stamps = stamp_files(settings);
  draft.spec.focus = choose_focus(draft.file, draft.decisions);
  choose_member(draft);
  draft.spec.delivery.refines = true;
  assemble(draft);
  return draft;
}

void focus_on_losses(Draft& draft) {
  draft.spec.focus.outputs = choose_loss_tensors(draft.original.graph(), draft.decisions);
  assemble(draft);
}

/// A value that asks for nothing to be done is obeyed even where there is nothing to do.
void accept_idle_values(Decisions& decisions) {
  const Settings& given = decisions.given();
  const std::initializer_list<std::pair<const Setting*, bool>> idle{
      {&keys::classes, given[keys::classes] == OldClasses::Keep},
      {&keys::class_weights, given[keys::class_weights] == ClassWeights()},
      {&keys::label_smoothing, given[keys::label_smoothing] == 0},
      {&keys::quantization_aware, given[keys::quantization_aware] == false},
      {&keys::preserve, given[keys::preserve] == 0},
      {&keys::class_axis, given[keys::class_axis] == -1},
      {&keys::val_split, given[keys::val_split] == 0}};
  for (const auto& [setting, is_idle] : idle) {
    if (is_idle) decisions.mark_obeyed(*setting);
  }
}

std::string why_unrunnable(const Task& task) {
  return (task.stream ? plan_call(*task.stream, task.model.graph(), {}) : compile(task.model.graph(), {})).obstacle;
}

void obey_test_data(Decisions& decisions) {
  if (decisions.obey(keys::test)) decisions.mark_obeyed(keys::test_targets);
}

Setup finish_draft(Draft& draft) {
  accept_idle_values(draft.decisions);
  draft.decisions.refuse_ignored();
  if (const std::string clipping = describe_clipping(draft); !clipping.empty())
    draft.decisions.warn("{}", clipping);
  draft.chosen = draft.decisions.chosen();
  draft.settings = draft.settings.only([&](const Setting& setting) { return draft.chosen.has(setting); });
  draft.chosen.model = draft.settings.model;
  draft.chosen.edits = draft.settings.edits;
  draft.remarks.append(draft.decisions);
  return std::move(static_cast<Setup&>(draft));
}

/// Reads the data, and fits the model's input and outputs to it.
void fit_data(Draft& draft, TargetUse targets, const Progress& progress, const Setup* lender) {
  draft.progress = progress;
  draft.lender = lender;
  draft.spec.data.coarse_photos = !draft.earlier || draft.earlier->spec.data.coarse_photos;
  if (draft.earlier) {
    const DataSpec& before = draft.earlier->spec.data;
    draft.spec.data.features = before.features;
    if (!draft.decisions.given().has(keys::front_end)) draft.spec.data.reading = front_end_of(before);
  }
  load_data(draft, draft.decisions, progress, lender);
  const Dataset& dataset = *draft.train.dataset;
  draft.spec.data = {.readers = dataset.readers,
                     .reading = dataset.reading,
                     .features = dataset.feature_names,
                     .edits = draft.settings.edits,
                     .coarse_photos = draft.spec.data.coarse_photos};
  const std::vector<KnownNames> names = gather_names(draft);
  choose_input_range(draft, names.front());
  choose_outputs(draft, names, targets);
  check_front_end(draft, names.front());
  note_loss_tensors(choose_graph(draft.file, draft.spec.focus).graph(), draft.spec.focus.outputs, draft.decisions);
}

}  // namespace

Machine machine_for(const Settings& settings) {
  const std::string device = settings[keys::device].value_or("auto");
  // mpirun lets several ranks use the same cores.
  const int share = std::max(1, static_cast<int>(std::thread::hardware_concurrency()) / ranks_on_this_machine());
  return {settings[keys::threads].value_or(std::min(default_threads(), share)),
          static_cast<size_t>(settings[keys::cache_mb].value_or(1024)) << 19, find_backend(device),
          device == "auto"};
}

std::vector<Path> input_files(const Settings& settings) {
  std::vector<Path> files{model_file_of(settings.model), labels_beside(settings.model),
                          features_beside(settings.model)};
  for (const Setting* setting : kFileSettings)
    files.insert(files.end(), settings.texts(*setting).begin(), settings.texts(*setting).end());
  return files;
}

Setup set_up_training(const Settings& settings, const Progress& progress, const Setup* lender,
                      const EarlierRun* earlier) {
  Draft draft = begin_draft(settings);
  Decisions& decisions = draft.decisions;
  draft.for_training = true;
  draft.earlier = earlier;
  draft.spec.warm_start = earlier != nullptr;
  if (earlier) decisions.mark_obeyed(keys::start_from);
  focus_on_losses(draft);
  adopt_circle_plus(draft);
  const std::string obstacle = draft.stream && !draft.stream->obstacle.empty()
                                   ? draft.stream->obstacle
                                   : why_untrainable(draft.model.graph());
  require(obstacle.empty(), "{} cannot be trained: {}", settings.model.string(), obstacle);
  draft.spec.precision = decisions.obey(keys::precision).value_or(Precision::Same);
  choose_delivery(draft, draft.spec.precision, decisions);
  draft.spec.circle_plus = decisions.obey(keys::circle_plus).value_or(false);
  // A stage for now, so that the model is assembled as one to train.
  draft.spec.recipe.stages.emplace_back();
  run_with_threads(draft.machine.threads, [&] {
    fit_data(draft, TargetUse::Needed, progress, lender);
    split_data(draft);
    standardize(draft);
    choose_class_weights(draft);
    choose_recipe(draft);
  });
  obey_test_data(draft.decisions);
  Setup setup = finish_draft(draft);
  load_old_data(setup, progress, lender);
  load_test_data(setup, progress, lender);
  return setup;
}

Setup set_up_scoring(const Settings& settings, TargetUse targets, const Progress& progress, const Setup* lender,
                     const std::vector<const Setting*>& obeyed_elsewhere) {
  Draft draft = begin_draft(settings);
  for (const Setting* setting : obeyed_elsewhere) draft.decisions.mark_obeyed(*setting);
  if (targets != TargetUse::Ignored || settings.has(keys::loss_at) || !why_unrunnable(draft).empty())
    focus_on_losses(draft);
  const std::string obstacle = why_unrunnable(draft);
  require(obstacle.empty(), "{}: {}", settings.model.string(), obstacle);
  obey_test_data(draft.decisions);
  draft.arithmetic = Arithmetic::Integer;
  if (const std::string note = describe_simulation(draft.model.graph()); !note.empty())
    draft.decisions.note("{}", note);
  run_with_threads(draft.machine.threads, [&] { fit_data(draft, targets, progress, lender); });
  if (settings[keys::val_split] > 0 || settings.has(keys::val)) {
    run_with_threads(draft.machine.threads, [&] { split_data(draft); });
    require(draft.validation.size() > 0, "no sample is set aside. Raise {}", keys::val_split);
    // Separate validation data only scores, and the data itself still calibrates.
    if (!draft.spec.split.separate) draft.train = draft.validation;
  }
  return finish_draft(draft);
}

Setup set_up_conversion(const Settings& settings, const Progress& progress) {
  Setup setup;
  if (settings.has(keys::data)) {
    try {
      setup = set_up_scoring(settings, TargetUse::IfPresent, progress, nullptr, kWritingSettings);
    } catch (const Error& error) {
      setup = set_up_scoring(settings, TargetUse::Ignored, progress, nullptr, kWritingSettings);
      setup.remarks.warn("The data calibrates, but cannot score: {}.", error.what());
    }
  } else {
    Draft draft = begin_draft(settings);
    for (const Setting* setting : kWritingSettings) draft.decisions.mark_obeyed(*setting);
    obey_input_range(draft);
    if (settings.has(keys::labels) || settings.has(keys::max_detections))
      choose_outputs(draft, gather_names(draft), TargetUse::Ignored);
    if (const auto features = draft.decisions.obey(keys::features)) draft.spec.data.features = *features;
    accept_idle_values(draft.decisions);
    for (const Setting* setting : settings.given())
      require(draft.decisions.chosen().has(*setting), "{} has no meaning without {}", *setting, keys::data);
    setup = finish_draft(draft);
  }
  load_test_data(setup, progress);
  setup.arithmetic = Arithmetic::Float;
  setup.new_names = settings.has(keys::labels);
  setup.new_front_end = settings.has(keys::positive) || settings.has(keys::cutoff) ||
                        std::ranges::any_of(front_end_of(setup.spec.data).given(),
                                            [&](const Setting* one) { return settings.has(*one); });
  setup.spec.precision = settings[keys::precision].value_or(Precision::Same);
  Decisions decisions(settings);
  choose_delivery(setup, setup.spec.precision, decisions);
  return setup;
}

}  // namespace hone
