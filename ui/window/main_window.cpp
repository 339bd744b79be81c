#include "ui/window/main_window.h"

#include <QApplication>
#include <QDockWidget>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTabWidget>
#include <utility>

#include "ui/charts/charts_panel.h"
#include "ui/data/data_page.h"
#include "ui/export/export_dialog.h"
#include "ui/graph/compare_dialog.h"
#include "ui/graph/graph_page.h"
#include "ui/inspector/inspector.h"
#include "ui/inspector/operator_table.h"
#include "ui/results/results_page.h"
#include "ui/runs/resume_offer.h"
#include "ui/runs/runs_panel.h"
#include "ui/search/search_page.h"
#include "ui/setup/setup_panel.h"
#include "ui/start/start_page.h"
#include "ui/storage/storage.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"
#include "ui/window/run_bar.h"
#include "ui/window/status_line.h"

namespace hone::ui {

void set_up_application() {
  QApplication::setOrganizationName("hone");
  QApplication::setApplicationName("hone-studio");
  QApplication::setWindowIcon(icon("hone"));
  apply_theme(QSettings().value("dark", QApplication::palette().window().color().lightness() < 128).toBool());
}

MainWindow::MainWindow()
    : open_(make_action(this, tr("&Open…"), "open", QKeySequence::Open,
                        [this] {
                          open(choose_file(
                              this, tr("Open a Model"),
                              tr("Models (*.tflite *.circle *.task *.cc *.cpp *.c *.h);;All files (*)")));
                        })),
      sample_(make_action(this, tr("Open the Sa&mple"), {}, {}, [this] { open_sample(); })),
      new_(make_action(
          this, tr("&New from a Folder…"), {}, QKeySequence::New,
          [this] { start_from_data(choose_folder(this, tr("Choose a Folder with a Folder for Each Class"))); })),
      new_table_(make_action(this, tr("New from a &Table…"), {}, tr("Ctrl+Shift+N"),
                             [this] { start_from_data(choose_file(this, tr("Choose a Table"))); })),
      export_(make_action(this, tr("&Export…"), "export", tr("Ctrl+E"),
                          [this] { ExportDialog(session_.review, this).exec(); })),
      problem_(new Notice(tr("Problem"), true)),
      pages_(new QStackedWidget),
      tabs_(named(new QTabWidget, tr("Views"))),
      graph_(new GraphPage(session_)),
      results_(new ResultsPage(session_.document, session_.review)),
      run_bar_(new RunBar(session_, open_, export_)),
      setup_(new SetupPanel(session_.document, run_bar_->probe_action())),
      runs_(new RunsPanel(session_)) {
  setAcceptDrops(true);
  auto* start = new StartPage(open_, new_, new_table_, sample_);
  auto* charts = new ChartsPanel(session_);
  tabs_->addTab(graph_, tr("Graph"));
  tabs_->addTab(new OperatorTable(session_), tr("Operators"));
  tabs_->addTab(new DataPage(session_.document, session_.review), tr("Data"));
  tabs_->addTab(results_, tr("Results"));
  tabs_->addTab(new SearchPage(session_), tr("Search"));
  pages_->addWidget(start);
  pages_->addWidget(tabs_);
  // Whatever a page holds, it must not push the window off a small screen.
  pages_->setMinimumSize(120 * kGrid, 60 * kGrid);
  setCentralWidget(panel(column({{problem_}, {new ResumeOffer(session_)}, {pages_, 1}}, 0, 0)));
  addToolBar(run_bar_);
  run_bar_->hide();
  setStatusBar(new StatusLine(session_));
  setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
  setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
  add_dock(tr("Setup"), "setup", setup_, Qt::LeftDockWidgetArea)->setMinimumWidth(56 * kGrid);
  add_dock(tr("Charts"), "charts", charts, Qt::BottomDockWidgetArea);
  add_dock(tr("Inspector"), "inspector", new Inspector(session_), Qt::RightDockWidgetArea)
      ->setMinimumWidth(64 * kGrid);
  add_dock(tr("Runs"), "runs", runs_, Qt::RightDockWidgetArea);
  add_menus();

  connect(start, &StartPage::recent_chosen, this, [this](const QString& path) { open(to_path(path)); });
  connect(run_bar_, &RunBar::data_needed, this, [this] { setup_->choose_data(true); });
  connect(runs_, &RunsPanel::export_requested, export_, &QAction::trigger);
  connect(runs_, &RunsPanel::comparison_requested, this,
          [this](const std::optional<Run>& first, const Run& second) {
            CompareDialog(session_.document, first, second, this).exec();
          });
  connect(results_, &ResultsPage::temperature_wanted, this,
          [this] { ExportDialog(session_.review, this, true).exec(); });
  connect(&session_.document, &Document::runs_changed, this, &MainWindow::tuck_empty_docks);
  connect(&session_.training, &Training::state_changed, this, &MainWindow::tuck_empty_docks);
  connect(runs_, &RunsPanel::reported, this, [this](const QString& text) { statusBar()->showMessage(text, 5000); });
  connect(&session_.document, &Document::opened, this, &MainWindow::show_document);
  connect(&session_.document, &Document::settings_changed, this, &MainWindow::refresh, Qt::QueuedConnection);
  connect(&session_.review, &Review::result_changed, this, &MainWindow::refresh);
  connect(&session_.training, &Training::started, problem_, [this] {
    problem_->show_text({});
    // Should the program die in this run, the next start finds it.
    QSettings().setValue("reopen", true);
  });
  connect(&session_.document, &Document::failed, problem_, &Notice::show_text);
  connect(&session_.training, &Training::failed, problem_, &Notice::show_text);
  connect(graph_, &GraphPage::failed, problem_, &Notice::show_text);
  connect(charts, &ChartsPanel::failed, problem_, &Notice::show_text);
  connect(runs_, &RunsPanel::failed, problem_, &Notice::show_text);
  connect(run_bar_, &RunBar::failed, problem_, &Notice::show_text);
  for (const Notice* notice : findChildren<Notice*>()) {
    connect(notice, &Notice::field_wanted, this, [this](const Setting* setting) {
      docks_.front()->show();
      setup_->show_field(*setting);
    });
  }

  resize(QSize(1440, 900).boundedTo(screen()->availableSize()));
  const bool remembered = restoreGeometry(QSettings().value("geometry").toByteArray());
  if (!remembered && height() == screen()->availableSize().height()) setWindowState(Qt::WindowMaximized);
  refresh();
}

MainWindow::~MainWindow() {
  // The views hold the session, so they go before it.
  for (QObject* part : std::initializer_list<QObject*>{&session_.document, &session_.training, &session_.review,
                                                       &session_.searching, &session_.watch}) {
    part->blockSignals(true);
  }
  hide();
  qDeleteAll(docks_);
  delete centralWidget();
  delete run_bar_;
  delete statusBar();
}

QDockWidget* MainWindow::add_dock(const QString& title, const char* name, QWidget* content,
                                  Qt::DockWidgetArea area) {
  auto* dock = new QDockWidget(title, this);
  dock->setObjectName(name);
  dock->setFeatures(QDockWidget::DockWidgetClosable | QDockWidget::DockWidgetMovable);
  // The charts say what they are, and need the height.
  QWidget* heading = area == Qt::BottomDockWidgetArea ? new QWidget : muted_label(title.toUpper(), Type::Heading);
  heading->setContentsMargins(3 * kGrid, 2 * kGrid, 0, kGrid);
  dock->setTitleBarWidget(heading);
  dock->setWidget(content);
  addDockWidget(area, dock);
  dock->hide();
  docks_ << dock;
  return dock;
}

void MainWindow::arrange_docks() {
  const std::array areas{Qt::LeftDockWidgetArea, Qt::BottomDockWidgetArea, Qt::RightDockWidgetArea,
                         Qt::RightDockWidgetArea};
  for (int index = 0; index < docks_.size(); ++index) {
    addDockWidget(areas[index], docks_[index]);
    docks_[index]->show();
  }
  run_bar_->show();
  size_docks();
}

void MainWindow::size_docks() {
  resizeDocks({docks_[0], docks_[2]}, {58 * kGrid, 70 * kGrid}, Qt::Horizontal);
  resizeDocks({docks_[1]}, {height() * 28 / 100}, Qt::Vertical);
  resizeDocks({docks_[2], docks_[3]}, {height() * 52 / 100, height() * 36 / 100}, Qt::Vertical);
}

void MainWindow::tuck_empty_docks() {
  const bool empty = session_.document.project().runs.empty() && !session_.training.active();
  if (!arranged_ || empty == tucked_.has_value()) return;
  QList<QDockWidget*> moved = tucked_.value_or(QList{docks_[1], docks_[3]});
  if (empty) moved.removeIf([](const QDockWidget* dock) { return dock->isHidden(); });
  for (QDockWidget* dock : moved) dock->setVisible(!empty);
  tucked_ = empty ? std::optional(moved) : std::nullopt;
  if (!empty) size_docks();
}

void MainWindow::show_document() {
  problem_->show_text({});
  pages_->setCurrentWidget(tabs_);
  if (!std::exchange(arranged_, true)) {
    arrange_docks();
    restoreState(QSettings().value("docks").toByteArray());
  }
  const QSettings view = view_state(session_.document.project().folder);
  tabs_->setCurrentIndex(view.value("tab").toInt());
  session_.document.select_operation(std::max(kNone, view.value("operator", kNone).toInt()));
  refresh();
}

void MainWindow::refresh() {
  const Document& document = session_.document;
  for (QAction* action : model_actions_) action->setEnabled(document.is_open());
  const Run* run = session_.review.current();
  export_->setEnabled(run && !session_.review.is_live(*run));
  setWindowTitle(document.is_open() ? path_text(document.settings().model.filename()) + "[*] – Hone" : "Hone");
  if (document.is_open()) setWindowModified(document.unsaved());
}

}  // namespace hone::ui
