#pragma once

#include <QDialog>

#include "engine/model/path.h"
#include "ui/threads/worker.h"

namespace hone::ui {

class Document;

/// The open model beside another file. A click on a layer selects it in the graph.
class CompareDialog : public QDialog {
  Q_OBJECT

 public:
  CompareDialog(Document& document, const Path& other, QWidget* parent);

 private:
  Worker worker_;
};

}  // namespace hone::ui
