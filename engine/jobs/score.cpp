#include "engine/jobs/score.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/backends/executor.h"
#include "engine/data/csv_writer.h"
#include "engine/data/readers/arrays/npy.h"
#include "engine/data/text.h"
#include "engine/export/output_checks.h"
#include "engine/format/zip.h"
#include "engine/jobs/detections.h"
#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/setup/choose_compute.h"
#include "engine/train/feed.h"

namespace hone {
namespace {

/// Builds a CSV file whose first column names the sample. The first row's cells name the other columns.
class SampleTable {
 public:
  void add_row(const std::string& sample, const std::vector<Cell>& cells) {
    if (text_.empty()) {
      text_ = "sample";
      for (const Cell& cell : cells) text_ += "," + csv_cell(cell.column);
    }
    text_ += "\n" + csv_cell(sample);
    for (const Cell& cell : cells) {
      const auto* text = std::get_if<std::string>(&cell.value);
      text_ += "," + (text ? csv_cell(*text) : fmt::to_string(std::get<float>(cell.value)));
    }
  }

  Bytes bytes() const { return to_bytes(text_ + "\n"); }

 private:
  std::string text_;
};

/// The samples with a NaN or an infinity. A rectifier may hide those, so the answers do not show them.
std::set<int> unreadable_samples(const Examples& examples) {
  std::set<int> found;
  const Dataset& dataset = *examples.dataset;
  for (const int sample : dataset.form.pixels || dataset.sounds ? std::vector<int>() : examples.indices) {
    if (!std::ranges::all_of(dataset.inputs->at(sample), [](float value) { return std::isfinite(value); }))
      found.insert(sample);
  }
  return found;
}

/// A file in a folder of data is one of the inputs, unless the reader of that folder takes none of its kind.
void check_outside_data(const Setup& setup, const Path& output) {
  const std::string extension = extension_of(output);
  const auto read_by = [&](const char* reader) { return std::ranges::count(setup.spec.data.readers, reader) > 0; };
  if (!(extension == ".csv" && read_by("tables")) && !(extension == ".json" && read_by("boxes"))) return;
  for (const Path& input : setup.inputs) {
    std::error_code ignored;
    require(!exists(output, ignored) || !is_directory(input, ignored) ||
                *proximate(output, input, ignored).begin() == "..",
            "{} is one of the inputs, which Hone never overwrites. Choose a name outside {}", output.string(),
            input.string());
  }
}

Bytes prediction_table(const Task& task, const std::set<int>& unreadable, const Progress& progress) {
  const Problem& problem = *task.problems.front();
  const Objective& objective = problem.objective();
  const auto width = static_cast<size_t>(stored_floats(compile(task.model.graph(), {}), objective.output));
  // The problem decodes the tensor that its loss reads, which may come before the output.
  std::vector<int> tensors{objective.output};
  if (objective.tensor != objective.output) tensors.push_back(objective.tensor);
  const std::vector<float> values = predict(task, tensors, task.train, progress);
  const size_t stride = values.size() / task.train.size();

  const std::vector<std::string>& names = problem.spec().names;
  SampleTable table;
  for (size_t row = 0; row < task.train.size(); ++row) {
    const float* outputs = values.data() + row * stride;
    std::vector<Cell> cells = problem.answer_cells(problem.decode(outputs + stride - problem.size()));
    if (unreadable.contains(task.train.indices[row])) {
      for (Cell& cell : cells) cell.value = "";
    }
    std::vector<Cell> raw(width);
    for (size_t column = 0; column < width; ++column) {
      if (row == 0)
        raw[column].column = names.size() == width               ? names[column]
                             : problem.fires() && !names.empty() ? names.back()
                                                                 : fmt::format("output_{}", column);
      raw[column].value = unreadable.contains(task.train.indices[row]) ? NAN : outputs[column];
    }
    cells.insert(cells.begin() + (cells.empty() ? 0 : 1), raw.begin(), raw.end());
    table.add_row(task.train.dataset->name(task.train.indices[row]), cells);
  }
  return table.bytes();
}

/// For each of the tensors, an .npy file of its values for all samples.
std::vector<NamedBytes> prediction_arrays(const Task& task, const std::vector<int>& tensors,
                                          const Progress& progress) {
  const Plan plan = compile(task.model.graph(), {});
  const std::vector<float> values = predict(task, tensors, task.train, progress);
  const size_t stride = values.size() / task.train.size();
  std::vector<NamedBytes> arrays;
  size_t start = 0;
  for (const int tensor : tensors) {
    const int64_t width = stored_floats(plan, tensor);
    std::vector<float> own;
    for (size_t at = start; at < values.size(); at += stride)
      std::copy_n(values.data() + at, width, std::back_inserter(own));
    arrays.push_back({fmt::format("y{}.npy", arrays.size()),
                      encode_npy(batched(plan.values[tensor].shape, static_cast<int>(task.train.size())), own)});
    start += width;
  }
  return arrays;
}

}  // namespace

Scored score_model(const Settings& settings, const Progress& progress) {
  Scored scored{set_up_scoring(settings, TargetUse::Needed, progress)};
  if (!scored.setup.train.dataset->parts.empty() && !settings.has(keys::val_split))
    scored.setup.remarks.warn(
        "All parts of the split are scored, also the training photos. Give one part's folder alone.");
  scored.evaluation = evaluate(scored.setup, scored.setup.model.graph(), scored.setup.train, progress);
  return scored;
}

void write_sample_results(const Scored& scored, const Path& output) {
  check_outside_data(scored.setup, output);
  SampleTable table;
  for (const SampleResult& result : scored.evaluation.outputs.front().samples) {
    std::vector<Cell> cells = scored.setup.problems.front()->result_cells(result);
    cells.insert(cells.begin(), {"loss", result.loss});
    table.add_row(scored.setup.train.dataset->name(result.sample), cells);
  }
  write_file(output, table.bytes());
}

Scored write_predictions(const Settings& settings, const Path& output, const Progress& progress) {
  check_output(input_files(settings), output);
  const std::string extension = extension_of(output);
  require(extension == ".npy" || extension == ".npz" || extension == ".csv" || extension == ".json",
          "the name {} must end in .npy, .npz, .csv or .json, which picks its format", output.string());

  // Which samples are set aside depends on their classes, and the answers must not.
  const bool splits = settings[keys::val_split] > 0;
  const auto for_answers = [&](const Setting& setting) {
    return !splits || (&setting != &keys::val_split && &setting != &keys::seed && &setting != &keys::group_pattern);
  };
  Scored result{set_up_scoring(settings.only(for_answers), TargetUse::Ignored, progress)};
  Setup& setup = result.setup;
  check_outside_data(setup, output);
  const std::set<int> unreadable = unreadable_samples(setup.train);
  if (!unreadable.empty())
    setup.remarks.warn("There is no answer for {} with NaN or infinite values, such as {}.",
                       count_of(unreadable.size(), "sample"), setup.train.dataset->name(*unreadable.begin()));
  // Only targets tell logits that are labels from logits that are classes.
  const bool needs_targets =
      extension == ".csv" && !setup.layers() && !setup.classes().empty() && setup.train.dataset->annotation(0);
  if (splits || needs_targets || settings.has(keys::targets)) {
    try {
      const Setup with_targets = set_up_scoring(settings, TargetUse::IfPresent, progress, &setup);
      setup.train.indices = with_targets.train.indices;
      if (needs_targets && with_targets.classes().size() == setup.classes().size() &&
          with_targets.spec.outputs[0].problem != setup.spec.outputs[0].problem)
        setup.problems[0] = with_targets.problems[0];
      if (splits) setup.remarks.note("Using the {} validation samples.", setup.train.size());
      if (settings.has(keys::targets))
        result.evaluation = evaluate(with_targets, with_targets.model.graph(), with_targets.train, progress);
    } catch (const Error& error) {
      if (splits) throw;
      if (settings.has(keys::targets)) setup.remarks.warn("The targets cannot score the model: {}.", error.what());
    }
  }

  if (setup.layers() && (extension == ".csv" || extension == ".json")) {
    write_file(output, detection_file(setup, extension == ".json", progress));
    return result;
  }
  require(extension != ".json",
          "only a detector's answers on photos go into a .json file. Choose .npy, .npz or .csv, or give {}",
          keys::anchors);
  const std::vector<int> outputs =
      setup.layers() ? choose_graph(setup.file, setup.spec.focus).graph().outputs : setup.model.graph().outputs;
  write_file(output, extension == ".csv"   ? prediction_table(setup, unreadable, progress)
                     : extension == ".npz" ? write_zip(prediction_arrays(setup, outputs, progress))
                                           : prediction_arrays(setup, {outputs.front()}, progress).front().bytes);
  if (outputs.size() > 1 && extension != ".npz")
    setup.remarks.note("That is the first of {} outputs. An .npz file gets them all.", outputs.size());
  return result;
}

Setup write_gradients(const Settings& settings, const Path& output, const Progress& progress) {
  check_output(input_files(settings), output);
  Setup setup = set_up_scoring(settings, TargetUse::Needed, progress, nullptr, {&keys::train, &keys::compute});
  const Graph& graph = setup.model.graph();
  const Objective objective = setup.objective();
  const auto samples = static_cast<int>(setup.train.size());
  const Plan forward = compile(graph, {});
  // Here "all" is every weight, also one that training would leave alone.
  const std::string layers = settings[keys::train].value_or("all");
  const Plan plan = compile(
      graph, {.batch = samples,
              .threads = setup.machine.threads,
              .backend = setup.machine.backend,
              .trainable = layers == "all" ? weighted_operators(forward) : select_operators(forward, layers),
              .objective = objective,
              .bfloat16 = wants_bfloat16(settings[keys::compute].value_or(Compute::Float32), forward,
                                         setup.machine.backend)});
  Executor executor(plan, losses_of(setup.problems, true));
  Batch batch(plan, true);
  run_with_threads(setup.machine.threads, [&] {
    Feed(setup.train).fill(setup.train.indices, std::nullopt, batch);
    executor.differentiate(batch);
  });

  std::vector<float> outputs;
  for (int sample = 0; sample < samples; ++sample)
    std::copy_n(batch.output(sample).begin(), stored_floats(plan, objective.output), std::back_inserter(outputs));
  Tally tally;
  tally.add(batch);
  const auto loss = static_cast<float>(objective.sum ? tally.loss : tally.score().loss);
  std::vector<NamedBytes> arrays{{"output.npy", encode_npy(plan.shape(objective.output), outputs)},
                                 {"loss.npy", encode_npy({}, std::span(&loss, 1))}};
  for (const Parameter& parameter : plan.parameters)
    arrays.push_back({fmt::format("grad_{}.npy", parameter.tensor),
                      encode_npy(plan.shape(parameter.tensor), executor.gradient(parameter))});
  write_file(output, write_zip(arrays));
  return setup;
}

}  // namespace hone
