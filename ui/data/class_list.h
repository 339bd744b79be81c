#pragma once

#include <QTableWidget>
#include <functional>

#include "engine/setup/setup.h"

namespace hone::ui {

class Document;

/// The classes with their outputs and counts. Files can be dropped on one, and its actions rename or merge it.
class ClassList : public QTableWidget {
  Q_OBJECT

 public:
  explicit ClassList(Document& document);

  /// Lists those of the document's task, which must be there.
  void list();
  /// Whether each class shows its mark on the map.
  void set_marked(bool marked);
  /// Of the listed classes, in their order.
  const std::vector<int>& outputs() const { return outputs_; }
  /// kNone for all classes.
  int chosen_output() const { return output_in(currentRow()); }

 Q_SIGNALS:
  void refused(const QString& reason);

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dragMoveEvent(QDragMoveEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  int output_in(int line) const { return line > 0 ? outputs_[line - 1] : kNone; }
  void enable_actions();
  /// Makes one step to undo of the settings that `edit` gives, or says why there are none.
  void change(const QString& description, const std::function<Settings(const Setup&, const Settings&)>& edit);
  /// Swaps the classes of an output and of the one whose number was typed.
  void move_class(int from, const QString& typed);
  void add_files(const std::string& name, const std::vector<Path>& paths);
  void rename();
  void merge();

  Document& document_;
  std::vector<int> outputs_;
  bool marked_ = false;
  QAction* add_;
  QAction* new_;
  QAction* rename_;
  QAction* merge_;
};

}  // namespace hone::ui
