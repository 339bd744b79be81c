#pragma once

#include <QStackedWidget>
#include "engine/settings/choices.h"
#include "ui/data/audit_list.h"
#include "ui/threads/worker.h"

class QComboBox;
class QLabel;
class QPushButton;
class QTableWidget;

namespace hone::ui {

class Document;
class Notice;
class SamplePreview;
class SampleView;

/// The samples, their classes and their split, with edits that leave the files alone.
class DataPage : public QStackedWidget {
  Q_OBJECT

 public:
  explicit DataPage(Document& document);

 protected:
  void showEvent(QShowEvent*) override { refresh(); }

 private:
  void refresh();
  void list_classes();
  /// Swaps the classes of an output and of the one whose number was typed.
  void move_class(int from, const QString& typed);
  void list_samples();
  void follow_selection();
  /// Gives the selected samples a class, or "" to leave them out, or with none, what their files say.
  void edit(const std::optional<std::string>& name, const QString& description);
  void record();
  void relabel();
  /// The class in this row of the list.
  void relabel_as(size_t line);
  void edit_boxes();
  void save_boxes_as(BoxFormat format);

  Document& document_;
  QLabel* hint_;
  Notice* warnings_;
  QTableWidget* classes_;
  QComboBox* part_;
  QLabel* count_;
  SampleView* samples_;
  SamplePreview* preview_;
  QPushButton* record_;
  QPushButton* record_first_;  ///< Shown while there is no data.
  QPushButton* relabel_;
  QPushButton* edit_boxes_;
  QPushButton* save_boxes_;
  QPushButton* exclude_;
  QPushButton* restore_;
  QTableWidget* skipped_;
  std::vector<int> outputs_;  ///< Of each row of the classes, after the first.
  AuditList audit_;
  Worker writer_;
};

}  // namespace hone::ui
