#pragma once

#include <QWidget>
#include <optional>

#include "engine/train/snapshot.h"
#include "ui/threads/worker.h"

class QCheckBox;
class QLabel;
class QPushButton;
class QTableWidget;

namespace hone::ui {

class Histogram;
class Notice;
class TensorPicture;
struct Session;

/// The selected operator: its tensors beside their gradients, their values, its cost and its options.
class Inspector : public QWidget {
  Q_OBJECT

 public:
  explicit Inspector(Session& session);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  void describe();
  void show_facts();
  void inspect();
  void choose_tensor();
  void show_numbers();

  Session& session_;
  QLabel* title_;
  QLabel* state_;
  QCheckBox* train_;
  Notice* reason_;
  QTableWidget* tensors_;
  QLabel* tensor_facts_;
  QLabel* source_;
  Histogram* values_;
  Histogram* gradient_;
  TensorPicture* values_picture_;
  TensorPicture* gradient_picture_;
  QPushButton* numbers_;
  QTableWidget* facts_;
  QLabel* contents_;  ///< Of the file, while no operator is selected.
  QWidget* tensor_part_;
  std::vector<int> listed_;               ///< The tensor of each row.
  std::vector<float> original_;           ///< Of the chosen tensor, if it is a constant.
  std::optional<Inspection> inspection_;  ///< Outside a run.
  Worker worker_;
};

}  // namespace hone::ui
