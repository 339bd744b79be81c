#pragma once

#include <QWidget>
#include <array>

#include "ui/data/sample_model.h"
#include "ui/sound/devices.h"

class QLabel;
class QListWidget;
class QPushButton;

namespace hone::ui {

/// One sample as the model receives it, and as augmentation varies it.
class SamplePreview : public QWidget {
  Q_OBJECT

 public:
  SamplePreview();
  void show_sample(const std::shared_ptr<const Task>& task, const SampleEntry& entry);

 private:
  static constexpr size_t kVariants = 4;

  void show_mask(const Task& task, const std::map<int, double>& shares);

  /// With `random`, as augmented.
  void play(const std::optional<Random>& random);

  QLabel* title_;
  QLabel* picture_;
  QLabel* facts_;
  QListWidget* mask_;
  QLabel* augmentation_;
  QPushButton* play_;
  QPushButton* play_augmented_;
  QLabel* sound_problem_;
  std::array<QLabel*, kVariants> variants_{};
  Examples examples_;
  int index_ = 0;
  size_t plays_ = 0;  ///< Each plays the next of the variants.
  Loudspeaker loudspeaker_;
  Worker worker_;
};

}  // namespace hone::ui
