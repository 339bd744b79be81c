#pragma once

#include <QDialog>

#include "engine/model/path.h"
#include "ui/threads/worker.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace hone::ui {

class Notice;

/// Looks at a folder of photos, and makes a pretrained model for it.
class NewProjectDialog : public QDialog {
  Q_OBJECT

 public:
  NewProjectDialog(const Path& data, QWidget* parent);

  /// The model's file, once the dialog is accepted.
  const Path& model() const { return model_; }

 private:
  void describe_starter();
  void make(const Path& weights);

  QComboBox* starters_;
  QLabel* origin_;
  Notice* problem_;
  QPushButton* create_;
  Path model_;
  Worker worker_;
};

}  // namespace hone::ui
