#include "ui/setup/setting_field.h"

#include <QComboBox>
#include <QDir>
#include <QLineEdit>
#include <QMenu>
#include <QShortcut>
#include <QStyle>
#include <QWheelEvent>

#include "engine/model/error.h"
#include "ui/document/document.h"
#include "ui/setup/field_rules.h"
#include "ui/setup/number_box.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

/// Scrolling the panel must not change the settings that pass under the pointer.
class SteadyChoice : public QComboBox {
  void wheelEvent(QWheelEvent* event) override { event->ignore(); }
};

}  // namespace

SettingField::SettingField(Document& document, const Setting& setting) : document_(document), setting_(setting) {
  QWidget* editor = make_editor();
  editor->setAccessibleName(qt(setting.title));
  editor->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  setToolTip(plain_tip(qt(setting.help) + (setting.repeats ? tr("\nSemicolons part several values.") : QString())));
  setFocusProxy(editor);
  setLayout(row({{editor}}));
  const auto finish = [this] {
    if (text_->isModified()) commit(text_->text().trimmed());
  };
  if (text_) connect(text_, &QLineEdit::editingFinished, this, finish);
  if (number_) connect(number_, &NumberBox::editingFinished, this, finish);
}

QWidget* SettingField::make_editor() {
  using enum Setting::Type;
  if (setting_.type == Integer || setting_.type == Real) {
    number_ = new NumberBox(setting_);
    text_ = number_->lineEdit();
    connect(number_, &NumberBox::stepped, this, &SettingField::commit);
    return number_;
  }
  if (setting_.type == Choice || offer_of(setting_) == Offer::One) {
    choices_ = new SteadyChoice;
    choices_->setFocusPolicy(Qt::StrongFocus);
    choices_->setEditable(setting_.type != Choice);
    choices_->setInsertPolicy(QComboBox::NoInsert);
    text_ = choices_->lineEdit();
    if (text_) choices_->setCompleter(nullptr);
    connect(choices_, &QComboBox::activated, this,
            [this](int index) { commit(index == 0 ? QString() : choices_->itemText(index)); });
    return choices_;
  }
  text_ = new QLineEdit;
  const auto add_button = [this](const QString& icon_name, const std::function<void()>& pressed) {
    text_->addAction(make_action(this, tr("Choose… (F4)"), icon_name, {}, pressed), QLineEdit::TrailingPosition);
    new QShortcut(Qt::Key_F4, text_, this, pressed, Qt::WidgetShortcut);
  };
  if (offer_of(setting_) == Offer::Several) add_button("down", [this] { tick_several(); });
  if (setting_.type == Path) {
    add_button("open", [this] {
      const QString title = qt(setting_.title);
      const auto path =
          wants_folder(setting_, document_.settings()) ? choose_folder(this, title) : choose_file(this, title);
      if (!path.empty()) commit(path_text(path));
    });
  }
  return text_;
}

void SettingField::tick_several() {
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->addAction(tr("automatic"), this, [this] { commit({}); });
  QStringList ticked = (text_->text().isEmpty() ? chosen_text() : text_->text()).split(',', Qt::SkipEmptyParts);
  for (QString& word : ticked) word = word.trimmed();
  const bool has_none = setting_.pattern.starts_with("none|");
  if (has_none) ticked.removeAll("none");
  for (const QString& value : offered_) {
    QAction* item = menu->addAction(QString(value).replace('&', "&&"), this, [this, value, ticked, has_none] {
      QStringList now = ticked;
      if (now.removeAll(value) == 0) now << value;
      commit(now.isEmpty() && has_none ? "none" : now.join(','));
    });
    item->setCheckable(true);
    item->setChecked(ticked.contains(value));
  }
  menu->popup(mapToGlobal(rect().bottomLeft()));
}

void SettingField::commit(const QString& text) {
  if (text_) text_->setModified(false);
  const auto value_of = [&](const QString& part) {
    return (setting_.type == Setting::Type::Path && !part.isEmpty() ? QDir().absoluteFilePath(part) : part)
        .toStdString();
  };
  try {
    if (setting_.repeats && text.contains(';') && !QFile::exists(text)) {
      Settings settings = document_.settings();
      settings.set(setting_, "");
      for (const QString& part : text.split(';', Qt::SkipEmptyParts))
        settings.add(setting_, value_of(part.trimmed()));
      document_.change(settings, qt(setting_.title));
    } else {
      document_.set(setting_, value_of(text));
    }
    Q_EMIT judged({});
  } catch (const Error& error) {
    Q_EMIT judged(qt(error.what()));
  }
  show_value();
}

QString SettingField::chosen_text() const {
  const Setup* task = document_.task().get();
  // A rate that Hone chose is a peak, and has its own field.
  if (!task || &setting_ == &keys::lr || task->settings.has(setting_)) return {};
  return qt(&setting_ == &keys::features ? fmt::format("{}", fmt::join(task->train.dataset->feature_names, ","))
                                         : task->chosen.text(setting_));
}

void SettingField::refresh(const QStringList& columns) {
  offered_ = setting_.type == Setting::Type::Choice ? qt(setting_.choices).split('|')
             : offer_of(setting_) == Offer::Nothing ? QStringList()
                                                    : offered_values(setting_, document_, columns);
  show_value();
}

void SettingField::show_value() {
  const bool optional = &setting_ == &keys::lr || setting_.type == Setting::Type::Path || setting_.repeats;
  const QString chosen = chosen_text();
  const QString unset = !chosen.isEmpty() ? tr("auto: %1").arg(chosen) : optional ? tr("none") : tr("automatic");
  if (number_) number_->set_chosen(chosen.toDouble());
  if (text_) text_->setPlaceholderText(unset);
  if (text_ && text_->isModified()) return;
  const QString given = qt(fmt::format("{}", fmt::join(document_.settings().texts(setting_), "; ")));
  if (choices_) {
    const QStringList items = QStringList{text_ ? tr("automatic") : unset} + offered_;
    while (choices_->count() > items.size()) choices_->removeItem(choices_->count() - 1);
    for (int index = 0; index < items.size(); ++index)
      index < choices_->count() ? choices_->setItemText(index, items[index]) : choices_->addItem(items[index]);
    choices_->setCurrentIndex(given.isEmpty() && !text_ ? 0 : choices_->findText(given));
    choices_->setProperty("unset", given.isEmpty() && !text_);
    style()->polish(choices_);
  }
  if (!text_) return;
  text_->setText(given);
  // A path's end says most, and a list's start.
  if (setting_.type != Setting::Type::Path && !text_->hasFocus()) text_->setCursorPosition(0);
}

}  // namespace hone::ui
