#pragma once

#include <QWidget>
#include <array>

#include "ui/data/sample_model.h"

class QLabel;
class QListWidget;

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

  QLabel* picture_;
  QLabel* facts_;
  QListWidget* mask_;
  QLabel* augmentation_;
  std::array<QLabel*, kVariants> variants_{};
  Worker worker_;
};

}  // namespace hone::ui
