#include "engine/export/export.h"

#include <list>

#include "engine/data/labels.h"
#include "engine/edit/biases.h"
#include "engine/edit/precision/to_integers.h"
#include "engine/export/advice.h"
#include "engine/export/circle_plus_entry.h"
#include "engine/export/differences.h"
#include "engine/export/file_scores.h"
#include "engine/export/finish_model.h"
#include "engine/export/firmware.h"
#include "engine/export/name_files.h"
#include "engine/export/output_checks.h"
#include "engine/export/runtimes.h"
#include "engine/export/temperature.h"
#include "engine/format/bundle.h"
#include "engine/format/metadata.h"
#include "engine/format/model_file.h"
#include "engine/format/pending_file.h"
#include "engine/model/error.h"
#include "engine/setup/delivery.h"
#include "engine/setup/input_range.h"
#include "engine/setup/names.h"

namespace hone {
namespace {

Model in_format_of(const Path& output, Model model) {
  const FileFormat format = extension_of(output) == ".circle" ? FileFormat::Circle : FileFormat::TfLite;
  for (Graph& graph : model.graphs) {
    if (format == FileFormat::Circle && model.format != format) add_missing_biases(graph);
  }
  model.format = format;
  return model;
}

Model model_to_write(const Task& task, const Graph& graph, const Path& output, Precision precision,
                     Calibration& calibration, const Progress& progress) {
  Model model = in_format_of(output, finish_model(task, graph, precision, calibration, progress));
  // A C array that is only converted has the input range in its header, and keeps its bytes.
  const bool firmware = extension_of(output) == ".cc";
  if (task.spec.trains() || !firmware) describe_model(model, task, firmware);
  if (task.spec.circle_plus) add_circle_plus_entry(model, task);
  require(!is_bundle(output) || !model.bundle.archive.empty(),
          "only a model that came in a .task bundle can be written as one. MediaPipe also takes a .tflite file");
  if (const std::optional<Runtime> runtime = task.spec.delivery.runtime) {
    const std::vector<std::string> obstacles = runtime_obstacles(model, *runtime);
    require(obstacles.empty(), "{} would not run the file. {}", runtime_title(*runtime),
            fmt::join(obstacles, ". "));
  }
  return model;
}

std::vector<Path> write_files(const Model& model, const Path& output, const FirmwareFacts& facts) {
  if (extension_of(output) == ".cc") return write_firmware(model, output, facts);
  write_file(output,
             is_bundle(output) ? replace_member(model.bundle, serialize_model(model)) : serialize_model(model));
  return {output};
}

FirmwareFacts firmware_facts(const Task& task, const Calibration& calibration) {
  FirmwareFacts facts{.samples = calibration.self_test};
  if (!task.spec.outputs.empty()) facts.labels = listed_names(task, 0);
  facts.features = task.spec.data.features.empty() ? known_features(task.model_path) : task.spec.data.features;
  facts.front_end = listening_of(task);
  if (task.spec.input.pixels) facts.pixels = task.spec.input.normalization;
  return facts;
}

void note_unrecorded_range(const Task& task, const Model& written, Remarks& remarks) {
  const InputSpec& input = task.spec.input;
  const Graph& graph = written.graph();
  if (input.pixels && input.normalization.scale.size() == 1 && read_description(written).mean.empty() &&
      !graph.tensors[graph.inputs[0]].quantized()) {
    remarks.note("The file does not record its input range: give {} when you score it or predict with it.",
                 keys::input_range.with(range_text(input.normalization)));
  }
}

void note_form(const Task& task, const Model& written, Precision precision, const Calibration& calibration,
               Remarks& remarks) {
  if (has_score_calibration(task.file) && !has_score_calibration(written))
    remarks.note("The metadata's score calibration was dropped, since it was fitted to the old weights.");
  if (!is_integer(precision)) return;
  if (task.spec.delivery.finds_float_layers && calibration.float_layers.contains(precision)) {
    const std::vector<int>& layers = calibration.float_layers.at(precision);
    remarks.note("The layers that gain by staying float: {}.",
                 keys::float_layers.with(layers.empty() ? "none" : fmt::format("{}", fmt::join(layers, ","))));
  }
  if (const std::vector<std::string> floats = float_operators(written); !floats.empty())
    remarks.note("These operators stay float: {}.", fmt::join(floats, ", "));
}

/// Those of the runtime that the file's format is for.
void warn_of_obstacles(const Task& task, const Model& file, const Path& output, Remarks& remarks) {
  const bool firmware = extension_of(output) == ".cc";
  if (task.spec.delivery.runtime || (!firmware && file.format != FileFormat::Circle)) return;
  const Runtime runtime = firmware ? Runtime::Micro : Runtime::Onert;
  for (const std::string& obstacle : runtime_obstacles(file, runtime))
    remarks.warn("{} will not run the file. {}.", runtime_title(runtime), obstacle);
}

}  // namespace

size_t check_export(Task task, const Path& output) {
  check_model_output(task.inputs, output);
  name_files(task, output);
  task.train.indices.resize(1);
  task.spec.delivery.finds_float_layers = false;
  check_temperature(task);
  // Any number shows whether the model can take one.
  task.spec.delivery.temperature = task.spec.delivery.temperature.value_or(2);
  Calibration calibration;
  return serialize_model(model_to_write(task, task.model.graph(), output, task.spec.precision, calibration, {}))
      .size();
}

std::vector<Path> write_model(Model model, const Path& output) {
  return write_files(in_format_of(output, std::move(model)), output, {});
}

ExportReport export_trained(Task task, const Graph& graph, const Path& output, Precision precision,
                            Calibration& calibration, const Progress& progress, const Outcome* outcome) {
  check_model_output(task.inputs, output);
  if (outcome) adopt_cutoff(task, outcome->kept_score);
  const std::vector<NameFile> beside = name_files(task, output);
  std::list<PendingFile> pending;
  for (const NameFile& file : beside) pending.emplace_back(file.path, labels_text(file.names));
  Remarks remarks;
  choose_temperature(task, graph, precision, calibration, outcome ? *outcome : Outcome(), progress, remarks);
  const Model model = model_to_write(task, graph, output, precision, calibration, progress);
  choose_self_test(task, calibration);
  ExportReport report{.files = write_files(model, output, firmware_facts(task, calibration)),
                      .headline = task.headline(),
                      .remarks = remarks};
  for (PendingFile& file : pending) file.commit();
  for (const NameFile& file : beside) report.files.push_back(file.path);
  for (const Path& leftover : leftover_name_files(task, output, report.files))
    report.remarks.warn("{} was there before, and Hone will take it as this model's. Delete it if it is another's.",
                        leftover.string());

  const Model file = read_model(is_bundle(output) ? output / model.bundle.member : output);
  const Model written = choose_graph(file, task.spec.focus);
  report.differences = list_differences(choose_graph(task.file, task.spec.focus), written);
  if (task.spec.trains() || task.train.dataset) note_unrecorded_range(task, written, report.remarks);
  note_form(task, written, precision, calibration, report.remarks);
  warn_of_obstacles(task, file, output, report.remarks);
  score_export(task, graph, file, outcome, progress, report);
  warn_of_loss_in_export(task, written, precision, report);
  return report;
}

}  // namespace hone
