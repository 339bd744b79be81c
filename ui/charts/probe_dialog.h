#pragma once

#include <QDialog>

#include "ui/threads/worker.h"

namespace hone::ui {

class Document;

/// Plots loss against learning rate for the document's task, which must be ready, and offers the suggested rate.
class ProbeDialog : public QDialog {
  Q_OBJECT

 public:
  ProbeDialog(Document& document, QWidget* parent);

 private:
  QString suggested_;
  Worker worker_;
};

}  // namespace hone::ui
