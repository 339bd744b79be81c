#pragma once

#include <QDialog>

#include "engine/jobs/proposal.h"
#include "ui/threads/worker.h"

class QComboBox;
class QLabel;
class QPushButton;
class QSpinBox;

namespace hone::ui {

class ColumnPicker;
class Notice;

/// Looks at photos, sounds or a table, says what job it sees, and makes a model for it.
class NewProjectDialog : public QDialog {
  Q_OBJECT

 public:
  NewProjectDialog(const Path& data, QWidget* parent);

  /// With the model's file, once the dialog is accepted.
  const Settings& settings() const { return proposal_.settings; }

 private:
  void propose(const Settings& settings);
  void show_proposal();
  void follow_columns();
  void describe_starter();
  void make(const Path& weights);

  QLabel* job_;
  ColumnPicker* columns_;
  QSpinBox* window_;
  QWidget* table_part_;
  QComboBox* starters_;
  QLabel* origin_;
  Notice* problem_;
  QPushButton* offline_;
  QPushButton* create_;
  Proposal proposal_;
  Worker proposer_;
  Worker maker_;
};

}  // namespace hone::ui
