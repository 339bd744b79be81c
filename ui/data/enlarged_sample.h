#pragma once

#include <QLabel>

namespace hone::ui {

class SampleView;

/// Lies over a view, with its selected sample as large as fits. Space shows and hides it. The view keeps the
/// keyboard.
class EnlargedSample : public QLabel {
  Q_OBJECT

 public:
  explicit EnlargedSample(SampleView& view);

 protected:
  void mousePressEvent(QMouseEvent*) override { hide(); }

 private:
  void follow();

  SampleView& view_;
};

}  // namespace hone::ui
