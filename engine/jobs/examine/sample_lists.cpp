#include "engine/jobs/examine/sample_lists.h"

#include <algorithm>

#include "engine/data/csv_writer.h"
#include "engine/data/sound/sounds.h"
#include "engine/data/text.h"
#include "engine/export/output_checks.h"
#include "engine/model/error.h"
#include "engine/problems/classes.h"
#include "engine/setup/load_data.h"

namespace hone {
namespace {

ListedSample listed_sample(const Dataset& dataset, int sample, const std::string& label) {
  ListedSample listed{.name = dataset.name(sample), .label = label};
  if (!dataset.photos.empty()) listed.file = dataset.photos[sample].path;
  if (!dataset.has_clips()) return listed;
  const Clip& clip = dataset.sounds->clips()[sample];
  if (clip.length == clip.recording->length()) listed.file = clip.recording->path();
  return listed;
}

}  // namespace

std::vector<ListedSample> mended_samples(const Task& task) {
  const Dataset& dataset = *task.train.dataset;
  const Edits& edits = task.spec.data.edits;
  const Annotation* annotation = dataset.annotation(0);
  require(annotation && !annotation->box_names && !stored_classes(*annotation).empty(),
          "a list needs one class for each sample");
  std::vector<std::string> labels = class_of_samples(dataset, *annotation, edits);
  const std::vector<std::string> names = task.classes();
  const std::span<const int> outputs = task.train.classes();
  std::vector<ListedSample> samples;
  for (int sample = 0; sample < std::ssize(dataset); ++sample) {
    // The window's edits name the classes that the data only numbers.
    if (annotation->class_names.empty() && !outputs.empty() && outputs[sample] != kNone)
      labels[sample] = names[outputs[sample]];
    if (!is_excluded(edits, dataset, sample)) samples.push_back(listed_sample(dataset, sample, labels[sample]));
  }
  return samples;
}

Labelled label_samples(Task task, Examples examples, const Progress& progress) {
  require(!task.classes().empty(), "the model's outputs have no names to label with. Give them with {}",
          keys::labels);
  const std::vector<Prediction> answers = answers_for(task, *task.problems.front(), examples, progress);
  Targets targets{.classes = std::vector<int>(examples.dataset->size(), kNone)};
  std::vector<float> confidence(targets.classes.size());
  for (size_t place = 0; place < answers.size(); ++place) {
    const auto* answer = std::get_if<OneClass>(&answers[place]);
    require(answer != nullptr, "only a model that gives each sample one class can label a list");
    targets.classes[examples.indices[place]] = answer->index;
    confidence[examples.indices[place]] = std::isnan(answer->confidence) ? 0 : answer->confidence;
  }
  std::ranges::stable_sort(examples.indices, {}, [&](int sample) { return confidence[sample]; });
  const std::vector<std::string> names = task.classes();
  std::vector<ListedSample> samples;
  for (const int sample : examples.indices) {
    samples.push_back(listed_sample(*examples.dataset, sample, names[targets.classes[sample]]));
    samples.back().confidence = confidence[sample];
  }
  examples.problems = {task.problems.front()};
  examples.targets = {std::move(targets)};
  task.train = std::move(examples);
  return {std::move(task), std::move(samples)};
}

Bytes sample_list(std::span<const ListedSample> samples, const Path& folder, const std::string& column,
                  const std::string& group) {
  const bool files = std::ranges::none_of(samples, &Path::empty, &ListedSample::file);
  const bool judged = !samples.empty() && !std::isnan(samples.front().confidence);
  std::string text = fmt::format("{},{}{}{}\n", files ? "path" : "sample", csv_cell(column),
                                 judged ? ",confidence" : "", group.empty() ? "" : "," + csv_cell(group));
  for (const ListedSample& sample : samples) {
    const std::string name =
        !files ? sample.name
        : folder.empty()
            ? absolute(sample.file).string()
            : (proximate(sample.file.parent_path(), folder) / sample.file.filename()).lexically_normal().string();
    text += csv_cell(name) + "," + csv_cell(sample.label) +
            (judged ? fmt::format(",{:.3f}", sample.confidence) : "") + (group.empty() ? "\n" : ",\n");
  }
  return to_bytes(text);
}

void write_sample_list(const Task& task, std::span<const ListedSample> samples, const Path& output) {
  require(extension_of(output) == ".csv", "the name {} must end in .csv", output.string());
  check_output(task.inputs, output);
  write_file(output, sample_list(samples, absolute(output).parent_path()));
}

Remarks write_list(const Settings& settings, const Path& output, const Progress& progress) {
  check_output(input_files(settings), output);
  Setup setup = set_up_scoring(settings, TargetUse::Ignored, progress);
  warn_of_unknown_samples(settings.edits, *setup.train.dataset, setup.remarks);
  const bool labelled = setup.train.dataset->annotation(0) != nullptr;
  const std::vector<ListedSample> samples =
      labelled ? mended_samples(setup) : label_samples(setup, setup.train, progress).samples;
  write_sample_list(setup, samples, output);
  setup.remarks.note("The list has {}{}.", count_of(samples.size(), "sample"),
                     labelled ? "" : " with the model's labels, the least sure first");
  return setup.remarks;
}

}  // namespace hone
