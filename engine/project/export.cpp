#include "engine/project/export.h"

#include <unistd.h>

#include <algorithm>
#include <list>

#include "engine/edit/biases.h"
#include "engine/format/metadata.h"
#include "engine/format/model_file.h"
#include "engine/format/pending_file.h"
#include "engine/model/error.h"
#include "engine/project/differences.h"
#include "engine/project/export_scores.h"
#include "engine/project/finish_model.h"
#include "engine/project/firmware.h"
#include "engine/project/fitting.h"
#include "engine/project/focus.h"
#include "engine/project/name_files.h"

namespace hone {
namespace {

FileFormat format_of(const Path& output) {
  return extension_of(output) == ".circle" ? FileFormat::Circle : FileFormat::TfLite;
}

/// The task for a model that is only converted.
Task conversion_task(const Settings& settings, const Progress& progress) {
  if (settings.has("data")) {
    try {
      return prepare_scoring(settings, Targets::IfPresent, progress);
    } catch (const Error& error) {
      Task task = prepare_scoring(settings, Targets::Ignored, progress);
      task.warnings.push_back(fmt::format("The data calibrates, but cannot score: {}.", error.what()));
      return task;
    }
  }
  Task task = open_task(settings);
  if (const std::vector<float> range = settings.reals("input-range"); !range.empty())
    task.train.normalization = from_range({range[0], range[1]});
  if (!settings.has("labels")) return task;
  task.classes = known_labels(task);
  task.named_classes = true;
  const Shape output = data_shapes(task.model, settings).output;
  require(!output.empty() && std::ssize(task.classes) == std::max(2, output.back()),
          "--labels has {} names, but the model's output is {}", task.classes.size(), to_string(output));
  return task;
}

}  // namespace

std::vector<std::string> precisions() { return setting_named("precision").choices; }

void check_output(const Settings& settings, const Path& output) {
  require(!is_input(settings, output), "{} is one of the inputs, which Hone never overwrites. Choose another name",
          output.string());
  const Path folder = absolute(output).parent_path();
  std::error_code ignored;
  require(is_directory(folder, ignored) && access(folder.c_str(), W_OK) == 0 && !is_directory(output, ignored),
          "cannot write {}. Choose a file in a folder that exists and may be written", output.string());
}

void check_model_output(const Settings& settings, const Path& output) {
  const std::string extension = extension_of(output);
  require(extension == ".tflite" || extension == ".circle" || extension == ".cc",
          "the name {} must end in .tflite, .circle or .cc, which picks its format", output.string());
  check_output(settings, output);
  if (extension != ".cc") return;
  const Path header = Path(output).replace_extension(".h");
  check_output(settings, header);
  check_header(header);
}

void check_export(Task task, const Path& output) {
  check_model_output(task.settings, output);
  name_files(task, output);
  task.train.indices.resize(1);
  Model model = finish_model(task, task.model.graph(), task.settings.precision(), {});
  model.format = format_of(output);
  if (task.settings.text("circle-plus") == "yes") stored_settings(task, model.graph());
  serialize_model(model);
}

std::vector<Path> write_model(Model model, const Path& output, const Task* task) {
  const FileFormat format = format_of(output);
  if (format == FileFormat::Circle && model.format != format) add_missing_biases(model.graph());
  model.format = format;
  if (task && task->settings.text("circle-plus") == "yes") {
    const NamedBytes settings = stored_settings(*task, model.graph());
    std::erase_if(model.metadata, [&](const NamedBytes& item) { return item.name == settings.name; });
    model.metadata.push_back(settings);
  }
  if (extension_of(output) == ".cc") return write_firmware(model, output, task);
  write_file(output, serialize_model(model));
  return {output};
}

ExportReport export_trained(const Task& task, const Graph& graph, const Path& output, std::string_view precision,
                            const Progress& progress, const Outcome* outcome) {
  check_model_output(task.settings, output);
  require(std::ranges::count(precisions(), precision) > 0, "there is no precision \"{}\"", precision);
  const std::vector<NameFile> beside = name_files(task, output);
  std::list<PendingFile> pending;
  for (const NameFile& file : beside) pending.emplace_back(file.path, names_text(file.names));
  ExportReport report{write_model(finish_model(task, graph, precision, progress), output, &task)};
  for (PendingFile& file : pending) file.commit();
  for (const NameFile& file : beside) report.files.push_back(file.path);
  for (const Path& leftover : leftover_name_files(task.settings, output, report.files)) {
    report.notes.push_back(fmt::format(
        "Warning: {} was there before, and Hone will take it as this model's. Delete it if it is another's.",
        leftover.string()));
  }
  const Model written = choose_graph(read_model(output), task.settings);
  report.differences = list_differences(choose_graph(task.file, task.settings), written);
  if (!task.train.dataset) return report;
  const Graph& ports = written.graph();
  if (task.chosen.has("input-range") && read_description(written).mean.empty() &&
      !ports.tensors[ports.inputs[0]].quantized()) {
    report.notes.push_back(
        fmt::format("The file does not record its input range: give --input-range={} to eval and predict.",
                    task.chosen.text("input-range")));
  }
  score_export(task, graph, written.graph(), outcome, progress, report);
  return report;
}

ExportReport export_model(const Settings& settings, const Path& output, std::string_view precision,
                          const Progress& progress) {
  check_model_output(settings, output);
  Task task = conversion_task(settings, progress);
  task.arithmetic = Arithmetic::Float;
  task.untrained = task.model.graph();
  ExportReport report = export_trained(task, task.untrained, output, precision, progress);
  for (const std::string& warning : task.warnings) task.notes.push_back("Warning: " + warning);
  report.notes.insert(report.notes.begin(), task.notes.begin(), task.notes.end());
  return report;
}

}  // namespace hone
