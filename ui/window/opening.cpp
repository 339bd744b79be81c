// How MainWindow opens, saves and leaves a document.
#include <QCloseEvent>
#include <QDockWidget>
#include <QFileInfo>
#include <QImageReader>
#include <QTabWidget>

#include "engine/data/sound/recording.h"
#include "engine/format/c_array.h"
#include "engine/format/package.h"
#include "ui/results/results_page.h"
#include "ui/start/new_project_dialog.h"
#include "ui/storage/storage.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"
#include "ui/window/main_window.h"

namespace hone::ui {

void MainWindow::open(const Path& path, const Settings& overrides) {
  if (!path.empty() && may_leave()) session_.document.open(path, overrides);
}

void MainWindow::open_sample(const Settings& overrides) {
  try {
    Settings settings = install_sample();
    const Path model = settings.model;
    if (overrides.has(keys::data) || is_project(default_project(model))) settings = overrides;
    open(model, settings);
  } catch (const std::exception& error) {
    problem_->show_text(qt(error.what()));
  }
}

void MainWindow::start_from_data(const Path& data) {
  if (data.empty()) return;
  NewProjectDialog dialog(data, this);
  if (dialog.exec() == QDialog::Accepted) open(dialog.settings().model, dialog.settings());
}

void MainWindow::reopen() {
  const QString last = recent_files().value(0);
  if (!last.isEmpty() && QSettings().value("reopen").toBool()) open(to_path(last));
}

bool MainWindow::may_leave() {
  if (session_.training.active()) {
    if (ask(this, tr("Stop training?"), tr("The run is kept as far as it has come, and can be resumed."),
            {tr("Stop Training")}) != 0) {
      return false;
    }
    if (!session_.training.stop_and_wait()) return false;
  }
  if (session_.searching.active()) {
    if (ask(this, tr("Stop the search?"), tr("Its trials are kept, and it can be resumed."),
            {tr("Stop Searching")}) != 0)
      return false;
    session_.searching.stop_and_wait();
  }
  if (session_.document.unsaved()) {
    const int answer = ask(this, tr("Keep the changed settings?"),
                           tr("They return when you open this model again."), {tr("Save"), tr("Discard")});
    if (answer < 0 || (answer == 0 && !save(false))) return false;
  }
  remember_view();
  return true;
}

bool MainWindow::save(bool elsewhere) {
  try {
    if (!elsewhere) {
      session_.document.save();
    } else if (const Path folder =
                   choose_output(this, tr("Save Project As"), session_.document.settings().model.stem(), {});
               !folder.empty()) {
      remember_view();
      session_.document.save_as(folder);
    }
  } catch (const std::exception& error) {
    problem_->show_text(qt(error.what()));
    return false;
  }
  refresh();
  return true;
}

void MainWindow::remember_view() const {
  if (!session_.document.saved()) return;
  QSettings view = view_state(session_.document.project().folder);
  view.setValue("tab", tabs_->currentIndex());
  view.setValue("operator", session_.document.operation());
}

void MainWindow::changeEvent(QEvent* event) {
  // The user may have been mending the data in another program.
  if (event->type() == QEvent::ActivationChange && isActiveWindow()) session_.document.refresh();
  QMainWindow::changeEvent(event);
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (!may_leave()) return event->ignore();
  QSettings stored;
  stored.setValue("geometry", saveGeometry());
  stored.setValue("reopen", session_.document.saved());
  for (QDockWidget* dock : tucked_.value_or(QList<QDockWidget*>())) dock->show();
  if (arranged_) stored.setValue("docks", saveState());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!dragged_paths(*event->mimeData()).empty()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  // Later, so that a question does not hold up the program that the files came from.
  QMetaObject::invokeMethod(
      this, [this, paths = dragged_paths(*event->mimeData())] { take_dropped(paths); }, Qt::QueuedConnection);
  event->acceptProposedAction();
}

void MainWindow::take_dropped(const std::vector<Path>& paths) {
  Path model;
  Settings dropped;
  for (const Path& given : paths) {
    const Path path = given.has_filename() ? given : given.parent_path();
    const std::string extension = extension_of(path);
    if (extension == ".tflite" || extension == ".circle" || extension == ".task" || names_c_source(path) ||
        is_package(path) || is_project(path)) {
      model = path;
    } else if (QFileInfo(path_text(path)).isFile() && (!QImageReader::imageFormat(path_text(path)).isEmpty() ||
                                                       (is_sound(path) && session_.review.result()))) {
      if (!session_.review.result())
        return problem_->show_text(
            tr("Train first, then drop a photo to try it. To train "
               "on photos, drop a folder of class folders."));
      tabs_->setCurrentWidget(results_);
      return results_->try_file(path);
    } else {
      dropped.set(extension == ".txt" ? static_cast<const Setting&>(keys::labels) : keys::data, path);
    }
  }
  if (!model.empty()) return open(model, dropped);
  if (!session_.document.is_open() && dropped.has(keys::data)) return start_from_data(dropped.text(keys::data));
  if (!session_.document.is_open())
    return problem_->show_text(tr("Open a .tflite or .circle model first, then drop its data."));
  problem_->show_text({});
  for (const Setting* setting : dropped.given()) session_.document.set(*setting, dropped.text(*setting));
}

}  // namespace hone::ui
