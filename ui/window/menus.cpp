// MainWindow's menus. The views own most of the actions.
#include <QApplication>
#include <QClipboard>
#include <QDockWidget>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>
#include <QStatusBar>
#include <QTabWidget>

#include "engine/settings/command_line.h"
#include "ui/export/export_dialog.h"
#include "ui/graph/compare_dialog.h"
#include "ui/graph/graph_page.h"
#include "ui/runs/runs_panel.h"
#include "ui/setup/setup_panel.h"
#include "ui/storage/storage.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"
#include "ui/window/main_window.h"
#include "ui/window/run_bar.h"

namespace hone::ui {

void MainWindow::add_file_menu() {
  QMenu* file = menuBar()->addMenu(tr("&File"));
  file->addActions({new_, new_table_, open_});
  file->addAction(tr("Open &Project…"), this, [this] { open(choose_folder(this, tr("Open a Project"))); });
  QMenu* recent = file->addMenu(tr("Open &Recent"));
  connect(file, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const QString& path : recent_files()) {
      recent->addAction(QString(path).replace('&', "&&"), this, [this, path] { open(to_path(path)); });
    }
    recent->setEnabled(!recent->isEmpty());
  });
  file->addAction(sample_);
  file->addSeparator();
  model_actions_ << file->addAction(tr("Choose &Data Folder…"), tr("Ctrl+D"), this, [this] {
    setup_->choose_data(true);
  }) << file->addAction(tr("Choose Data &File…"), this, [this] { setup_->choose_data(false); });
  file->addSeparator();
  model_actions_ << file->addAction(tr("&Save Project"), QKeySequence::Save, this, [this] {
    save(false);
  }) << file->addAction(tr("Save Project &As…"), tr("Ctrl+Shift+S"), this, [this] {
    if (!session_.training.active() || may_leave()) save(true);
  }) << graph_->save_action();
  file->addActions({export_, graph_->save_action()});
  model_actions_ << file->addAction(tr("&Compare With…"), this, [this] {
    const Path other =
        choose_file(this, tr("Choose the Other Model"), tr("Models (*.tflite *.circle);;All files (*)"));
    if (!other.empty()) CompareDialog(session_.document, other, this).exec();
  });
  file->addSeparator();
  file->addAction(tr("&Quit"), tr("Ctrl+Q"), this, &QWidget::close);
}

void MainWindow::add_menus() {
  add_file_menu();

  QMenu* edit = menuBar()->addMenu(tr("&Edit"));
  edit->addAction(session_.document.history().createUndoAction(this, tr("&Undo")));
  edit->addAction(session_.document.history().createRedoAction(this, tr("&Redo")));
  edit->actions()[0]->setShortcut(QKeySequence::Undo);
  edit->actions()[1]->setShortcuts(QKeySequence::Redo);
  edit->addSeparator();
  edit->addActions(graph_->edit_actions());
  for (const QAction* find : graph_->edit_actions().last(2))
    connect(find, &QAction::triggered, this, [this] { tabs_->setCurrentWidget(graph_); });
  edit->addSeparator();
  model_actions_ << graph_->edit_actions() << graph_->view_actions()
                 << edit->addAction(tr("&Copy as Command"), tr("Ctrl+Shift+C"), this, [this] {
                      const Settings& settings = session_.document.settings();
                      QApplication::clipboard()->setText(
                          qt(as_command(settings, suggested_output(settings.model))));
                      statusBar()->showMessage(tr("Copied the hone train command."), 3000);
                    });

  QMenu* view = menuBar()->addMenu(tr("&View"));
  for (int tab = 0; tab < tabs_->count(); ++tab) {
    model_actions_ << view->addAction(tabs_->tabText(tab), tr("Ctrl+%1").arg(tab + 1), this, [this, tab] {
      tabs_->setCurrentIndex(tab);
      if (tabs_->currentWidget()->focusProxy()) tabs_->currentWidget()->setFocus();
    });
  }
  view->addSeparator();
  view->addActions(graph_->view_actions());
  view->addSeparator();
  QMenu* panels = view->addMenu(tr("&Panels"));
  for (const QDockWidget* dock : docks_) panels->addAction(dock->toggleViewAction());
  panels->addAction(tr("&Reset"), this, &MainWindow::arrange_docks);
  model_actions_ << panels->menuAction();
  QAction* dark = view->addAction(tr("&Dark"), this, [](bool on) {
    QSettings().setValue("dark", on);
    apply_theme(on);
  });
  dark->setCheckable(true);
  dark->setChecked(theme().dark);

  QMenu* run = menuBar()->addMenu(tr("&Run"));
  run->addActions(run_bar_->run_actions());
  run->addSeparator();
  run->addActions(runs_->run_actions());

  QMenu* help = menuBar()->addMenu(tr("&Help"));
  help->addAction(tr("&Reading the Graph"), QKeySequence::HelpContents, this, [this] {
    QMessageBox::about(
        this, tr("Reading the Graph"),
        tr("Grey arrows carry values forward; dashed orange ones carry gradients back. Σ marks a sum "
           "of gradients. Pale operators are frozen, or outside the backward pass.\n\n"
           "Drag or scroll to pan, and hold Ctrl to zoom. Click a lock to freeze or unfreeze. "
           "Shift-drag selects several operators. Click an edge or a port for its tensor. Fit folds a long graph "
           "into "
           "blocks, and a click opens one.\n\n"
           "The arrow keys walk the edges, and Space freezes or unfreezes."));
  });
  help->addAction(tr("&About Hone"), this, [this] {
    QMessageBox::about(this, tr("About Hone"),
                       tr("Hone %1 fine-tunes deployed TFLite and Circle models.\n\nIts source is under the Apache "
                          "License 2.0. This program links Qt Charts, and is distributed under the GPL, version 3.")
                           .arg(QApplication::applicationVersion()));
  });
}

}  // namespace hone::ui
