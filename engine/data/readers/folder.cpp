#include "engine/data/readers/folder.h"

#include <QRegularExpression>
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "engine/data/limits.h"
#include "engine/data/text.h"
#include "engine/model/error.h"

namespace hone {
namespace {

bool is_litter(const std::string& name) {
  static const std::set<std::string> kLitter{"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"};
  return name.starts_with('.') || name.starts_with("~$") || kLitter.contains(folded(name));
}

/// `open` holds the real paths of the folders that lead here, so that a link back to one is not followed.
void walk(const Path& folder, const std::string& prefix, std::vector<Path> open, std::map<Path, int>& visits,
          std::vector<Listed>& files) {
  const Path real = canonical(folder);
  if (std::ranges::find(open, real) != open.end()) return;
  open.push_back(real);
  require(open.size() <= kMaxFolderDepth, "{} is past the limit of {} nested folders. Move its files up",
          folder.string(), kMaxFolderDepth);
  require(++visits[real] <= kMaxPathsToFolder, "links lead to {} by more than the limit of {} paths. Remove some",
          real.string(), kMaxPathsToFolder);
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    std::error_code broken_link;
    if (is_litter(name)) continue;
    if (entry.is_directory(broken_link)) {
      if (exists(entry.path() / "project.json", broken_link) && exists(entry.path() / "runs", broken_link))
        continue;
      walk(entry.path(), prefix + name + "/", open, visits, files);
    } else {
      files.push_back({entry.path(), prefix + name, std::string(trimmed(prefix.substr(0, prefix.find('/'))))});
    }
  }
}

std::optional<DataPart> part_named(const std::string& folder) {
  static const QRegularExpression names(
      R"(\A(?:(?:seg|data|images?|imgs?|my)[ _.-]?)?)"
      R"((?:(train(?:ing)?)|(val(?:id|idation)?|dev|eval(?:uation)?)|(test(?:ing)?)))"
      R"((?:[ _.-]?(?:set|data|dataset|images?|imgs?|split|dir|\d+))?\z)");
  const QRegularExpressionMatch match = names.match(QString::fromStdString(folded(folder)));
  return match.hasMatch() ? std::optional(static_cast<DataPart>(match.lastCapturedIndex() - 1)) : std::nullopt;
}

/// The same for a name that has such a word anywhere, which takes other evidence to be believed.
std::optional<DataPart> part_hinted(const std::string& folder) {
  static const QRegularExpression gaps("[^a-z]+");
  for (const QString& word : QString::fromStdString(folded(folder)).split(gaps)) {
    if (const std::optional<DataPart> part = part_named(word.toStdString())) return part;
  }
  return std::nullopt;
}

bool is_sidecar(const Path& path) {
  static const std::set<std::string> kSidecars{".aae", ".json", ".md",   ".thm", ".txt",
                                               ".xml", ".xmp",  ".yaml", ".yml"};
  return kSidecars.contains(extension_of(path));
}

void require_class_folders(const Path& folder, const std::vector<Listed>& files) {
  // For each outermost folder, the folders in it, with "" for its own files.
  std::map<std::string, std::set<std::string>> inner;
  for (const Listed& file : files) {
    const std::string rest = file.name.substr(file.name.find('/') + 1);
    inner[file.label].insert(rest.substr(0, rest.find('/') + 1));
  }
  const auto train =
      std::ranges::find_if(inner, [](const auto& entry) { return part_named(entry.first) == DataPart::Training; });
  const auto test =
      std::ranges::find_if(inner, [](const auto& entry) { return part_named(entry.first) > DataPart::Training; });
  if (train != inner.end() && test != inner.end()) {
    fail("{} holds a split into {} and {}, which are not classes. Give {} and, to train, {}", folder.string(),
         in_quotes(train->first), in_quotes(test->first), keys::data.with((folder / train->first).string()),
         keys::val.with((folder / test->first).string()));
  }
  if (inner.size() == 1 && inner.begin()->second.size() > 1 && !inner.begin()->second.contains("")) {
    fail(
        "{} holds one folder, with only folders in it. If those are the classes, give {}; if it is one class, move "
        "its files up into it",
        folder.string(), keys::data.with((folder / inner.begin()->first).string()));
  }
}

}  // namespace

std::vector<Listed> list_folder(const Path& folder) {
  std::vector<Listed> files;
  try {
    std::map<Path, int> visits;
    walk(folder, "", {}, visits, files);
  } catch (const std::filesystem::filesystem_error& error) {
    fail("cannot read the folder {}: {}", error.path1().string(), error.code().message());
  }
  std::ranges::sort(files, natural_less, &Listed::name);
  return files;
}

bool take_split(std::vector<Listed>& files) {
  std::vector<Listed> parted = files;
  std::map<std::string, std::set<DataPart>> classes;
  for (Listed& file : parted) {
    file.part = part_hinted(std::exchange(file.label, ""));
    // An archive may repeat its part's name, as in "seg_train/seg_train/forest".
    const Path folders = Path(file.name).parent_path();
    const auto inner =
        std::ranges::find_if(folders, [&](const Path& folder) { return folder != *folders.begin(); });
    if (file.part && inner != folders.end())
      classes[folded(file.label = trimmed(inner->string()))].insert(*file.part);
  }
  const auto shared = std::ranges::count_if(classes, [](const auto& entry) {
    return entry.second.size() > 1 && entry.second.contains(DataPart::Training);
  });
  if (2 * shared <= std::ssize(classes)) return false;
  files = std::move(parted);
  return true;
}

std::vector<Listed> choose_files(const Path& folder, const std::vector<Listed>& files, bool (*wanted)(const Path&),
                                 std::string_view kind, std::vector<Skipped>& skipped) {
  const bool classes =
      std::ranges::any_of(files, [&](const Listed& file) { return !file.label.empty() && wanted(file.path); });
  std::vector<Listed> chosen;
  for (const Listed& file : files) {
    if (!wanted(file.path)) {
      if (!file.label.empty() && !is_sidecar(file.path))
        skipped.push_back({file.name, fmt::format("its extension is not that of a {}", kind), file.label});
    } else if (classes && file.label.empty()) {
      skipped.push_back({file.name, "it is not in a class folder"});
    } else {
      chosen.push_back(file);
    }
  }
  if (classes && std::ranges::none_of(chosen, [](const Listed& file) { return file.part.has_value(); }))
    require_class_folders(folder, chosen);
  return chosen;
}

}  // namespace hone
