#pragma once

#include <QWidget>

#include "engine/model/path.h"
#include "ui/threads/worker.h"

class QFormLayout;
class QLabel;
class QPushButton;
class QToolButton;

namespace hone {
struct Setting;
}

namespace hone::ui {

class Document;
class Notice;

/// The data, the few settings that matter, all the others behind Advanced, and what a run will cost.
class SetupPanel : public QWidget {
  Q_OBJECT

 public:
  SetupPanel(Document& document, QAction* probe);

  void choose_data(bool folder);
  /// Scrolls to a setting's field, unfolding it if need be, and gives it the focus.
  void show_field(const Setting& setting);

 private:
  void add_field(QFormLayout* form, const Setting& setting);
  QWidget* advanced_form();
  void show_sections();
  void read_columns();
  void refresh();
  void show_cost();

  Document& document_;
  QLabel* data_;
  QLabel* summary_;
  QWidget* columns_ = nullptr;  ///< Fields that a table cannot do without. Advanced has them too.
  QWidget* range_ = nullptr;
  QWidget* sound_ = nullptr;  ///< In its place, for sound.
  QWidget* trigger_ = nullptr;
  QLabel* stages_;
  QLabel* notes_;
  Notice* problem_;
  QLabel* cost_;
  QLabel* weights_;
  QPushButton* choose_folder_;
  QToolButton* advanced_;
  std::vector<QWidget*> sections_;
  QString refusal_;
  Path table_;  ///< The data that the columns' names are of.
  QStringList column_names_;
  Worker reader_;
};

}  // namespace hone::ui
