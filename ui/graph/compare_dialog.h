#pragma once

#include <QDialog>

#include "engine/jobs/examine/compare.h"
#include "engine/model/path.h"
#include "ui/threads/worker.h"

namespace hone::ui {

class Document;

/// The open model beside another file. A click on a layer selects it in the graph.
class CompareDialog : public QDialog {
  Q_OBJECT

 public:
  CompareDialog(Document& document, const Path& other, QWidget* parent);
  /// For the files of two runs or, without a first, for the original and a run's.
  CompareDialog(Document& document, const std::optional<Run>& first, const Run& second, QWidget* parent);

 private:
  /// Without a document, a click selects nothing.
  void compare(Document* document, const std::function<Comparison(const Progress&)>& job);

  Worker worker_;
};

}  // namespace hone::ui
