// The small parts that every view is made of. All of them show text as it is, never as HTML.
#pragma once

#include <QBoxLayout>
#include <QLabel>
#include <functional>

#include "engine/settings/key.h"
#include "ui/style/theme.h"

class QAction;
class QComboBox;
class QProgressBar;
class QPushButton;
class QTableView;
class QTableWidget;
class QToolButton;

namespace hone::ui {

class Worker;

QLabel* label(const QString& text = {}, Type type = Type::Body);
QLabel* muted_label(const QString& text = {}, Type type = Type::Small);
/// Makes a label wrap, and never widen its panel.
QLabel* wrapped(QLabel* label);
/// What an empty view says to do next.
QLabel* hint(const QString& text);

/// Gives a widget the name by which a screen reader calls it.
template <class Widget>
Widget* named(Widget* widget, const QString& name) {
  widget->setAccessibleName(name);
  return widget;
}

QPushButton* button(const QString& text, const std::function<void()>& pressed);
QToolButton* icon_button(const QString& icon_name, const QString& name);
QAction* make_action(QObject* owner, const QString& text, const QString& icon_name, const QKeySequence& keys,
                     const std::function<void()>& triggered);
QToolButton* action_button(QAction* action);
/// A word that stays down when it is pressed.
QToolButton* toggle(const QString& text);
QComboBox* choice(const QString& name, const QStringList& items);
QProgressBar* progress_bar();
/// One that shows the worker's job while there is one.
QProgressBar* progress_bar(const Worker& worker);
/// A total of 0 shows activity without an end.
void show_progress(QProgressBar* bar, bool visible, qint64 done, qint64 total);
QWidget* scrolling(QWidget* content);
QWidget* panel(QLayout* layout);

/// Whole rows, no grid, no editing.
void style_table(QTableView* table);
void fit_columns(QTableView* table);
QTableWidget* plain_table(const QString& name);
void fill_table(QTableWidget* table, const QStringList& header, const QList<QStringList>& rows);

/// A widget or a layout. Null stands for empty space that stretches.
struct Cell {
  QObject* item = nullptr;
  int stretch = 0;
};
/// `margin` and `gap` count grid steps.
QBoxLayout* row(std::initializer_list<Cell> cells, int margin = 0, int gap = 2);
QBoxLayout* column(std::initializer_list<Cell> cells, int margin = 0, int gap = 2);

/// A problem or a warning, in place. Hidden while it has nothing to say.
class Notice : public QFrame {
  Q_OBJECT

 public:
  explicit Notice(const QString& name, bool closable = false);
  void show_text(const QString& text);
  QString text() const { return text_->text(); }
  /// Places a control after the text.
  void add_action(QWidget* control);

 Q_SIGNALS:
  void dismissed();
  /// The user followed the link to a field that the text names. There is such a link only while this is connected.
  void field_wanted(const hone::Setting* setting);

 private:
  QLabel* text_;
  QToolButton* link_;
  const Setting* named_ = nullptr;
};

/// A large figure under its title.
class Figure : public QWidget {
  Q_OBJECT

 public:
  explicit Figure(const QString& title);
  void show_value(const QString& value, const QString& detail = {});
  void set_title(const QString& title) { title_->setText(title); }
  QString value() const { return value_->text(); }

 private:
  QLabel* title_;
  QLabel* value_;
  QLabel* detail_;
};

}  // namespace hone::ui
