#pragma once

#include <QStatusBar>

class QLabel;
class QProgressBar;

namespace hone::ui {

struct Session;

/// How far the run, or any other long job, has come.
class StatusLine : public QStatusBar {
  Q_OBJECT

 public:
  explicit StatusLine(Session& session);

 private:
  void refresh();

  Session& session_;
  QLabel* state_;
  QProgressBar* bar_;
  QLabel* detail_;
  QString activity_;
  qint64 done_ = 0;
  qint64 total_ = 0;
};

}  // namespace hone::ui
