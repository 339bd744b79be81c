#include "engine/problems/no_word.h"

#include "engine/data/labels.h"

namespace hone {
namespace {

/// The place of the first of these words that is among the names, or kNone.
int find_any(const std::vector<std::string>& names, std::initializer_list<const char*> words) {
  for (const char* word : words) {
    if (const int found = find_label(names, word); found != kNone) return found;
  }
  return kNone;
}

int find_silence(const std::vector<std::string>& names) {
  return find_any(names, {"silence", "_silence_", "background", "background noise", "_background_noise_", "noise"});
}

int find_unknown(const std::vector<std::string>& names) {
  return find_any(names, {"unknown", "_unknown_", "other"});
}

}  // namespace

std::vector<std::string> classes_for_no_word(const std::vector<std::string>& data,
                                             const std::vector<std::string>& model) {
  std::vector<std::string> added;
  if (find_silence(data) == kNone)
    added.push_back(find_silence(model) == kNone ? "silence" : model[find_silence(model)]);
  if (find_unknown(data) == kNone && find_unknown(model) != kNone) added.push_back(model[find_unknown(model)]);
  return added;
}

void choose_made_up_classes(Fitting& fitting, OutputSpec& spec) {
  const auto if_absent = [&](int output) {
    return std::ranges::count(spec.class_outputs, output, &std::pair<const std::string, int>::second) > 0 ? kNone
                                                                                                          : output;
  };
  // A head that is kept has heard real silence and real unknown words, and rehearsal keeps those.
  if (!spec.new_head || spec.new_head->kept > 0) return;
  spec.silence = if_absent(find_silence(spec.names));
  spec.unknown = if_absent(find_unknown(spec.names));
  for (const int output : {spec.silence, spec.unknown}) {
    if (output == kNone) continue;
    fitting.decisions.note(
        "The data has no \"{0}\", so that class trains on made-up {1}. Real clips in a folder \"{0}\" do better.",
        spec.names[output], output == spec.silence ? "noise" : "words");
  }
}

}  // namespace hone
