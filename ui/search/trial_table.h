#pragma once

#include <QTableWidget>

#include "engine/search/search_state.h"

namespace hone::ui {

/// A row for each trial. A click on a heading sorts by it.
class TrialTable : public QTableWidget {
  Q_OBJECT

 public:
  TrialTable();

  /// Keeps the order and the selected trial. Unless the search is `under_way`, an open trial is one that was
  /// interrupted.
  void show_search(const SearchState& search, bool under_way);
  /// Its index, or kNone.
  int trial() const;
  void select_trial(int trial);
};

}  // namespace hone::ui
