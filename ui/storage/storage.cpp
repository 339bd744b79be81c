#include "ui/storage/storage.h"

#include <QFile>
#include <QSettings>
#include <QStandardPaths>

#include "engine/format/file.h"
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
  return "edits/" +
         QString::number(content_hash(to_bytes(project.string() + '\n' + settings.text(keys::data)).span()), 16);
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

void shelve_edits(const Path& project, const Settings& settings) {
  if (settings.edits.empty()) return QSettings().remove(shelf_key(project, settings));
  QVariantList texts;
  for (const auto& [sample, edit] : settings.edits)
    texts << QByteArray::fromStdString(sample) << QByteArray::fromStdString(edit);
  QSettings().setValue(shelf_key(project, settings), texts);
}

Edits shelved_edits(const Path& project, const Settings& settings) {
  const QVariantList texts = QSettings().value(shelf_key(project, settings)).toList();
  Edits edits;
  for (qsizetype at = 0; at + 1 < texts.size(); at += 2)
    edits[texts[at].toByteArray().toStdString()] = texts[at + 1].toByteArray().toStdString();
  return edits;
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
