#include "engine/train/made_up_sounds.h"

#include <map>
#include "engine/data/sound/made_up.h"
#include "engine/data/sound/voice.h"

namespace hone {

Examples with_made_up_sounds(Examples train, int count, uint64_t seed) {
  if (!train.dataset || !train.dataset->sounds || train.classes().empty()) return train;
  const Sounds& sounds = *train.dataset->sounds;
  const OutputSpec& spec = train.problems.front()->spec();
  std::map<int, std::vector<int>> by_turn;
  for (const int clip : train.indices) by_turn[train.turns.empty() ? 0 : train.turns[clip]].push_back(clip);
  Dataset dataset{.names = train.dataset->names};
  std::vector<Clip> clips = sounds.clips();
  std::vector<int>& classes = train.targets.front().classes;
  Random random = Random(seed).fork(UINT64_MAX);
  for (const bool silent : {true, false}) {
    const int output = silent ? spec.silence : spec.unknown;
    for (int made = 0; output != kNone && made < count; ++made) {
      train.indices.push_back(static_cast<int>(clips.size()));
      const auto& [turn, real] = *std::next(by_turn.begin(), made / 2 % std::ssize(by_turn));
      // A model could tell synthesized words by their voice alone, but not those that are spliced from the clips.
      clips.push_back(Clip::of(silent          ? made_up_silence(sounds, random)
                               : made % 2 == 0 ? made_up_word(sounds.hearing().front_end.rate, random)
                                               : made_up_babble(sounds, real, random)));
      dataset.names.push_back(fmt::format("made-up {} {}", silent ? "silence" : "word", made + 1));
      classes.push_back(output);
      if (!train.turns.empty()) train.turns.push_back(silent || made % 2 == 0 ? -1 : -2 - turn);
    }
  }
  train.targets.front().values = samples_in_memory({}, {classes.begin(), classes.end()});
  set_clips(dataset, std::make_shared<const Sounds>(sounds.hearing(), std::move(clips), sounds.backgrounds()));
  train.augmentation = Augmentation(train.augmentation.names(), dataset);
  train.dataset = std::make_shared<const Dataset>(std::move(dataset));
  return train;
}

}  // namespace hone
