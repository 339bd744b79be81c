#pragma once

#include <QWidget>
#include <array>

class QCheckBox;
class QComboBox;
class QLabel;
class QSlider;

namespace hone::ui {

class Chart;
struct Session;

/// Loss, accuracy and learning rate of the compared runs, with the diagnoses beside them.
class ChartsPanel : public QWidget {
  Q_OBJECT

 public:
  explicit ChartsPanel(Session& session);

 Q_SIGNALS:
  void failed(const QString& message);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  void refresh();
  void save(bool picture);

  Session& session_;
  QComboBox* axis_;
  QSlider* smoothing_;
  QCheckBox* logarithmic_;
  QCheckBox* rate_;
  QLabel* hint_;
  QWidget* plots_;
  std::array<Chart*, 3> charts_;  ///< Loss, accuracy, learning rate.
};

}  // namespace hone::ui
