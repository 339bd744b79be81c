#pragma once

#include <QTableView>

class QSortFilterProxyModel;

namespace hone::ui {

struct Session;

/// Every operator in one sortable table, with the figures of the inspector.
class OperatorTable : public QTableView {
  Q_OBJECT

 public:
  explicit OperatorTable(Session& session);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  class Rows;
  void refresh();
  void follow_selection();

  Session& session_;
  Rows* rows_;
  QSortFilterProxyModel* sorted_;
};

}  // namespace hone::ui
