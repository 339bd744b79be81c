#pragma once

#include <QDialog>

#include "engine/model/path.h"
#include "ui/sound/devices.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QProgressBar;
class QPushButton;

namespace hone::ui {

/// Records clips from the microphone into the class folders of the data.
class RecordDialog : public QDialog {
  Q_OBJECT
 public:
  /// Each clip is `seconds` long.
  RecordDialog(Path folder, const QString& first_class, double seconds, QWidget* parent);

  /// Saves what the microphone gave as a clip of the chosen class.
  void save(std::span<const float> samples, int rate);

 private:
  void record();
  void follow_microphone();
  void discard();

  Path folder_;
  double seconds_;
  QComboBox* class_;
  QLineEdit* speaker_;
  QPushButton* record_;
  QPushButton* discard_;
  QProgressBar* progress_;
  QLabel* picture_;
  QLabel* status_;
  Microphone microphone_;
  Path last_;  ///< The clip that can be discarded.
};

}  // namespace hone::ui
