#pragma once

#include <QTableWidget>

#include "engine/jobs/proposal.h"

class QComboBox;

namespace hone::ui {

/// The first rows of a table, with a role to choose above each column.
class ColumnPicker : public QTableWidget {
  Q_OBJECT

 public:
  ColumnPicker();

  void show_columns(const std::vector<ProposedColumn>& columns);
  /// The names of those with a role, between commas.
  std::string names(ProposedColumn::Role role) const;

 Q_SIGNALS:
  void changed();

 private:
  void set_role(size_t place, ProposedColumn::Role role);

  std::vector<ProposedColumn> columns_;
  std::map<size_t, QComboBox*> choices_;  ///< By column. The middle of a very wide table has none.
};

}  // namespace hone::ui
