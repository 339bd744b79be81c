#include "engine/jobs/proposal.h"

#include <algorithm>
#include <set>

#include "engine/data/limits.h"
#include "engine/data/readers/archive.h"
#include "engine/data/readers/boxes/drawn.h"
#include "engine/data/readers/photos/photo.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/file_list.h"
#include "engine/data/readers/tables/table.h"
#include "engine/data/readers/tables/table_reader.h"
#include "engine/data/sound/recording.h"
#include "engine/data/text.h"
#include "engine/jobs/table_proposal.h"
#include "engine/plan/plan.h"

namespace hone {
namespace {

size_t count_classes(const std::vector<Listed>& files) {
  std::set<std::string> classes;
  for (const Listed& file : files) classes.insert(file.label);
  classes.erase("");
  return classes.size();
}

/// A log-mel spectrogram of a second. Words get half as many frames as longer sounds.
Blueprint sound_blueprint(const std::vector<Listed>& files, Settings& settings) {
  constexpr int kRate = 16000, kMostHeard = 9;
  std::vector<int64_t> lengths;
  for (size_t place = 0; place < files.size(); place += 1 + files.size() / kMostHeard) {
    try {
      lengths.push_back(Recording(files[place].path, kRate, std::make_shared<std::atomic<int64_t>>(0)).length());
    } catch (const Error&) {
      // Training will skip the file, and say why.
    }
  }
  std::ranges::sort(lengths);
  const bool words = lengths.empty() || 2 * lengths[lengths.size() / 2] <= 3 * int64_t{kRate};
  settings.set(keys::front_end, "log-mel");
  return {.kind = Blueprint::Kind::Convolutional, .input = {words ? 49 : 96, 32, 1}};
}

void propose_for_files(const std::vector<Listed>& files, bool photos, Proposal& proposal) {
  const size_t classes = count_classes(files);
  require(classes > 1, "to start from {}, put them in a folder for each of two classes or more",
          photos ? "photos" : "sounds");
  proposal.job = fmt::format("{} in {} classes. The job is to tell which class {}.",
                             count_of(files.size(), photos ? "photo" : "clip"), classes,
                             photos ? "a photo shows" : "a clip has");
  if (photos) return;
  proposal.blueprint = sound_blueprint(files, proposal.settings);
  proposal.blueprint->outputs = static_cast<int>(classes);
}

void propose_for_folder(const Path& folder, Proposal& proposal) {
  std::vector<Listed> all = list_folder(folder);
  const auto those = [&](bool (*kind)(const Path&)) {
    std::vector<Listed> files = all;
    std::erase_if(files, [&](const Listed& file) { return !kind(file.path); });
    return files;
  };
  const size_t photos = those(is_photo).size(), sounds = those(is_sound).size(), tables = those(is_table).size();
  require(photos + sounds + tables > 0, "{} holds no photos, no sounds and no tables", folder.string());
  if (tables > std::max(photos, sounds)) {
    return propose_for_tables(those(is_table).front().path, tables, count_classes(those(is_table)), proposal);
  }
  const bool boxes =
      2 * std::ranges::count(all, ".xml", [](const Listed& file) { return extension_of(file.path); }) >
          std::ssize(all) / 2 ||
      has_yolo_labels(all);
  require(sounds >= photos || !boxes,
          "these photos have boxes, and Hone has no detector to start from. Open one as a .tflite file first");
  if (photos > sounds) take_split(all);
  std::vector<Listed> files = those(photos > sounds ? is_photo : is_sound);
  std::erase_if(files, [](const Listed& file) { return file.label.empty() || file.label == "_background_noise_"; });
  propose_for_files(files, photos > sounds, proposal);
}

void propose_for_table(const Path& path, Proposal& proposal) {
  Reading reading{{.path = path,
                   .targets = proposal.settings.text(keys::targets),
                   .outputs = {{}},
                   .settings = proposal.settings},
                  {},
                  Decisions(proposal.settings)};
  for (const FileKind kind : {is_photo, is_sound}) {
    Dataset ignored;
    if (lists_files(reading, kind))
      return propose_for_files(read_file_list(reading, kind, ignored, kind == is_sound), kind == is_photo,
                               proposal);
  }
  propose_for_tables(path, 1, 0, proposal);
}

}  // namespace

std::vector<std::string> table_columns(const Path& path) {
  return is_table(path) ? parse_table(read_file(path, kMaxTableBytes), {}, {}, true).names : keys::Words();
}

Proposal propose_model(const Settings& settings) {
  require(settings.has(keys::data), "there is no data. Choose some with {}", keys::data);
  Path path = settings.texts(keys::data).front();
  std::error_code ignored;
  require(exists(path, ignored), "there is no file or folder {}. Check the path", path.string());
  if (extension_of(path) == ".zip") path = unpacked_folder(path);
  Proposal proposal{.settings = settings};
  if (is_directory(path)) {
    propose_for_folder(path, proposal);
  } else {
    require(is_text(path),
            "Hone proposes models for folders of photos or sounds, and for tables. For {}, open a model first",
            path.filename().string());
    propose_for_table(path, proposal);
  }
  for (const Setting* setting : std::initializer_list<const Setting*>{&keys::targets, &keys::features, &keys::group,
                                                                      &keys::window, &keys::decimal})
    require(!proposal.columns.empty() || !is_directory(path) || !settings.has(*setting),
            "{} concerns only tables. Leave it out", *setting);
  if (!proposal.blueprint) return proposal;
  const Model model = new_model(*proposal.blueprint);
  const int64_t weights = compile(model.graph(), {}).weights;
  proposal.model = fmt::format("A small {} network that starts from nothing, with {} weights, or {} kB in float32.",
                               proposal.blueprint->kind == Blueprint::Kind::Dense ? "dense" : "convolutional",
                               weights, (4 * weights + 999) / 1000);
  return proposal;
}

}  // namespace hone
