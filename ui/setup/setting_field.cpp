#include "ui/setup/setting_field.h"

#include <QComboBox>
#include <QDir>
#include <QLineEdit>
#include <QWheelEvent>

#include "engine/model/error.h"
#include "ui/document/document.h"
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

SettingField::SettingField(Document& document, const Setting& setting, const QStringList& suggestions)
    : document_(document), setting_(setting) {
  QStringList items = suggestions;
  for (const std::string& item :
       setting.choices.empty() ? std::vector<std::string>() : split_names(setting.choices))
    items << qt(item);
  if (items.isEmpty()) {
    text_ = new QLineEdit;
  } else {
    choices_ = new SteadyChoice;
    choices_->addItems(QStringList{tr("automatic")} + items);
    choices_->setEditable(true);
    choices_->setInsertPolicy(QComboBox::NoInsert);
    choices_->setCompleter(nullptr);
    choices_->setFocusPolicy(Qt::StrongFocus);
    text_ = choices_->lineEdit();
    connect(choices_, &QComboBox::activated, this,
            [this](int index) { commit(index == 0 ? QString() : choices_->itemText(index)); });
  }
  if (setting.type == Setting::Type::Path) {
    text_->addAction(make_action(this, tr("Choose…"), "open", {},
                                 [this] {
                                   const QString title = qt(setting_.title);
                                   // Labels are a file and a run is a folder. Validation and test data are of the
                                   // same sort as the training data.
                                   const bool folder = &setting_ == &keys::start_from ||
                                                       ((&setting_ == &keys::val || &setting_ == &keys::test) &&
                                                        QDir(qt(document_.settings().text(keys::data))).exists());
                                   const Path path = folder ? choose_folder(this, title) : choose_file(this, title);
                                   if (!path.empty()) commit(path_text(path));
                                 }),
                     QLineEdit::TrailingPosition);
  }
  QWidget* editor = choices_ ? static_cast<QWidget*>(choices_) : text_;
  editor->setAccessibleName(qt(setting.title));
  editor->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  setToolTip(plain_tip(qt(setting.help)));
  setFocusProxy(editor);
  setLayout(row({{editor}}));
  connect(text_, &QLineEdit::editingFinished, this, [this] {
    if (text_->isModified()) commit(text_->text().trimmed());
  });
  connect(&document, &Document::settings_changed, this, &SettingField::refresh);
  connect(&document, &Document::task_changed, this, &SettingField::refresh);
}

void SettingField::commit(const QString& text) {
  text_->setModified(false);
  const bool path = setting_.type == Setting::Type::Path && !text.isEmpty();
  try {
    document_.set(setting_, (path ? QDir().absoluteFilePath(text) : text).toStdString());
    Q_EMIT judged({});
  } catch (const Error& error) {
    Q_EMIT judged(qt(error.what()));
  }
  refresh();
}

void SettingField::refresh() {
  const bool optional =
      &setting_ == &keys::lr || setting_.type == Setting::Type::Path || setting_.name.ends_with("targets");
  const QString chosen =
      document_.task() && &setting_ != &keys::lr ? qt(document_.task()->chosen.text(setting_)) : QString();
  text_->setPlaceholderText(!chosen.isEmpty() ? tr("auto: %1").arg(chosen)
                            : optional        ? tr("none")
                                              : tr("automatic"));
  if (text_->isModified()) return;
  const QString given = qt(document_.settings().text(setting_));
  if (choices_) choices_->setCurrentIndex(choices_->findText(given));
  text_->setText(given);
}

}  // namespace hone::ui
