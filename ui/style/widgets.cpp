#include "ui/style/widgets.h"

#include <QAction>
#include <QComboBox>
#include <QHeaderView>
#include <QMetaMethod>
#include <QProgressBar>
#include <QPushButton>
#include <QScrollArea>
#include <QTableWidget>
#include <QToolButton>
#include <algorithm>

#include "engine/settings/settings.h"
#include "ui/style/text.h"
#include "ui/threads/worker.h"

namespace hone::ui {
namespace {

QBoxLayout* box(QBoxLayout::Direction direction, std::initializer_list<Cell> cells, int margin, int gap) {
  auto* layout = new QBoxLayout(direction);
  layout->setContentsMargins(QMargins() + margin * kGrid);
  layout->setSpacing(gap * kGrid);
  for (const Cell& cell : cells) {
    if (auto* widget = qobject_cast<QWidget*>(cell.item)) {
      layout->addWidget(widget, cell.stretch);
    } else if (auto* inner = qobject_cast<QLayout*>(cell.item)) {
      layout->addLayout(inner, cell.stretch);
    } else {
      layout->addStretch(1);
    }
  }
  return layout;
}

}  // namespace

QLabel* label(const QString& text, Type type) {
  auto* result = new QLabel;
  result->setTextFormat(Qt::PlainText);
  result->setText(text);
  result->setFont(font(type));
  return result;
}

QLabel* muted_label(const QString& text, Type type) {
  QLabel* result = label(text, type);
  result->setProperty("muted", true);
  return result;
}

QLabel* wrapped(QLabel* label) {
  label->setWordWrap(true);
  label->setMinimumWidth(1);
  return label;
}

QLabel* hint(const QString& text) {
  QLabel* result = wrapped(muted_label(text, Type::Body));
  result->setAlignment(Qt::AlignCenter);
  result->setMargin(4 * kGrid);
  return result;
}

QPushButton* button(const QString& text, const std::function<void()>& pressed) {
  auto* result = named(new QPushButton(text), text);
  QObject::connect(result, &QPushButton::clicked, result, pressed);
  return result;
}

QToolButton* icon_button(const QString& icon_name, const QString& name) {
  auto* result = named(new QToolButton, name);
  result->setIcon(icon(icon_name));
  result->setToolTip(name);
  result->setPopupMode(QToolButton::InstantPopup);
  return result;
}

QAction* make_action(QObject* owner, const QString& text, const QString& icon_name, const QKeySequence& keys,
                     const std::function<void()>& triggered) {
  auto* action = new QAction(text, owner);
  if (!icon_name.isEmpty()) action->setIcon(icon(icon_name));
  action->setShortcut(keys);
  if (!keys.isEmpty())
    action->setToolTip(action->iconText() + " (" + keys.toString(QKeySequence::NativeText) + ')');
  QObject::connect(action, &QAction::triggered, owner, triggered);
  return action;
}

QToolButton* action_button(QAction* action) {
  auto* result = named(new QToolButton, action->iconText());
  result->setDefaultAction(action);
  return result;
}

QToolButton* toggle(const QString& text) {
  auto* result = named(new QToolButton, text);
  result->setText(text);
  result->setCheckable(true);
  result->setProperty("toggle", true);
  return result;
}

QComboBox* choice(const QString& name, const QStringList& items) {
  auto* result = named(new QComboBox, name);
  result->addItems(items);
  result->setToolTip(name);
  return result;
}

QProgressBar* progress_bar() {
  auto* bar = named(new QProgressBar, QObject::tr("Progress"));
  bar->setTextVisible(false);
  bar->hide();
  return bar;
}

QProgressBar* progress_bar(const Worker& worker) {
  QProgressBar* bar = progress_bar();
  QObject::connect(&worker, &Worker::progressed, bar, [bar](const QString& activity, qint64 done, qint64 total) {
    show_progress(bar, !activity.isEmpty(), done, total);
  });
  return bar;
}

void show_progress(QProgressBar* bar, bool visible, qint64 done, qint64 total) {
  constexpr int kSteps = 1000;
  bar->setMaximum(total > 0 || !visible ? kSteps : 0);
  if (total > 0) bar->setValue(static_cast<int>(kSteps * done / total));
  bar->setVisible(visible);
}

QWidget* scrolling(QWidget* content) {
  auto* area = new QScrollArea;
  area->setWidget(content);
  area->setWidgetResizable(true);
  area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  area->setFocusPolicy(Qt::NoFocus);
  return area;
}

QWidget* panel(QLayout* layout) {
  auto* result = new QWidget;
  result->setLayout(layout);
  return result;
}

void style_table(QTableView* table) {
  table->setShowGrid(false);
  table->setWordWrap(false);
  table->setTabKeyNavigation(false);
  table->setSelectionBehavior(QTableView::SelectRows);
  table->setEditTriggers(QTableView::NoEditTriggers);
  table->setHorizontalScrollMode(QTableView::ScrollPerPixel);
  table->verticalHeader()->hide();
  table->verticalHeader()->setMinimumSectionSize(4 * kGrid);
  table->verticalHeader()->setDefaultSectionSize(6 * kGrid);
  table->horizontalHeader()->setMinimumSectionSize(6 * kGrid);
  table->horizontalHeader()->setHighlightSections(false);
  table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
  table->horizontalHeader()->setResizeContentsPrecision(64);
}

void fit_columns(QTableView* table) {
  QHeaderView* header = table->horizontalHeader();
  const bool stretches = header->stretchLastSection();
  header->setStretchLastSection(false);
  table->resizeColumnsToContents();
  for (int index = 0; index < header->count(); ++index)
    header->resizeSection(index, header->sectionSize(index) + 2 * kGrid);
  header->setStretchLastSection(stretches);
}

QTableWidget* plain_table(const QString& name) {
  auto* table = named(new QTableWidget, name);
  style_table(table);
  table->setSelectionMode(QTableView::SingleSelection);
  table->horizontalHeader()->setStretchLastSection(true);
  return table;
}

void fill_table(QTableWidget* table, const QStringList& header, const QList<QStringList>& rows) {
  table->setColumnCount(static_cast<int>(header.size()));
  table->setHorizontalHeaderLabels(header);
  table->setRowCount(static_cast<int>(rows.size()));
  for (int line = 0; line < rows.size(); ++line) {
    for (int place = 0; place < header.size(); ++place) {
      if (!table->item(line, place)) table->setItem(line, place, new QTableWidgetItem);
      table->item(line, place)->setText(rows[line].value(place));
      table->item(line, place)->setToolTip(plain_tip(rows[line].value(place)));
    }
  }
  fit_columns(table);
}

QBoxLayout* row(std::initializer_list<Cell> cells, int margin, int gap) {
  return box(QBoxLayout::LeftToRight, cells, margin, gap);
}

QBoxLayout* column(std::initializer_list<Cell> cells, int margin, int gap) {
  return box(QBoxLayout::TopToBottom, cells, margin, gap);
}

Notice::Notice(const QString& name, bool closable)
    : text_(wrapped(label())), link_(icon_button("right", tr("Go to the field"))) {
  setProperty("notice", true);
  setAccessibleName(name);
  text_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  setLayout(row({{text_, 1}, {link_}}, 2));
  link_->hide();
  connect(link_, &QToolButton::clicked, this, [this] { Q_EMIT field_wanted(named_); });
  if (closable) {
    QToolButton* close = icon_button("close", tr("Dismiss"));
    connect(close, &QToolButton::clicked, this, [this] {
      show_text({});
      Q_EMIT dismissed();
    });
    layout()->addWidget(close);
  }
  hide();
}

void Notice::add_action(QWidget* control) {
  static_cast<QBoxLayout*>(layout())->insertWidget(1, control);
  setTabOrder(control, findChildren<QToolButton*>().constLast());
}

void Notice::show_text(const QString& text) {
  // Many lines would push the window off a small screen.
  constexpr int kMostLines = 4;
  const QStringList all = text.split('\n');
  const bool cut = all.size() > kMostLines;
  text_->setText(cut ? all.first(kMostLines - 1).join('\n') +
                           tr("\nPoint here for %1 more.").arg(all.size() - kMostLines + 1)
                     : text);
  text_->setToolTip(cut ? plain_tip(text) : QString());
  setAccessibleDescription(text);
  const auto place = [&](const Setting* setting) {
    return static_cast<size_t>(text.indexOf(field_name(*setting)));
  };
  named_ = std::ranges::min(all_settings(), {}, place);
  link_->setToolTip(tr("Go to %1").arg(field_name(*named_)));
  link_->setVisible(text.contains(field_name(*named_)) &&
                    isSignalConnected(QMetaMethod::fromSignal(&Notice::field_wanted)));
  setVisible(!text.isEmpty());
}

Figure::Figure(const QString& title)
    : title_(muted_label(title, Type::Heading)), value_(label({}, Type::Display)), detail_(muted_label()) {
  setAccessibleName(title);
  setLayout(column({{title_}, {value_}, {detail_}}, 0, 0));
}

void Figure::show_value(const QString& value, const QString& detail) {
  value_->setText(value);
  detail_->setText(detail);
  setAccessibleDescription(value + ' ' + detail);
}

}  // namespace hone::ui
