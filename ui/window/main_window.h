#pragma once

#include <QMainWindow>

#include "ui/session/session.h"

class QStackedWidget;
class QTabWidget;

namespace hone::ui {

class GraphPage;
class Notice;
class ResultsPage;
class RunBar;
class RunsPanel;
class SetupPanel;

/// Names the application for its settings and folders, and gives it the remembered or the system's theme.
void set_up_application();

/// Places the views around one Session, and owns what concerns them all: menus, drops, opening and closing.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  MainWindow();
  ~MainWindow() override;

  /// A model or a project. Asks first if that would end a run or lose changes.
  void open(const Path& path, const Settings& overrides = {});
  void open_sample(const Settings& overrides = {});
  /// Opens what was open when the window was last closed.
  void reopen();
  Session& session() { return session_; }

 protected:
  void changeEvent(QEvent* event) override;
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  QDockWidget* add_dock(const QString& title, const char* name, QWidget* content, Qt::DockWidgetArea area);
  void arrange_docks();
  void size_docks();
  /// Hides the charts and the runs while there is no run, and brings them back with the first.
  void tuck_empty_docks();
  void add_menus();
  void add_file_menu();
  void start_from_data(const Path& data);
  void show_document();
  void refresh();
  void take_dropped(const std::vector<Path>& paths);
  bool may_leave();
  bool save(bool elsewhere);
  void remember_view() const;

  Session session_;
  QAction* open_;
  QAction* sample_;
  QAction* new_;
  QAction* new_table_;
  QAction* export_;
  Notice* problem_;
  QStackedWidget* pages_;
  QTabWidget* tabs_;
  GraphPage* graph_;
  ResultsPage* results_;
  RunBar* run_bar_;
  SetupPanel* setup_;
  RunsPanel* runs_;
  QList<QDockWidget*> docks_;                  ///< Setup, charts, inspector, runs.
  QList<QAction*> model_actions_;              ///< Those that need an open model.
  std::optional<QList<QDockWidget*>> tucked_;  ///< While there is no run.
  bool arranged_ = false;
};

}  // namespace hone::ui
