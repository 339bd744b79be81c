#pragma once

#include <QAbstractSpinBox>

#include "engine/settings/key.h"

namespace hone::ui {

/// A spin box that may be empty. Its arrows go by ones for whole numbers, and else through 1, 2, 5 and 10.
class NumberBox : public QAbstractSpinBox {
  Q_OBJECT

 public:
  explicit NumberBox(const Setting& setting) : setting_(setting) { setFocusPolicy(Qt::StrongFocus); }

  using QAbstractSpinBox::lineEdit;
  /// Where the arrows start while it is empty.
  void set_chosen(double chosen) { chosen_ = chosen; }
  void stepBy(int steps) override;

 Q_SIGNALS:
  void stepped(const QString& text);

 protected:
  StepEnabled stepEnabled() const override { return StepUpEnabled | StepDownEnabled; }
  /// Scrolling the panel must not change the settings that pass under the pointer.
  void wheelEvent(QWheelEvent* event) override;

 private:
  const Setting& setting_;
  double chosen_ = 0;
};

}  // namespace hone::ui
