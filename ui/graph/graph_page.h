#pragma once

#include <QWidget>
#include <set>

#include "ui/threads/worker.h"

class QComboBox;
class QLabel;
class QLineEdit;

namespace hone::ui {

class GraphView;
struct Session;

/// The graph with its tools: search, overlays, folding, freezing and saving.
class GraphPage : public QWidget {
  Q_OBJECT

 public:
  explicit GraphPage(Session& session);

  const QList<QAction*>& edit_actions() const { return edit_actions_; }
  const QList<QAction*>& view_actions() const { return view_actions_; }
  QAction* save_action() const { return save_; }
  bool busy() const { return layout_.busy(); }

 Q_SIGNALS:
  void failed(const QString& message);

 private:
  void add_actions();
  void list_subgraphs();
  /// `then` follows once the new diagram is shown.
  void lay_out_again(bool keep_place, void (GraphView::*then)() = nullptr);
  void fit();
  void open_block_of(int operation);
  void choose_tensor(int tensor);
  void show_overlay();
  void search(bool next);
  void save();
  bool on_main_graph() const;

  Session& session_;
  GraphView* view_;
  QLineEdit* search_;
  QLabel* matches_;
  QComboBox* overlay_;
  QComboBox* subgraph_;
  QAction* gradients_ = nullptr;
  QAction* fold_ = nullptr;
  QAction* blocks_ = nullptr;
  QAction* file_shapes_ = nullptr;
  QAction* loops_ = nullptr;
  QAction* horizontal_ = nullptr;
  QAction* fit_ = nullptr;
  QAction* save_ = nullptr;
  QList<QAction*> edit_actions_;
  QList<QAction*> view_actions_;
  std::set<int> opened_;  ///< See DiagramOptions.
  int found_ = -1;
  Worker layout_;
  int main_graph_ = 0;  ///< The one that the plan is of.
};

}  // namespace hone::ui
