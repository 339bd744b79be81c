#include "ui/style/dialogs.h"

#include <QFileDialog>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QSettings>

#include <QScreen>
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

Path choose(QWidget* parent, const QString& title, const QString& filter, QFileDialog::FileMode mode,
            const Path& suggested = {}) {
  QFileDialog dialog(parent, title, path_text(last_folder()), filter);
  dialog.setFileMode(mode);
  if (mode == QFileDialog::AnyFile) {
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(path_text(suggested.extension()));
    dialog.selectFile(path_text(suggested));
  }
  if (dialog.exec() != QDialog::Accepted) return {};
  Path chosen = to_path(dialog.selectedFiles().value(0));
  QSettings().setValue("folder", path_text(chosen.parent_path()));
  return chosen;
}

}  // namespace

int ask(QWidget* parent, const QString& question, const QString& detail, const QStringList& answers) {
  QMessageBox dialog(QMessageBox::NoIcon, "Hone", {}, QMessageBox::Cancel, parent);
  dialog.setTextFormat(Qt::PlainText);
  dialog.setText(question + "\n\n" + detail);
  QList<QAbstractButton*> buttons;
  for (const QString& answer : answers) buttons << named(dialog.addButton(answer, QMessageBox::AcceptRole), answer);
  buttons.first()->setProperty("primary", true);
  dialog.exec();
  return static_cast<int>(buttons.indexOf(dialog.clickedButton()));
}

Path choose_file(QWidget* parent, const QString& title, const QString& filter) {
  return choose(parent, title, filter, QFileDialog::ExistingFile);
}

std::vector<Path> choose_several_files(QWidget* parent, const QString& title) {
  std::vector<Path> files;
  for (const QString& file : QFileDialog::getOpenFileNames(parent, title, path_text(last_folder())))
    files.push_back(to_path(file));
  return files;
}

Path choose_folder(QWidget* parent, const QString& title) {
  return choose(parent, title, {}, QFileDialog::Directory);
}

Path choose_output(QWidget* parent, const QString& title, const Path& suggested, const QString& filter) {
  return choose(parent, title, filter, QFileDialog::AnyFile, suggested);
}

Path last_folder() { return to_path(QSettings().value("folder", QDir::currentPath()).toString()); }

void size_dialog(QWidget* dialog, int width, int height) {
  const QSize frame(4 * kGrid, 12 * kGrid);
  dialog->resize((QSize(width, height) * kGrid).boundedTo(dialog->screen()->availableSize() - frame));
}

std::vector<Path> dragged_paths(const QMimeData& data) {
  std::vector<Path> paths;
  for (const QUrl& url : data.urls()) {
    if (url.isLocalFile()) paths.push_back(to_path(url.toLocalFile()));
  }
  return paths;
}

}  // namespace hone::ui
