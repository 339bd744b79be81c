#pragma once

#include <QDialog>

#include "engine/data/boxes.h"
#include "engine/setup/setup.h"
#include "ui/threads/worker.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace hone::ui {

class BoxCanvas;
class Document;

/// Edits the boxes of some of the training data's photos, one after the other. Leaving a photo makes its changes
/// one edit of the document's settings.
class BoxEditor : public QDialog {
  Q_OBJECT

 public:
  /// `samples` are of the document's task, and `first` is a place among them.
  BoxEditor(Document& document, std::vector<int> samples, int first, QWidget* parent);

  void done(int result) override;

 private:
  void show_photo(int place);
  void choose_class();
  void keep_changes(bool even_if_none);

  Document& document_;
  std::shared_ptr<const Dataset> dataset_;
  BoxedPhotos boxed_;
  std::vector<int> samples_;
  int place_ = 0;
  bool loaded_ = false;  ///< Whether the canvas has the photo at that place.

  BoxCanvas* canvas_;
  QLabel* name_;
  QComboBox* class_;
  QPushButton* delete_;
  QPushButton* previous_;
  QPushButton* next_;
  Worker worker_;
};

}  // namespace hone::ui
