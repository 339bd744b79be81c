#include "tests/ui/driver.h"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QSettings>
#include <QStandardPaths>
#include <QTabBar>
#include <QTimer>

#include "engine/model/error.h"
#include "ui/graph/graph_page.h"
#include "ui/style/text.h"

namespace hone::testing {
namespace {

/// Qt Test does not print an exception's message.
template <class... Arguments>
void insist(bool condition, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  if (!condition) qFatal("%s", fmt::format(message, std::forward<Arguments>(arguments)...).c_str());
}

void await(std::string_view what, const std::function<bool()>& condition) {
  insist(eventually(condition), "Waited in vain for {}", what);
}

}  // namespace

Home::Home() {
  qputenv("HOME", (*this / "").c_str());
  QStandardPaths::setTestModeEnabled(true);
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, ui::path_text(*this / "settings"));
  QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  ui::set_up_application();
}

bool eventually(const std::function<bool()>& condition) { return QTest::qWaitFor(condition, 180'000); }

Driver::Driver(QSize size) {
  window.setWindowState({});
  window.resize(size);
  window.show();
  window.activateWindow();
  insist(QTest::qWaitForWindowActive(&window), "The window did not open");
}

QWidget* Driver::search(const QString& name, const QMetaObject& type) {
  const QWidget* top = QApplication::activeModalWidget() ? QApplication::activeModalWidget() : &window;
  for (QWidget* widget : top->findChildren<QWidget*>()) {
    if (widget->accessibleName() == name && widget->isVisible() && type.cast(widget)) return widget;
  }
  return nullptr;
}

QWidget* Driver::find(const QString& name, const QMetaObject& type) {
  QCoreApplication::processEvents();
  QWidget* widget = search(name, type);

  insist(widget != nullptr, "No {} called \"{}\" is on screen", type.className(), name.toStdString());
  return widget;
}

bool Driver::shows(const QString& name) { return search(name, QWidget::staticMetaObject) != nullptr; }

QString Driver::text(const QString& label) {
  const auto& widget = find<QWidget>(label);
  QStringList texts;
  if (const auto* own = qobject_cast<const QLabel*>(&widget)) texts << own->text();
  for (const QLabel* inner : widget.findChildren<QLabel*>()) {
    if (inner->isVisible()) texts << inner->text();
  }
  return texts.join('\n');
}

QStringList Driver::rows(const QString& view) {
  const QAbstractItemModel& model = *find<QAbstractItemView>(view).model();
  QStringList result;
  for (int row = 0; row < model.rowCount(); ++row) {
    QStringList cells;
    for (int column = 0; column < model.columnCount(); ++column)
      cells << model.index(row, column).data().toString();
    result << cells.join('|');
  }
  return result;
}

void Driver::click(const QString& button) {
  auto& found = find<QAbstractButton>(button);
  await(button.toStdString() + " to be enabled", [&] { return found.isEnabled(); });
  QTest::mouseClick(&found, Qt::LeftButton, {}, {8, found.height() / 2});
}

void Driver::click_cell(const QString& view, int row, int column, bool check_box) {
  auto& found = find<QAbstractItemView>(view);
  found.scrollTo(found.model()->index(row, column));
  const QRect cell = found.visualRect(found.model()->index(row, column));
  QTest::mouseClick(found.viewport(), Qt::LeftButton, {},
                    check_box ? QPoint(cell.left() + 10, cell.center().y()) : cell.center());
}

void Driver::type(const QString& field, const QString& text) {
  auto& found = find<QWidget>(field);
  found.activateWindow();
  found.setFocus();
  await("the focus", [&] { return found.hasFocus(); });
  QTest::keyClick(&found, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(&found, Qt::Key_Delete);
  QTest::keyClicks(&found, text);
  QTest::keyClick(&found, Qt::Key_Tab);
}

void Driver::choose(const QString& box, const QString& item) {
  auto& found = find<QComboBox>(box);
  insist(found.findText(item) >= 0, "{} does not offer {}", box.toStdString(), item.toStdString());
  found.showPopup();
  found.view()->setCurrentIndex(found.model()->index(found.findText(item), 0));
  QTest::keyClick(found.view(), Qt::Key_Return);
  window.activateWindow();
}

void Driver::tab(const QString& title) {
  auto* bar = find<QWidget>("Views").findChild<QTabBar*>();
  for (int index = 0; index < bar->count(); ++index) {
    if (bar->tabText(index) == title) QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(index).center());
  }
}

void Driver::menu(const QString& item) {
  QList<QAction*> actions;
  for (const QMenu* menu : window.findChildren<QMenu*>()) actions << menu->actions();
  for (QAction* action : actions) {
    if (action->iconText().startsWith(item) && action->isEnabled() && !action->menu()) return action->trigger();
  }
  insist(false, "No menu offers {}", item.toStdString());
}

void Driver::drop(const Path& path, const QString& table, int row) {
  QPoint place = window.rect().center();
  if (!table.isEmpty()) {
    auto& view = find<QAbstractItemView>(table);
    place = view.viewport()->mapTo(&window, view.visualRect(view.model()->index(row, 1)).center());
  }
  QMimeData data;
  data.setUrls({QUrl::fromLocalFile(ui::path_text(path))});
  QDragEnterEvent enter(place, Qt::CopyAction, &data, Qt::LeftButton, {});
  QCoreApplication::sendEvent(window.windowHandle(), &enter);
  QDropEvent release(place, Qt::CopyAction, &data, Qt::LeftButton, {});
  QCoreApplication::sendEvent(window.windowHandle(), &release);
  QCoreApplication::processEvents();
}

void Driver::click_operator(int operation, bool lock) {
  type("Find in graph", "#" + QString::number(operation));
  await("the graph to come to rest", [&] { return !graph().gliding(); });
  const QRectF target = lock ? ui::lock_of(node(operation)) : node(operation).card;
  QTest::mouseClick(&graph(), Qt::LeftButton, {}, graph().to_screen(target.center()).toPoint());
}

void Driver::in_dialog(const std::function<void()>& act) {
  auto* timer = new QTimer(&window);
  QObject::connect(timer, &QTimer::timeout, [timer, act, before = QApplication::activeModalWidget()] {
    if (QApplication::activeModalWidget() == before) return;
    timer->stop();
    act();
  });
  timer->start(10);
}

void Driver::answer(const QString& button) {
  in_dialog(
      [this, button] { button == "Cancel" ? void(QApplication::activeModalWidget()->close()) : click(button); });
}

void Driver::pick_file(const Path& file) {
  in_dialog([file] {
    auto* name = QApplication::activeModalWidget()->findChild<QLineEdit*>("fileNameEdit");
    name->setText(ui::path_text(file));
    QTest::keyClick(name, Qt::Key_Return);
  });
}

void Driver::give_text(const QString& text) {
  in_dialog([text] {
    auto* dialog = qobject_cast<QInputDialog*>(QApplication::activeModalWidget());
    dialog->setTextValue(text);
    dialog->accept();
  });
}

void Driver::settle() {
  await("the graph", [&] {
    return document.plan() && !document.busy() && !window.findChild<ui::GraphPage*>()->busy() && graph().diagram();
  });
}

void Driver::open_sample() {
  click("Try the Sample");
  settle();
}

void Driver::train() {
  click("Train");
  await("the results", [&] { return !training.active() && (review.result() || shows("Problem")); });
  insist(review.result() != nullptr, "{}", shows("Problem") ? text("Problem").toStdString() : "");
  settle();
}

void Driver::train_head() {
  choose("Layers", "head");
  type("Epochs", "2");
  train();
}

void Driver::train_and_pause() {
  click("Train");
  await("a step", [&] { return training.steerable() && !training.curves().steps.empty(); });
  click("Pause");
  await("the pause", [&] { return training.state() == ui::Training::State::Paused; });
  settle();
}

Model residual_chain(int blocks) {
  constexpr int kWidth = 4;
  Graph graph;
  Random random(1);
  const auto weights = [&](const Shape& shape) {
    std::vector<float> values(elements(shape));
    for (float& value : values) value = random.uniform(-0.5F, 0.5F);
    return graph.add(float_constant("weights", shape, values));
  };
  const auto apply = [&](const char* type, const char* table, const std::vector<int>& inputs, int width) {
    const int output = graph.add({.name = "value", .shape = {1, width}});
    graph.operations.push_back(
        {.type = type, .inputs = inputs, .outputs = {output}, .options = make_options(table)});
    return output;
  };
  const auto dense = [&](int input, int width) {
    return apply("FULLY_CONNECTED", "FullyConnectedOptions", {input, weights({width, kWidth}), weights({width})},
                 width);
  };
  int value = graph.add({.name = "<b>in</b> & \"out\"", .shape = {1, kWidth}});
  graph.inputs = {value};
  for (int block = 0; block < blocks; ++block) {
    const int branch = dense(value, kWidth);
    value =
        apply("ADD", "AddOptions", {value, apply("MUL", "MulOptions", {branch, dense(branch, 1)}, kWidth)}, kWidth);
  }
  graph.outputs = {value};
  return {.graphs = {graph}};
}

}  // namespace hone::testing
