#include "engine/jobs/listen.h"

#include <numeric>

#include "engine/data/sound/sounds.h"
#include "engine/data/text.h"
#include "engine/format/file.h"
#include "engine/model/error.h"

namespace hone {
namespace {

std::string as_file_name(std::string_view text, std::string_view what) {
  const std::string name(trimmed(text));
  require(!name.empty() && !name.starts_with('.') && name.find_first_of("/\\\n") == std::string::npos,
          "the {} needs a name without slashes that does not start with a dot", what);
  return name;
}

/// The run of that length whose middle is the centre of the energy.
std::span<const float> loudest_part(std::span<const float> samples, int64_t length) {
  double energy = 0;
  double moment = 0;
  for (int64_t at = 0; at < std::ssize(samples); ++at) {
    // The fourth power keeps a room's noise from pulling the centre to the middle.
    const double weight = std::pow(samples[at], 4);
    energy += weight;
    moment += weight * static_cast<double>(at);
  }
  require(energy > 0, "the microphone gave only silence. Check that it is not muted");
  if (std::ssize(samples) <= length) return samples;
  return samples.subspan(
      std::clamp<int64_t>(std::llround(moment / energy) - length / 2, 0, std::ssize(samples) - length), length);
}

}  // namespace

Prediction predict_sound(const Task& task, std::span<const float> samples, int rate) {
  const Hearing& hearing = task.train.dataset->sounds->hearing();
  Dataset dataset;
  const Clip clip = Clip::of(resample(samples, rate, hearing.front_end.rate));
  set_clips(dataset, std::make_shared<const Sounds>(hearing, std::vector{clip}, std::vector<Clip>()));
  return answers_for(task, *task.problems.front(), unlabelled_examples(task, std::move(dataset))).front();
}

Path save_clip(const Path& folder, const std::string& label, const std::string& speaker,
               std::span<const float> samples, int rate, double seconds) {
  const Path own = folder / as_file_name(label, "class");
  const std::string voice = as_file_name(speaker, "speaker");
  const Bytes bytes = encode_wav(loudest_part(samples, std::llround(seconds * rate)), rate);
  std::error_code problem;
  create_directories(own, problem);
  require(!problem, "cannot make the folder {}: {}", own.string(), problem.message());
  for (int take = 0;; ++take) {
    Path file = own / fmt::format("{}_nohash_{}.wav", voice, take);
    if (exists(file, problem)) continue;
    write_file(file, bytes);
    return file;
  }
}

}  // namespace hone
