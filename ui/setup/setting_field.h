#pragma once

#include <QWidget>

#include "engine/settings/settings.h"

class QComboBox;
class QLineEdit;

namespace hone::ui {

class Document;

/// Edits one setting. Left empty, it shows in grey what Hone chose.
class SettingField : public QWidget {
  Q_OBJECT

 public:
  /// `suggestions` are offered beside free text.
  SettingField(Document& document, const Setting& setting, const QStringList& suggestions = {});

  const Setting& setting() const { return setting_; }

 Q_SIGNALS:
  /// Why the last value was refused. Empty if it was taken.
  void judged(const QString& problem);

 private:
  void commit(const QString& text);
  void refresh();

  Document& document_;
  const Setting& setting_;
  QComboBox* choices_ = nullptr;
  QLineEdit* text_ = nullptr;
};

}  // namespace hone::ui
