#pragma once

#include <QWidget>

#include "engine/settings/settings.h"

class QComboBox;
class QLineEdit;

namespace hone::ui {

class Document;
class NumberBox;

/// Edits one setting, with the control that suits its type. Left empty, it shows what Hone chose.
class SettingField : public QWidget {
  Q_OBJECT

 public:
  SettingField(Document& document, const Setting& setting);

  const Setting& setting() const { return setting_; }
  /// `columns` are those of the data, if it is a table.
  void refresh(const QStringList& columns);

 Q_SIGNALS:
  /// Why the last value was refused. Empty if it was taken.
  void judged(const QString& problem);

 private:
  QWidget* make_editor();
  void tick_several();
  void commit(const QString& text);
  void show_value();
  QString chosen_text() const;

  Document& document_;
  const Setting& setting_;
  QStringList offered_;
  QComboBox* choices_ = nullptr;
  NumberBox* number_ = nullptr;
  QLineEdit* text_ = nullptr;  ///< Null for a setting with fixed choices.
};

}  // namespace hone::ui
