#include "ui/storage/storage.h"

#include <QFile>
#include <QSettings>
#include <QStandardPaths>

#include <algorithm>
#include "engine/format/file.h"
#include "engine/runs/project.h"
#include "ui/style/text.h"

namespace hone::ui {
namespace {

constexpr int kMostRecent = 8;

Path app_data() { return to_path(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation)); }

Path install(const QString& name) {
  QFile resource(":/sample/" + name);
  resource.open(QFile::ReadOnly);
  const Bytes bytes = to_bytes(resource.readAll().toStdString());
  Path file = app_data() / "sample" / to_path(name);
  std::filesystem::create_directories(file.parent_path());
  if (!std::filesystem::exists(file) || read_file(file) != bytes) write_file(file, bytes);
  return file;
}

QString shelf_key(const Path& project, const Settings& settings) {
  const std::string data = settings.has(keys::data) ? settings.texts(keys::data).front() : "";
  return "edits/" + QString::number(content_hash(to_bytes(project.string() + '\n' + data).span()), 16);
}

}  // namespace

Path default_project(const Path& model) {
  // The contents count too: runs of a file that has since been replaced cannot be loaded.
  const uint64_t hash = content_hash(to_bytes(model.native()).span()) ^ content_hash(read_file(model).span());
  return app_data() / "projects" /
         to_path(path_text(model.stem()).left(60) + '-' + QString::number(hash >> 32, 16));
}

bool is_default_project(const Path& folder) { return folder.parent_path() == app_data() / "projects"; }

QSettings view_state(const Path& project) { return {path_text(project / "studio.ini"), QSettings::IniFormat}; }

Settings install_sample() {
  Settings settings;
  settings.model = install("model.tflite");
  settings.set(keys::data, install("data.npz"));
  settings.set(keys::labels, install("labels.txt"));
  return settings;
}

Path new_model_file(std::string_view name) {
  for (int number = 1;; ++number) {
    const Path folder = app_data() / "models" / std::to_string(number);
    if (std::filesystem::create_directories(folder)) return folder / (std::string(name) + ".tflite");
  }
}

bool is_own_model(const Path& model) { return model.native().starts_with((app_data() / "").native()); }

bool is_own_list(const Path& path) {
  return path.parent_path() == added_path(path.parent_path().parent_path()) &&
         path.filename().string().starts_with("hone-");
}

size_t add_to_own_list(const Path& project, Settings& settings, const Bytes& list) {
  std::vector<std::string> paths(settings.texts(keys::data).begin(), settings.texts(keys::data).end());
  auto own = std::ranges::find_if(paths, [](const std::string& path) { return is_own_list(path); });
  std::string text(list.text());
  if (own != paths.end()) text.replace(0, text.find('\n') + 1, read_file(*own).text());
  if (own == paths.end()) own = paths.emplace(own);
  const Bytes bytes = to_bytes(text);
  std::filesystem::create_directories(added_path(project));
  *own = added_path(project) / fmt::format("hone-{:016x}.csv", content_hash(bytes.span()));
  write_file(*own, bytes);
  settings.restore(keys::data, paths);
  return own - paths.begin();
}

void shelve_edits(const Path& project, const Settings& settings) {
  QVariantList edits, renames, added;
  for (const auto& [sample, edit] : settings.edits)
    edits << QByteArray::fromStdString(sample) << QByteArray::fromStdString(edit);
  for (const std::string& rename : settings.texts(keys::rename)) renames << QByteArray::fromStdString(rename);
  for (const std::string& path : settings.texts(keys::data)) {
    if (is_own_list(path)) added << QByteArray::fromStdString(path);
  }
  for (const auto& [part, texts] :
       {std::pair("", edits), std::pair("-renames", renames), std::pair("-added", added)})
    texts.isEmpty() ? QSettings().remove(shelf_key(project, settings) + part)
                    : QSettings().setValue(shelf_key(project, settings) + part, texts);
}

void unshelve_edits(const Path& project, Settings& settings) {
  const auto shelved = [&](const char* part) {
    std::vector<std::string> texts;
    for (const QVariant& text : QSettings().value(shelf_key(project, settings) + part).toList())
      texts.push_back(text.toByteArray().toStdString());
    return texts;
  };
  const std::vector<std::string> edits = shelved("");
  settings.edits.clear();
  for (size_t at = 0; at + 1 < edits.size(); at += 2) settings.edits[edits[at]] = edits[at + 1];
  settings.restore(keys::rename, shelved("-renames"));
  for (const std::string& path : shelved("-added")) settings.add(keys::data, path);
}

QStringList recent_files() {
  QStringList files = QSettings().value("recent").toStringList();
  files.removeIf([](const QString& file) { return !QFile::exists(file); });
  return files;
}

void add_recent_file(const Path& path) {
  QStringList files = recent_files();
  files.removeAll(path_text(path));
  files.prepend(path_text(path));
  QSettings().setValue("recent", files.mid(0, kMostRecent));
}

}  // namespace hone::ui
