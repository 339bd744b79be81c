#pragma once

#include <QStackedWidget>

#include "ui/data/sample_model.h"

class QLabel;
class QListView;
class QTableView;

namespace hone::ui {

/// Samples as a grid of thumbnails, or a table's as its rows.
class SampleView : public QStackedWidget {
  Q_OBJECT

 public:
  explicit SampleView(const QString& name);

  /// `if_none` is said in place of an empty list.
  void show_samples(std::shared_ptr<const Task> task, std::vector<SampleEntry> entries, const QString& if_none);
  const SampleModel& samples() const { return model_; }
  std::vector<SampleEntry> selected() const;

 Q_SIGNALS:
  void selection_changed();
  void activated();  ///< A thumbnail got a double click.

 private:
  SampleModel model_;
  QListView* grid_;
  QTableView* table_;
  QLabel* empty_;
};

}  // namespace hone::ui
