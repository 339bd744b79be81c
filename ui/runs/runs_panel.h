#pragma once

#include <QWidget>
#include <functional>
#include "engine/runs/project.h"
#include "ui/threads/worker.h"

class QLabel;
class QTableWidget;
class QTableWidgetItem;

namespace hone {
struct Run;
}

namespace hone::ui {

struct Session;

/// Every run and queued run, and the settings in which the compared ones differ.
class RunsPanel : public QWidget {
  Q_OBJECT

 public:
  explicit RunsPanel(Session& session);
  /// For the current run.
  const QList<QAction*>& run_actions() const { return actions_; }

 Q_SIGNALS:
  void export_requested();
  /// The first is another run that is ticked, if there is one.
  void comparison_requested(const std::optional<hone::Run>& first, const hone::Run& second);
  void reported(const QString& news);
  void failed(const QString& message);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  void add_actions();
  void save_report(const Run& run);
  void list_runs();
  void list_settings();
  void edited(const QTableWidgetItem& item);
  void remove();
  void on_disk(const std::function<void()>& change);
  /// Null on a queued run's row.
  const Run* selected() const;

  Session& session_;
  QLabel* hint_;
  QTableWidget* runs_;
  QTableWidget* settings_;
  QWidget* content_;
  QList<QAction*> actions_;
  QAction* resume_ = nullptr;
  QAction* delete_ = nullptr;
  QAction* export_ = nullptr;
  Worker reporter_;
};

}  // namespace hone::ui
