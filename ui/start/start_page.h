#pragma once

#include <QWidget>

class QLabel;
class QListWidget;

namespace hone::ui {

/// What the window shows without a model.
class StartPage : public QWidget {
  Q_OBJECT

 public:
  StartPage(QAction* open, QAction* from_folder, QAction* from_table, QAction* sample);

 Q_SIGNALS:
  void recent_chosen(const QString& path);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QLabel* recent_title_;
  QListWidget* recent_;
};

}  // namespace hone::ui
