#pragma once

#include <QDialog>

#include "engine/jobs/examine/sample_lists.h"
#include "ui/threads/worker.h"

namespace hone::ui {

class Document;
class Notice;
class SampleView;

/// A model's labels for new samples, the least sure first. They can be saved, or join the document's data.
class LabelDialog : public QDialog {
  Q_OBJECT

 public:
  LabelDialog(Document& document, const std::shared_ptr<const Task>& model, const Path& path, QWidget* parent);

 private:
  void save();
  /// The selected ones, or else all.
  void add_to_data();

  Document& document_;
  Notice* problem_;
  SampleView* samples_;
  std::shared_ptr<const Labelled> labelled_;
  Worker worker_;
};

}  // namespace hone::ui
