#include "ui/start/start_page.h"

#include <QAction>
#include <QFileInfo>
#include <QListWidget>
#include <QPushButton>

#include "ui/storage/storage.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

StartPage::StartPage(QAction* open, QAction* from_folder, QAction* from_table, QAction* sample)
    : recent_title_(muted_label(tr("Recent"), Type::Heading)), recent_(named(new QListWidget, tr("Recent"))) {
  QLabel* logo = label();
  logo->setPixmap(icon("hone").pixmap({14 * kGrid, 14 * kGrid}, devicePixelRatio()));
  QPushButton* choose = button(tr("Open a Model…"), [open] { open->trigger(); });
  choose->setProperty("primary", true);
  const auto centred = [](QWidget* widget) { return row({{}, {widget}, {}}); };
  auto* drop = new QFrame;
  drop->setProperty("drop", true);
  drop->setLayout(column(
      {{centred(label(tr("Drop a .tflite or .circle model here"), Type::Title))},
       {centred(muted_label(tr("Or, without one, photos, sounds or a table. Then press Train."), Type::Body))},
       {row({{},
             {choose},
             {button(tr("New from a Folder…"), [from_folder] { from_folder->trigger(); })},
             {button(tr("New from a Table…"), [from_table] { from_table->trigger(); })},
             {button(tr("Try the Sample"), [sample] { sample->trigger(); })},
             {}},
            2)}},
      10));
  recent_->setSpacing(kGrid / 2);
  recent_->setCursor(Qt::PointingHandCursor);
  recent_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  recent_->viewport()->setBackgroundRole(QPalette::Window);
  QWidget* content = panel(column(
      {{row({{logo},
             {column({{label("Hone", Type::Display)},
                      {muted_label(tr("Fine-tune a deployed model, and watch its gradients flow."), Type::Body)}},
                     0, 0),
              1}},
            0, 4)},
       {drop},
       {column({{recent_title_}, {recent_}}, 0, 1)}},
      0, 6));
  content->setFixedWidth(164 * kGrid);
  setLayout(column({{}, {centred(content)}, {}}, 4));
  const auto reopen = [this](const QListWidgetItem* item) {
    Q_EMIT recent_chosen(item->data(Qt::UserRole).toString());
  };
  connect(recent_, &QListWidget::itemClicked, this, reopen);
  connect(recent_, &QListWidget::itemActivated, this, reopen);
}

void StartPage::showEvent(QShowEvent*) {
  recent_->clear();
  for (const QString& path : recent_files()) {
    auto* item = new QListWidgetItem(icon("open", &Theme::muted), QFileInfo(path).fileName(), recent_);
    item->setData(Qt::UserRole, path);
    item->setToolTip(plain_tip(path));
  }
  recent_->setFixedHeight(recent_->count() * (recent_->sizeHintForRow(0) + kGrid) + kGrid);
  recent_title_->setVisible(recent_->count() > 0);
  recent_->setVisible(recent_->count() > 0);
}

}  // namespace hone::ui
