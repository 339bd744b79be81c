#pragma once

#include <QStackedWidget>
#include "engine/settings/choices.h"
#include "ui/data/sample_scores.h"

class QLabel;
class QMenu;
class QPushButton;
class QTableWidget;
class QToolButton;

namespace hone::ui {

class ClassList;
class MapView;
class Notice;
class SampleFilter;
class SamplePreview;
class SampleView;

/// The samples, their classes and their split, with edits that leave the files alone.
class DataPage : public QStackedWidget {
  Q_OBJECT

 public:
  DataPage(Document& document, const Review& review);

 protected:
  void showEvent(QShowEvent*) override { refresh(); }

 private:
  void refresh();
  void add_menu(QToolButton* more);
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
  void save_list();

  Document& document_;
  SampleScores scores_;
  QLabel* hint_;
  Notice* warnings_;
  ClassList* classes_;
  SampleFilter* filter_;
  MapView* map_;
  QLabel* count_;
  SampleView* samples_;
  SamplePreview* preview_;
  QPushButton* record_;
  QPushButton* record_first_;  ///< Shown while there is no data.
  QPushButton* relabel_;
  QPushButton* edit_boxes_;
  QPushButton* exclude_;
  QPushButton* restore_;
  QTableWidget* skipped_;
  QMenu* save_boxes_ = nullptr;
  QAction* save_list_ = nullptr;
  std::weak_ptr<const Setup> listed_;
  Worker writer_;
};

}  // namespace hone::ui
