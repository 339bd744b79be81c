#pragma once

#include <QStringList>

#include "engine/format/file.h"

class QMimeData;
class QWidget;

namespace hone::ui {

/// Asks a question, and returns the index of the answer, or -1 for Cancel.
int ask(QWidget* parent, const QString& question, const QString& detail, const QStringList& answers);

/// Each starts in the folder that was last used, and returns an empty path for Cancel.
Path choose_file(QWidget* parent, const QString& title, const QString& filter = {});
std::vector<Path> choose_several_files(QWidget* parent, const QString& title);
Path choose_folder(QWidget* parent, const QString& title);
/// A name without an extension gets that of `suggested`.
Path choose_output(QWidget* parent, const QString& title, const Path& suggested, const QString& filter);
Path last_folder();

/// In grid steps, as far as the screen has room.
void size_dialog(QWidget* dialog, int width, int height);

/// The local files and folders among what is being dragged.
std::vector<Path> dragged_paths(const QMimeData& data);

}  // namespace hone::ui
