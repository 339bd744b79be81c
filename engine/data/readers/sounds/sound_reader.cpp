// Reads clips: from a folder for each class, from a list, or from recordings with Audacity's labels beside them.
#include <set>
#include "engine/data/limits.h"
#include "engine/data/readers/photos/photo.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/sounds/hearing.h"
#include "engine/data/readers/sounds/label_track.h"
#include "engine/data/readers/tables/file_list.h"
#include "engine/data/readers/tables/table_reader.h"
#include "engine/data/text.h"
#include "engine/format/file.h"
#include "engine/settings/keys.h"

namespace hone {
namespace {

bool holds_sounds(const Reading& reading) {
  const Path& path = reading.request.path;
  // A table for a model of short rows is spared a second reading.
  constexpr int64_t kFewestValues = 100;
  if (!is_directory(path))
    return is_sound(path) || (elements(reading.request.input()) >= kFewestValues && lists_files(reading, is_sound));
  const auto count = [&](bool (*kind)(const Path&)) {
    return std::ranges::count_if(reading.files, kind, &Listed::path);
  };
  return count(is_sound) > 0 && count(is_sound) >= std::max(count(is_photo), count(is_table));
}

/// A sound file, and the labels beside it.
struct Source {
  Listed file;
  std::vector<TrackLabel> labels;
  std::string track;  ///< The name of their file.
  std::vector<std::pair<Clip, Listed>> clips;
  std::vector<Skipped> skipped;
};

class SoundReading {
 public:
  explicit SoundReading(Reading& reading)
      : reading_(reading),
        request_(reading.request),
        hearing_(choose_hearing(request_, reading.decisions)),
        room_(std::make_shared<std::atomic<int64_t>>(request_.cache_bytes)) {}

  Dataset read() {
    find_sources();
    open(sources_);
    open(noises_);
    std::vector<Clip> clips;
    std::vector<std::string> labels;
    std::map<std::string, int> groups;
    for (const Source& source : sources_) {
      for (const auto& [clip, listed] : source.clips) {
        clips.push_back(clip);
        dataset_.names.push_back(listed.name);
        dataset_.hashes.push_back(clip.hash);
        if (!listed.label.empty()) labels.push_back(listed.label);
        if (!listed.group.empty())
          dataset_.groups.push_back(groups.try_emplace(listed.group, groups.size()).first->second);
      }
    }
    if (clips.empty()) {
      require(!dataset_.skipped.empty(), "{} holds only background noise", request_.path.string());
      fail("{}: no sound can be used. {} is skipped because {}", request_.path.string(),
           in_quotes(dataset_.skipped.back().name), dataset_.skipped.back().reason);
    }
    if (tracks_) unify_spellings(labels, dataset_.notes);
    if (!labels.empty()) dataset_.annotations = {annotate_classes(labels)};
    set_clips(dataset_, std::make_shared<const Sounds>(hearing_, std::move(clips), backgrounds()));
    dataset_.cached_bytes = request_.cache_bytes - std::max<int64_t>(0, *room_);
    if (const size_t noises = dataset_.sounds->backgrounds().size())
      dataset_.notes.push_back(fmt::format("The background noise to mix in is from {}.", count_of(noises, "file")));
    return std::move(dataset_);
  }

 private:
  /// Speech Commands keeps its noises in such a folder among the classes.
  static bool is_noise(const Listed& file) { return folded(file.label) == "_background_noise_"; }

  void find_sources() {
    const Path& path = request_.path;
    if (const std::optional<Path> folder = request_.sound.backgrounds) {
      require(exists(*folder), "there is no {}. Check the path", keys::background.with(folder->string()));
      for (const Listed& file :
           is_directory(*folder) ? list_folder(*folder) : std::vector<Listed>{{*folder, folder->string()}}) {
        if (is_sound(file.path)) noises_.push_back({file});
      }
      require(!noises_.empty(), "{} holds no sound", keys::background.with(folder->string()));
    }
    if (!is_directory(path) && !is_sound(path)) {
      for (const Listed& file : read_file_list(reading_, is_sound, dataset_, true)) sources_.push_back({file});
      return;
    }
    require(request_.targets.empty(),
            "sounds take their classes from their folders or label files. Leave out {}, or give a CSV of paths and "
            "labels as {}",
            keys::targets, keys::data);
    std::vector<Listed> files = reading_.files;
    if (!is_directory(path))
      files = {{path, path.filename().string()},
               {Path(path).replace_extension(".txt"), path.stem().string() + ".txt"}};
    for (const Listed& file : files) {
      if (is_noise(file) && is_sound(file.path)) noises_.push_back({file});
    }
    std::erase_if(files, is_noise);
    take_labelled(files);
    for (const Listed& file : choose_files(path, files, is_sound, "sound", dataset_.skipped)) {
      if (tracks_ && file.label.empty()) {
        dataset_.skipped.push_back({file.name, "it has no label file, and is not in a class folder"});
      } else {
        sources_.push_back({file});
      }
    }
    std::ranges::stable_sort(sources_, natural_less, [](const Source& source) { return source.file.name; });
  }

  /// Moves each recording that has labels beside it, as NAME.txt or NAME.wav.txt, from `files` to the sources.
  void take_labelled(std::vector<Listed>& files) {
    std::map<std::string, Listed> texts;
    for (const Listed& file : files) {
      if (extension_of(file.path) == ".txt" && is_regular_file(file.path))
        texts[folded(Path(file.name).replace_extension().string())] = file;
    }
    std::set<std::string> taken;
    for (const Listed& file : files) {
      auto text = texts.find(folded(Path(file.name).replace_extension().string()));
      if (text == texts.end()) text = texts.find(folded(file.name));
      if (!is_sound(file.path) || text == texts.end()) continue;
      const Bytes bytes = read_file(text->second.path, kMaxLabelsBytes);
      const std::vector<TrackLabel> labels =
          naming_file(text->second.path, [&] { return parse_label_track(bytes); });
      taken.insert(text->second.name);
      if (labels.empty()) continue;
      sources_.push_back({file, labels, text->second.name});
      taken.insert(file.name);
      tracks_ = true;
    }
    std::erase_if(files, [&](const Listed& file) { return taken.contains(file.name); });
  }

  void cut_labels(const std::shared_ptr<const Recording>& recording, Source& source) const {
    const auto place = [&](double seconds) {
      return hearing_.samples_in(std::clamp(seconds, 0.0, hearing_.seconds_in(recording->length())));
    };
    const auto add = [&](int64_t first, int64_t last, const std::string& label) {
      const std::string name = fmt::format("{} at {:.3f} s", source.file.name, hearing_.seconds_in(first));
      const bool again = !source.clips.empty() && source.clips.back().first.start == first;
      source.clips.emplace_back(
          Clip::of(recording, first, last - first),
          Listed{{}, again ? fmt::format("{} ({})", name, source.clips.size() + 1) : name, label});
    };
    // To a model that listens for one word, all that has no label is another.
    int64_t covered = 0;
    const auto add_gap = [&](int64_t last) {
      if (elements(request_.output()) == 1 && last - covered >= hearing_.samples_in(1))
        add(covered, last, "unlabelled");
    };
    std::ranges::stable_sort(source.labels, {}, &TrackLabel::start);
    for (const TrackLabel& label : source.labels) {
      const double reach = label.end == label.start ? std::min(0.5, hearing_.seconds_in(hearing_.window()) / 2) : 0;
      const int64_t first = place(label.start - reach);
      const int64_t last = place(label.end + reach);
      const std::string& text = label.text.empty() ? source.file.label : label.text;
      const char* fault = text.empty()              ? "it has no text"
                          : label.end < label.start ? "it ends before it starts"
                          : last <= first           ? "it lies outside the recording"
                                                    : nullptr;
      if (fault) source.skipped.push_back({fmt::format("line {} of {}", label.line, source.track), fault});
      add_gap(first - hearing_.samples_in(0.1));
      if (!fault) add(first, last, text);
      covered = std::max(covered, last + hearing_.samples_in(0.1));
    }
    add_gap(recording->length());
  }

  void open(std::vector<Source>& sources) {
    constexpr size_t kFilesBetweenReports = 64;
    for_each_index(sources.size(), kFilesBetweenReports, "Reading sounds", reading_.progress, [&](size_t index) {
      Source& source = sources[index];
      try {
        const auto recording = std::make_shared<const Recording>(source.file.path, hearing_.front_end.rate, room_);
        if (!source.labels.empty()) return cut_labels(recording, source);
        source.clips.emplace_back(Clip::of(recording, 0, recording->length()), source.file);
      } catch (const Error& error) {
        source.clips.clear();
        source.skipped.push_back({source.file.name, error.what()});
      }
    });
    for (const Source& source : sources) std::ranges::copy(source.skipped, std::back_inserter(dataset_.skipped));
  }

  std::vector<Clip> backgrounds() const {
    std::vector<Clip> clips;
    for (const Source& source : noises_) {
      if (!source.clips.empty()) clips.push_back(source.clips.front().first);
    }
    return clips;
  }

  Reading& reading_;
  const DataRequest& request_;
  Hearing hearing_;
  Recording::Room room_;
  Dataset dataset_;
  std::vector<Source> sources_;
  std::vector<Source> noises_;
  bool tracks_ = false;
};

}  // namespace

Reader sound_reader() {
  return {"sounds", holds_sounds, [](Reading& reading) { return SoundReading(reading).read(); }};
}

}  // namespace hone
