#include "engine/project/export_outcome.h"

#include <QDir>
#include <QTemporaryDir>

#include "engine/project/run_folder.h"

namespace hone {
namespace {

/// Returns how to get the weights.
std::string rescue(const Task& task, const Outcome& outcome) {
  QTemporaryDir folder(QDir::temp().filePath("hone-XXXXXX"));
  try {
    require(folder.isValid(), "cannot write in {}", QDir::tempPath().toStdString());
    save_outcome(folder.path().toStdString(), task, outcome);
  } catch (const std::exception& error) {
    return fmt::format("The training could not be kept either: {}", error.what());
  }
  folder.setAutoRemove(false);
  return fmt::format("The training is kept. Write it with: hone export {} -o FILE", folder.path().toStdString());
}

}  // namespace

ExportReport export_outcome(const Task& task, const Outcome& outcome, const Path& output, bool stored,
                            const Progress& progress) {
  try {
    return export_trained(task, outcome.graph, output, task.settings.precision(), progress, &outcome);
  } catch (const std::exception& error) {
    if (stored || outcome.kept_epoch == 0) throw;
    fail("{}. {}", error.what(), rescue(task, outcome));
  }
}

}  // namespace hone
