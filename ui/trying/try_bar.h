#pragma once

#include <QWidget>

#include "ui/jobs/review.h"

class QPushButton;

namespace hone::ui {

class LiveButton;

/// The ways to try the current run's file on something new: a file, a folder, the camera or the microphone.
class TryBar : public QWidget {
  Q_OBJECT

 public:
  TryBar(Document& document, const Review& review);

  /// Answers for a photo or a clip.
  void try_file(const Path& file);

 Q_SIGNALS:
  void answered(const QString& text);

 private:
  void refresh();
  void label_samples();

  Document& document_;
  const Review& review_;
  std::shared_ptr<const Task> task_;  ///< That of running the file.
  QPushButton* label_;
  QPushButton* camera_;
  LiveButton* live_;
  QPushButton* try_;
  Worker worker_;
};

}  // namespace hone::ui
