#pragma once

#include <set>
#include "ui/jobs/review.h"
#include "ui/jobs/searching.h"

namespace hone::ui {

/// All that the views show and change. They know it, and not each other.
struct Session {
  Document document;
  Training training{document};
  ProjectWatch watch{document, training};
  Review review{document, training, watch};
  Searching searching{document, watch};

  /// The operators being trained by the run under way, or else by the settings.
  std::set<int> trainable() const;
  /// Steers the run under way, or else changes the settings.
  void set_trainable(const std::set<int>& operators);
  void set_frozen(const std::set<int>& operators, bool frozen);
  /// Freezes the operators if any of them is trained, and otherwise unfreezes them.
  void toggle_frozen(const std::set<int>& operators);
  /// Trains this operator and all that run after it, and nothing else.
  void train_from(int operation);
};

}  // namespace hone::ui
