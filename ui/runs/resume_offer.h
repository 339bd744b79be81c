#pragma once

#include "ui/style/widgets.h"

namespace hone::ui {

struct Session;

/// Appears while the project's latest run is one that a crash or a failure cut short, until it is dismissed.
class ResumeOffer : public Notice {
  Q_OBJECT

 public:
  explicit ResumeOffer(Session& session);

 private:
  void refresh();

  Session& session_;
  int declined_ = 0;  ///< A run's number.
};

}  // namespace hone::ui
