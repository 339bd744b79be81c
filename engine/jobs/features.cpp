#include "engine/jobs/features.h"

#include "engine/data/readers/arrays/npy.h"
#include "engine/data/readers/reading.h"
#include "engine/data/sound/calls.h"
#include "engine/export/output_checks.h"
#include "engine/format/file.h"
#include "engine/kernels/threads.h"
#include "engine/train/clips.h"

namespace hone {
namespace {

void check_feature_count(int64_t values) {
  require(values <= kMaxElements / 2,
          "the features would be past the limit of 2 GiB. Write fewer samples at a time");
}

std::vector<float> features_by_call(const Examples& clips) {
  const Sounds& sounds = *clips.dataset->sounds;
  std::vector<float> values;
  for (const int index : clips.indices) {
    const Clip& clip = sounds.clips()[index];
    Calls calls(sounds, clip, 0, clip.length);
    check_feature_count(std::ssize(values) + calls.count() * elements(clips.stream->call_shape()));
    for (int64_t call = 0; call < calls.count(); ++call) {
      const std::span<const float> features = calls.next();
      values.insert(values.end(), features.begin(), features.end());
      normalize(clips.normalization, std::span(values).last(features.size()));
    }
  }
  return values;
}

}  // namespace

Setup write_features(const Settings& settings, const Path& output, const Progress& progress) {
  constexpr size_t kSamplesBetweenReports = 256;
  check_output(input_files(settings), output);
  require(extension_of(output) == ".npy", "the name {} must end in .npy", output.string());
  Setup setup =
      set_up_scoring(settings, settings[keys::val_split] > 0 ? TargetUse::IfPresent : TargetUse::Ignored, progress);
  const Graph& graph = setup.model.graph();
  const Shape shape =
      runs_by_call(setup.train) ? setup.train.stream->call_shape() : graph.tensors[graph.inputs.front()].shape;
  const int64_t size = elements(shape);
  std::vector<float> values;
  if (setup.train.stream && setup.train.dataset->sounds) {
    values = features_by_call(setup.train);
  } else {
    const Examples examples = setup.train.by_window();
    check_feature_count(std::ssize(examples) * size);
    values.resize(examples.size() * size);
    run_with_threads(setup.machine.threads, [&] {
      for_each_index(examples.size(), kSamplesBetweenReports, "Computing features", progress, [&](size_t row) {
        std::vector<float> inputs(elements(examples.dataset->inputs->shape()));
        examples.read(examples.indices[row], std::nullopt, inputs);
        std::copy_n(inputs.data(), size, &values[row * size]);
      });
    });
  }
  write_file(output, encode_npy(batched(shape, static_cast<int>(std::ssize(values) / size)), values));
  if (graph.inputs.size() > 1) setup.remarks.note("That is the first of {} inputs.", graph.inputs.size());
  return setup;
}

}  // namespace hone
