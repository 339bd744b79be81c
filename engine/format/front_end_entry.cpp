#include "engine/format/front_end_entry.h"

#include <QString>
#include <QStringList>
#include <algorithm>

#include "engine/model/error.h"

namespace hone {

static constexpr std::string_view kFrontEndEntry = "HONE_FRONT_END";

Settings read_front_end_entry(const Model& model) {
  constexpr size_t kMostBytes = 4096;
  Settings settings;
  const auto entry = std::ranges::find(model.metadata, kFrontEndEntry, &NamedBytes::name);
  if (entry == model.metadata.end() || entry->bytes.size() > kMostBytes) return settings;
  for (const QString& line : QString::fromStdString(std::string(entry->bytes.text())).split('\n')) {
    try {
      settings.set(setting_named(line.section('=', 0, 0).toStdString()), line.section('=', 1).toStdString());
    } catch (const Error&) {
      // The input's shape then decides, and Hone says what it took.
    }
  }
  return settings;
}

void write_front_end_entry(Model& model, const Settings& settings) {
  std::string text;
  for (const Setting* setting : settings.given())
    text += fmt::format("{}={}\n", setting->name,
                        QString::fromStdString(settings.text(*setting)).replace('\n', ' ').toStdString());
  auto entry = std::ranges::find(model.metadata, kFrontEndEntry, &NamedBytes::name);
  if (entry == model.metadata.end()) entry = model.metadata.insert(entry, {std::string(kFrontEndEntry)});
  entry->bytes = to_bytes(text);
}

}  // namespace hone
