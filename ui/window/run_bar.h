#pragma once

#include <QToolBar>

class QLineEdit;

namespace hone::ui {

struct Session;

/// The tool bar: Train, and the controls of a run under way.
class RunBar : public QToolBar {
  Q_OBJECT

 public:
  RunBar(Session& session, QAction* open, QAction* save);
  const QList<QAction*>& run_actions() const { return run_actions_; }
  QAction* probe_action() const { return probe_; }

 Q_SIGNALS:
  void data_needed();
  void failed(const QString& message);

 private:
  void train();
  void set_rate();
  void refresh();

  Session& session_;
  QAction* train_;
  QAction* pause_;
  QAction* step_;
  QAction* stop_;
  QAction* queue_;
  QAction* probe_;
  QList<QAction*> run_actions_;
  QLineEdit* rate_;
  QAction* steering_;
};

}  // namespace hone::ui
