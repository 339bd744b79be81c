#include "ui/start/column_picker.h"

#include <QComboBox>
#include <QHeaderView>

#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {

ColumnPicker::ColumnPicker() {
  setAccessibleName(tr("Columns"));
  style_table(this);
  setSelectionMode(NoSelection);
}

void ColumnPicker::show_columns(const std::vector<ProposedColumn>& columns) {
  constexpr size_t kMostAtEachEnd = 100;
  columns_ = columns;
  QStringList header;
  QList<QStringList> rows(std::ssize(columns.front().cells) + 1);
  for (size_t place = 0; place < columns.size(); ++place) {
    if (place >= kMostAtEachEnd && place + kMostAtEachEnd < columns.size()) continue;
    header << qt(columns[place].name);
    for (size_t line = 0; line < columns[place].cells.size(); ++line)
      rows[static_cast<int>(line) + 1] << qt(columns[place].cells[line]).left(24);
    QComboBox* role = choices_[place] =
        choice(tr("Role of %1").arg(header.last()), {tr("Feature"), tr("Target"), tr("Group"), tr("Unused")});
    role->setToolTip(tr("A group, such as a person or a recording, stays on one side of the split."));
    role->setCurrentIndex(static_cast<int>(columns[place].role));
    connect(role, &QComboBox::activated, this,
            [this, place](int chosen) { set_role(place, ProposedColumn::Role(chosen)); });
  }
  fill_table(this, header, rows);
  setRowHeight(0, 7 * kGrid);
  int shown = 0;
  for (const auto& [place, role] : choices_) {
    setColumnWidth(shown, std::max(columnWidth(shown), role->sizeHint().width()));
    setCellWidget(0, shown++, role);
  }
}

void ColumnPicker::set_role(size_t place, ProposedColumn::Role role) {
  // There is one group at most, and mostly one target.
  const bool single = role == ProposedColumn::Role::Group || role == ProposedColumn::Role::Target;
  for (const auto& [other, box] : choices_) {
    if (!single || other == place || columns_[other].role != role) continue;
    columns_[other].role = ProposedColumn::Role::Unused;
    box->setCurrentIndex(static_cast<int>(columns_[other].role));
  }
  columns_[place].role = role;
  Q_EMIT changed();
}

std::string ColumnPicker::names(ProposedColumn::Role role) const {
  std::string text;
  for (const ProposedColumn& column : columns_) {
    if (column.role == role) text += (text.empty() ? "" : ",") + column.name;
  }
  return text;
}

}  // namespace hone::ui
