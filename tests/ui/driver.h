// Works the real window with the mouse and the keyboard, for tests, the benchmark and the manual's pictures.
#pragma once

#include "tests/support/testing.h"
#include "ui/graph/graph_view.h"
#include "ui/window/main_window.h"

namespace hone::testing {

/// While it lives, the studio's settings and projects go to an empty scratch folder.
class Home : public Scratch {
 public:
  Home();
};

/// Runs the event loop until the condition holds. False if it never does.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

/// A shown window. Widgets go by their accessible names; naming one that is not on screen is fatal.
class Driver {
 public:
  explicit Driver(QSize size = {1280, 720});

  template <class Widget>
  Widget& find(const QString& name) {
    return *static_cast<Widget*>(find(name, Widget::staticMetaObject));
  }
  bool shows(const QString& name);
  QString text(const QString& label);
  /// Every row of an item view, with its cells joined by "|".
  QStringList rows(const QString& view);

  void click(const QString& button);
  void click_cell(const QString& view, int row, int column, bool check_box = false);
  void type(const QString& field, const QString& text);
  void choose(const QString& box, const QString& item);
  void tab(const QString& title);
  void menu(const QString& item);
  /// In the middle of the window, or on a row of a table.
  void drop(const Path& path, const QString& table = {}, int row = 0);
  /// Finds an operator in the graph, and clicks its card or its lock.
  void click_operator(int operation, bool lock = false);

  /// Each deals with the next modal dialog, once it is there.
  void in_dialog(const std::function<void()>& act);
  void answer(const QString& button);
  void pick_file(const Path& file);
  void give_text(const QString& text);

  /// Waits until the data is read and the graph is that of the settings.
  void settle();
  void open_sample();
  /// Presses Train, and waits for the results.
  void train();
  /// The same for two epochs of the head.
  void train_head();
  /// Presses Train, then Pause after the first step.
  void train_and_pause();

  ui::GraphView& graph() { return *window.findChild<ui::GraphView*>(); }
  const ui::Node& node(int operation) { return graph().diagram()->nodes[graph().diagram()->node_of[operation]]; }

  ui::MainWindow window;
  ui::Document& document = window.session().document;
  ui::Training& training = window.session().training;
  ui::Review& review = window.session().review;

 private:
  QWidget* search(const QString& name, const QMetaObject& type);
  QWidget* find(const QString& name, const QMetaObject& type);
};

/// Residual blocks of four operators each: dense, a dense gate, their broadcast product, and the sum with the
/// block's input.
Model residual_chain(int blocks);

}  // namespace hone::testing
