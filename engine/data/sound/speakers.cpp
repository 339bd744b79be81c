#include "engine/data/sound/speakers.h"

#include <QRegularExpression>
#include <set>

namespace hone {
namespace {

/// Each captures the speaker or the recording from a file's name, without its extension.
constexpr const char* kUsualNames[]{
    R"(^(.+)_nohash_\d+$)",                 // Speech Commands.
    R"(^\d+-(\d+)-[A-Z](?:-\d+)?$)",        // ESC-50.
    R"(^(\d+)-\d+-\d+(?:-\d+)?$)",          // UrbanSound8K and LibriSpeech.
    R"(^(.+?)(?:\.wav.*)?\.s\d+$)",         // Edge Impulse's segments.
    R"(^[^_]+_([^_]+)_\d+$)",               // WORD_SPEAKER_TAKE.
    R"(^([^_]+)_[^_]+_\d+$)",               // SPEAKER_WORD_TAKE.
    R"(^(.*\D)[ _-]+(?:take)?\(?\d+\)?$)",  // SPEAKER_TAKE.
    ""                                      // Labelled stretches of one file.
};

/// Whether each class is in two groups or more, as far as it has the samples. Else the names show only classes.
bool can_be_split(const std::vector<int>& groups, std::span<const int> classes) {
  std::map<int, std::multiset<int>> found;
  for (size_t sample = 0; sample < groups.size(); ++sample)
    found[classes.empty() ? 0 : classes[sample]].insert(groups[sample]);
  size_t whole = 0;
  for (const auto& [number, own] : found) whole += *own.begin() == *own.rbegin() ? own.size() : 0;
  return 4 * whole <= groups.size();
}

/// A clip whose name does not match goes with the others of its file. Empty if over a tenth do not, or all differ.
std::vector<int> groups_by_name(const std::vector<Clip>& clips, const char* pattern) {
  const QRegularExpression expression(pattern);
  std::map<QString, int> numbers;
  std::vector<int> groups;
  size_t matched = 0;
  for (const Clip& clip : clips) {
    const Path& file = clip.recording->path();
    // The studio records clips under the first pattern, among those of any other.
    static const QRegularExpression kFirst(kUsualNames[0]);
    const QString name = QString::fromStdString(file.stem().string());
    const bool recorded = kFirst.match(name).hasMatch();
    const QRegularExpressionMatch match = (recorded ? kFirst : expression).match(name);
    matched += match.hasMatch();
    const QString key =
        match.lastCapturedIndex() > 0 ? match.captured(1).toLower() : QString::fromStdString(file.string());
    groups.push_back(numbers.try_emplace(key, numbers.size()).first->second);
  }
  return 10 * matched > 9 * clips.size() && numbers.size() < clips.size() ? groups : std::vector<int>();
}

}  // namespace

std::vector<int> find_speakers(const std::vector<Clip>& clips, std::span<const int> classes) {
  for (const char* pattern : kUsualNames) {
    std::vector<int> groups = groups_by_name(clips, pattern);
    if (!groups.empty() && can_be_split(groups, classes)) return groups;
  }
  return {};
}

}  // namespace hone
