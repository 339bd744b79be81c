#include "engine/project/results.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/backends/executor.h"
#include "engine/data/csv_writer.h"
#include "engine/data/npy.h"
#include "engine/format/zip.h"
#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/train/evaluation.h"
#include "engine/train/feed.h"
#include "engine/train/tally.h"

namespace hone {
namespace {

std::string class_cell(const Task& task, int output) {
  return output < std::ssize(task.classes) ? csv_cell(task.classes[output]) : std::to_string(output);
}

std::string prediction_table(const Task& task, std::span<const float> values, const Shape& shape) {
  const size_t width = elements(shape);
  const bool classifier = (task.objective.on_logits() || task.named_classes) && std::ssize(shape) > 0 &&
                          shape.back() == elements(shape);
  std::string text = classifier ? "sample,class" : "sample";
  for (size_t column = 0; column < width; ++column) {
    text += "," + (task.classes.size() == width ? class_cell(task, static_cast<int>(column))
                                                : fmt::format("output_{}", column));
  }
  for (size_t row = 0; row < task.train.size(); ++row) {
    const auto outputs = values.subspan(row * width, width);
    text += "\n" + csv_cell(task.train.dataset->name(task.train.indices[row]));
    if (classifier)
      text +=
          "," + class_cell(task, ClassLayout{.classes = static_cast<int>(width)}.choice(outputs.data(), 0, 0.5F));
    text += fmt::format(",{}", fmt::join(outputs, ","));
  }
  return text + "\n";
}

}  // namespace

void write_gradients(const Task& task, const Path& output) {
  const Graph& graph = task.model.graph();
  const auto samples = static_cast<int>(task.train.size());
  const std::vector<int> trainable =
      select_operators(compile(graph, {}), task.settings.has("train") ? task.settings.text("train") : "all");
  const Plan plan = compile(
      graph, {.batch = samples, .threads = task.threads(), .trainable = trainable, .objective = task.objective});
  Executor executor(plan, losses_for(plan));
  Batch batch(plan, true);
  run_with_threads(task.threads(), [&] {
    Feed(task.train).fill(task.train.indices, std::nullopt, batch);
    executor.differentiate(batch);
  });
  std::vector<float> outputs;
  for (int sample = 0; sample < samples; ++sample) {
    std::copy_n(batch.output(sample).begin(), stored_floats(plan, task.objective.output),
                std::back_inserter(outputs));
  }
  Tally tally;
  tally.add(batch);
  const auto loss = static_cast<float>(task.objective.sum ? tally.loss : tally.score().loss);
  std::vector<NamedBytes> arrays{{"output.npy", encode_npy(plan.shape(task.objective.output), outputs)},
                                 {"loss.npy", encode_npy({}, std::span(&loss, 1))}};
  for (const Parameter& parameter : plan.parameters) {
    arrays.push_back({fmt::format("grad_{}.npy", parameter.tensor),
                      encode_npy(plan.shape(parameter.tensor), executor.gradient(parameter))});
  }
  write_file(output, write_zip(arrays));
}

void write_predictions(const Task& task, const Path& output, const Progress& progress) {
  const std::string extension = extension_of(output);
  require(extension == ".npy" || extension == ".csv",
          "the name {} must end in .npy or .csv, which picks its format", output.string());
  const Graph& graph = task.model.graph();
  std::vector<float> values;
  run_with_threads(task.threads(), [&] {
    values = predict(graph, {task.objective.output}, task.train, task.threads(), progress, task.arithmetic);
  });
  const Shape shape = compile(graph, {}).values[task.objective.output].shape;
  write_file(output, extension == ".npy" ? encode_npy(batched(shape, static_cast<int>(task.train.size())), values)
                                         : to_bytes(prediction_table(task, values, shape)));
}

void write_sample_results(const Task& task, const Evaluation& evaluation, const Path& output) {
  const bool classes = !evaluation.samples.empty() && evaluation.samples.front().truth >= 0;
  std::string text = classes ? "sample,loss,truth,predicted,confidence\n" : "sample,loss,target,predicted\n";
  for (const SampleResult& result : evaluation.samples) {
    text += fmt::format("{},{},", csv_cell(task.train.dataset->name(result.sample)), result.loss);
    text += classes ? fmt::format("{},{},{}\n", class_cell(task, result.truth), class_cell(task, result.predicted),
                                  result.confidence)
                    : fmt::format("{},{}\n", result.target, result.value);
  }
  write_file(output, to_bytes(text));
}

}  // namespace hone
