#pragma once

#include <QScrollArea>

class QBoxLayout;

namespace hone::ui {

struct Session;

/// The engine's diagnoses, a card each. Hidden while there are none.
class DiagnosesView : public QScrollArea {
  Q_OBJECT

 public:
  explicit DiagnosesView(Session& session);

 private:
  void refresh();

  Session& session_;
  QBoxLayout* cards_;
};

}  // namespace hone::ui
