#include "engine/setup/load_data.h"

#include <algorithm>
#include "engine/data/labels.h"
#include "engine/data/merge.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/readers/tables/table_reader.h"
#include "engine/data/renames.h"
#include "engine/data/sound/front_end.h"
#include "engine/data/sound/recording.h"
#include "engine/data/text.h"
#include "engine/format/front_end_entry.h"
#include "engine/format/metadata.h"
#include "engine/model/error.h"
#include "engine/plan/passes.h"
#include "engine/problems/boxes/detector.h"
#include "engine/setup/names.h"

namespace hone {
namespace {

ModelPort port_of(const Model& model, const Plan& plan, int tensor,
                  std::vector<Signature::Port> Signature::*ports) {
  const Tensor& stored = model.graph().tensors[tensor];
  ModelPort port{plan.values[tensor].shape, stored.type, stored.quantization};
  for (const Signature& signature : model.signatures) {
    for (const Signature::Port& named : signature.*ports) {
      if (signature.graph == 0 && named.tensor == tensor) port.names.push_back(named.name);
    }
  }
  port.names.push_back(stored.name);
  return port;
}

/// Leaves out the settings that are known to have no bearing on reading. Any other one makes data be read anew.
std::string data_key(const Setup& setup, const DataRequest& request) {
  std::string key =
      fmt::format("{} {} {} {} {}", request.cache_bytes, request.detects, request.coarse_photos,
                  fmt::join(request.known_classes, "\n"), fmt::join(request.preferred_features, "\n"));
  for (const auto* ports : {&request.inputs, &request.outputs}) {
    for (const ModelPort& port : *ports) {
      key +=
          fmt::format("\n{} {} {} {} {}", to_string(port.shape), to_string(port.type), fmt::join(port.names, " "),
                      fmt::join(port.quantization.scales, " "), fmt::join(port.quantization.zero_points, " "));
    }
  }
  const std::initializer_list<const Setting*> later{
      &keys::folds,       &keys::fold,       &keys::val_split, &keys::group_pattern, &keys::labels,
      &keys::input_range, &keys::input_mean, &keys::input_std, &keys::augment,       &keys::cache_mb};
  for (const Setting* setting : request.settings.given()) {
    if (setting->group != Setting::Group::Data || std::ranges::count(later, setting) > 0) continue;
    const auto stamp = setup.stamps.find(setting->name);
    key += fmt::format("\n{} {} {}", setting->name, request.settings.text(*setting),
                       stamp == setup.stamps.end() ? 0 : stamp->second);
  }
  return key;
}

void warn_of_lost_classes(const Dataset& dataset, Decisions& decisions) {
  std::set<std::string> named;
  if (!dataset.annotation(0)) return;
  for (const std::string& name : dataset.annotation(0)->class_names) named.insert(folded(name));
  for (const Skipped& skipped : dataset.skipped) {
    if (!skipped.label.empty() && named.insert(folded(skipped.label)).second)
      decisions.warn("The class {} is left out, since none of its files can be used. For {}, {}.",
                     in_quotes(skipped.label), skipped.name, skipped.reason);
  }
}

/// Those of the run, or else all that the model, the file beside it and the user name.
std::set<std::string> known_classes(const Setup& setup, const Settings& given) {
  std::vector<std::vector<std::string>> lists{parse_labels(read_description(setup.file).labels),
                                              read_names(labels_beside(setup.model_path)),
                                              read_names(given.text(keys::labels))};
  if (!setup.spec.outputs.empty()) lists = {setup.spec.outputs.front().names};
  std::set<std::string> known;
  for (const std::vector<std::string>& list : lists) {
    for (const std::string& name : list) {
      if (!name.empty() && is_missing_number(name)) known.insert(folded(name));
    }
  }
  return known;
}

Examples report_reading(std::shared_ptr<const Dataset> dataset, Decisions& decisions) {
  decisions.adopt(dataset->reading);
  warn_of_lost_classes(*dataset, decisions);
  decisions.append({dataset->notes, dataset->warnings});
  constexpr size_t kMostListed = 20;
  for (const Skipped& skipped : std::span(dataset->skipped).first(std::min(kMostListed, dataset->skipped.size())))
    decisions.warn("Skipped {}: {}", skipped.name, skipped.reason);
  if (dataset->skipped.size() > kMostListed)
    decisions.warn("Skipped {} more.", dataset->skipped.size() - kMostListed);
  require(dataset->size() > 0, "the data has no samples");
  return all_samples(std::move(dataset));
}

/// Arrays for a streaming model may hold whole windows, or one call after another.
Dataset open_samples_or_calls(DataRequest request, const Progress& progress) {
  try {
    return open_dataset(request, progress);
  } catch (const Error&) {
    if (request.sound.call.empty() || is_directory(request.path) || is_sound(request.path) || is_text(request.path))
      throw;
  }
  request.inputs.front().shape = request.sound.call;
  return open_dataset(request, progress);
}

void obey_paths(Decisions& decisions, const Setting& paths, const Setting& targets) {
  decisions.mark_obeyed(paths);
  decisions.mark_obeyed(targets);
  const size_t count = decisions.given().texts(targets).size();
  if (count > 1 && count != decisions.given().texts(paths).size())
    decisions.warn("{} is given {} times, which is not once for each {}, so only the last counts.", targets, count,
                   paths);
}

}  // namespace

Settings front_end_of(const DataSpec& data) {
  return data.reading.only([&](const Setting& setting) {
    return data.reading.has(keys::front_end) && std::ranges::count(front_end_settings(), &setting) > 0;
  });
}

DataRequest data_request(const Task& task) {
  Model model = choose_graph(task.file, task.spec.focus);
  if (task.spec.focus.unrolled) model.graph() = task.unrolled ? task.unrolled->graph : unrolled_graph(model);
  if (task.stream) model.graph() = task.stream->window;
  const Graph& graph = model.graph();
  require(!graph.inputs.empty() && !graph.outputs.empty(), "the model has no input or no output");
  const Plan plan = compile(graph, {});
  DataRequest request{.settings = task.spec.data.reading,
                      .detects = find_detector(plan).has_value(),
                      .sound = {read_front_end_entry(model), read_description(model).sample_rate,
                                std::ranges::any_of(graph.operations, makes_spectrum),
                                task.stream ? task.stream->call_shape() : Shape()},
                      .preferred_features = task.spec.data.features,
                      .preferred_readers = task.spec.data.readers,
                      .cache_bytes = task.machine.cache_bytes,
                      .coarse_photos = task.spec.data.coarse_photos};
  for (const int tensor : graph.inputs) request.inputs.push_back(port_of(model, plan, tensor, &Signature::inputs));
  for (const int tensor : task.spec.focus.outputs.empty() ? graph.outputs : task.spec.focus.outputs)
    request.outputs.push_back(port_of(model, plan, tensor, &Signature::outputs));
  return request;
}

std::shared_ptr<const Dataset> read_paths(DataRequest request, const std::vector<Path>& paths,
                                          std::span<const std::string> targets, const Progress& progress) {
  request.cache_bytes /= paths.size();
  std::vector<Dataset> parts;
  for (size_t part = 0; part < paths.size(); ++part) {
    request.path = paths[part];
    request.targets = targets.empty() ? "" : targets.size() == paths.size() ? targets[part] : targets.back();
    parts.push_back(open_samples_or_calls(request, progress));
    request.sound.backgrounds.reset();
    request.preferred_features = parts.front().feature_names;
  }
  Dataset dataset = merge_datasets(std::move(parts), paths);
  apply_renames(dataset, request.settings);
  return std::make_shared<const Dataset>(std::move(dataset));
}

void load_data(Setup& setup, Decisions& decisions, const Progress& progress, const Setup* lender) {
  const Settings& given = decisions.given();
  require(given.has(keys::data), "there is no data. Choose some with {}", keys::data);
  require(given.has(keys::val) || !given.has(keys::val_targets), "{} needs {}", keys::val_targets, keys::val);
  obey_paths(decisions, keys::data, keys::targets);
  obey_paths(decisions, keys::val, keys::val_targets);
  const std::vector<Path> validation_paths = given[keys::val].value_or(std::vector<Path>());
  DataRequest request = data_request(setup);
  request.settings.overrule(given);
  request.sound.backgrounds = given[keys::background];
  if (!validation_paths.empty()) request.cache_bytes /= 2;
  if (request.preferred_features.empty()) request.preferred_features = known_features(setup.model_path);
  request.known_classes = known_classes(setup, given);
  setup.data_key = data_key(setup, request);
  const bool lent = lender && lender->data_key == setup.data_key;
  setup.validation = {};
  setup.train = report_reading(lent ? lender->train.dataset
                                    : read_paths(request, given[keys::data].value_or(std::vector<Path>()),
                                                 given.texts(keys::targets), progress),
                               decisions);
  const Dataset& dataset = *setup.train.dataset;
  const std::vector<std::string>& features = setup.spec.data.features;
  require(features.empty() || dataset.feature_names.empty() ||
              std::ranges::equal(features, dataset.feature_names, {}, folded, folded),
          "the run had other columns, {}. Give them with {}, or train again", list_of(features), keys::features);
  if (dataset.sounds) decisions.mark_obeyed(keys::background);
  if (validation_paths.empty()) return;
  request.sound.backgrounds.reset();
  request.preferred_features = dataset.feature_names;
  // A table's target columns serve for both files.
  const bool columns = !dataset.target_names.empty() && !given.has(keys::val_targets);
  setup.validation =
      report_reading(lent ? lender->validation.dataset
                          : read_paths(request, validation_paths,
                                       given.texts(columns ? keys::targets : keys::val_targets), progress),
                     decisions);
  require(!setup.validation.dataset->sounds == !dataset.sounds, "only one of {} and {} is sound", keys::data,
          keys::val);
  require(setup.validation.dataset->form.pixels == dataset.form.pixels,
          "one of {} and {} holds pixels of 0 to 255, and the other does not. Store both the same way", keys::data,
          keys::val);
}

void bind_targets(const Task& task, Examples& examples, const Edits& edits) {
  examples.problems = task.problems;
  examples.targets.clear();
  for (const auto& problem : task.problems) {
    Targets& targets = examples.targets.emplace_back(problem->bind(*examples.dataset, edits));
    targets.size = elements((targets.values ? targets.values : examples.dataset->inputs)->shape());
    std::erase_if(examples.indices,
                  [&](int sample) { return std::ranges::binary_search(targets.unlabelled, sample); });
  }
}

uint64_t data_hash(const Task& task) {
  return fingerprint(*task.train.dataset) ^
         (has_separate_validation(task) ? 3 * fingerprint(*task.validation.dataset) : 0);
}

}  // namespace hone
